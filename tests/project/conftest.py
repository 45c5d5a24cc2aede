import itertools

import pytest

from perdure.core.settings import Settings
from tests.support import write_files
from tests.support.discovery import discover


@pytest.fixture
def load(tmp_path):
    """Write a project and discover it. Keywords are settings."""
    numbers = itertools.count(1)

    def load(files, **settings):
        folder = write_files(tmp_path / f"project{next(numbers)}", files)
        return discover(folder, Settings(**settings))

    return load
