"""Reading a project's files and folders."""

import os
from pathlib import Path

from perdure.project.problems import FileError, Report


def read_text(path: Path, max_bytes: int) -> str:
    """A UTF-8 file's text, with plain newlines. Raises FileError."""
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            raise FileError("This is not a regular file, or is a link to nothing.")
        check_size(path.stat().st_size, max_bytes)
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"The file cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError("The file is not UTF-8 text. Save it as UTF-8.", line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FileError("The file holds a NUL character. Save it as UTF-8 text.", line)
    return text


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise FileError(
            f"The file has {size:,} bytes, and the limit (max_definition_bytes) is {max_bytes:,}."
        )


def entries(folder: Path, report: Report) -> list[Path]:
    """What a folder holds, in order, less what is hidden, private or left by an editor."""
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        report.error(folder, f"The folder cannot be read: {error.strerror}.")
        return []
    return [
        folder / name
        for name in names
        if name == "__init__.py" or not (name.startswith((".", "_", "~")) or name == "node_modules")
    ]


def named(paths: list[Path], *names: str) -> list[Path]:
    """Those with one of these lower-case names, in any case, as on macOS and Windows."""
    return [path for name in names for path in paths if path.name.lower() == name]
