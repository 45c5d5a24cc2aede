import os

import pytest

from perdure.toolkit.execution.confined import working_bubblewrap
from tests.support import need


@pytest.fixture
def with_bubblewrap():
    need("bwrap")


@pytest.fixture
def without_bubblewrap(tmp_path, monkeypatch):
    """As in a container that forbids user namespaces."""
    (folder := tmp_path / "programs").mkdir()
    (folder / "bwrap").write_text("#!/bin/sh\necho No permissions for a namespace >&2; exit 1")
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    working_bubblewrap.cache_clear()
    yield
    working_bubblewrap.cache_clear()
