import pytest

from perdure.core.settings import Settings
from perdure.toolkit.workspace import Workspace


@pytest.fixture
def here(tmp_path):
    """As in the terminal, where the workspace is the project itself."""
    (folder := tmp_path.resolve() / "project").mkdir()
    return Workspace(folder, folder, Settings())
