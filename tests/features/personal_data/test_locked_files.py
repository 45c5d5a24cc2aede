"""What a command has locked in a workspace holds up neither an export nor an erasure."""

import os
from contextlib import contextmanager
from pathlib import Path

from perdure.features.personal_data.exporter import _pieces
from perdure.toolkit.thread_folders import remove_tree
from tests.support import write_files

NOBODY = 65534


@contextmanager
def without_privileges(folder):
    """Modes do not bind root."""
    if (own := os.geteuid()) == 0:
        os.chown(folder, NOBODY, -1)
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(own)


def test_locked_files_and_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with without_privileges(tmp_path):
        folder = write_files(Path("work"), {"a": "1", "b": "2", "cache/deep/c": "3"})
        (outside := Path("outside")).mkdir(0o555)
        (folder / "cache/link").symlink_to("../../outside")
        for name, mode in (("a", 0), ("cache/deep", 0o555), ("cache", 0o555)):
            (folder / name).chmod(mode)

        exported = {piece["path"]: piece.get("text") or piece["error"] for piece in _pieces(folder)}
        remove_tree(folder)

        assert exported == {"a": "Permission denied", "b": "2", "cache/deep/c": "3"}
        assert not folder.exists() and outside.stat().st_mode & 0o777 == 0o555
