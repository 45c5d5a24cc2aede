import pytest

from perdure.capabilities.builtins.workspace import Workspace
from perdure.core.settings import Settings


@pytest.fixture
def here(tmp_path):
    """As in the terminal, where the workspace is the project itself."""
    (folder := tmp_path.resolve() / "project").mkdir()
    return Workspace(folder, folder, Settings())
