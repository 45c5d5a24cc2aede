"""The tools that read and change one file. Their docstrings are written for the model."""

import os
import stat as modes
from contextlib import suppress
from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from perdure.core.decoding import charset_of
from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.settings import MIB
from perdure.core.values import Json, iso_time
from perdure.toolkit.output import capped_lines
from perdure.toolkit.text_files import excerpt, open_text
from perdure.toolkit.workspace import Here, Workspace

MAX_FILE_BYTES = 16 * MIB  # For what must be held in memory whole.


@tool(effect="read")
def read_file(
    here: Here, path: str, offset: NonNegativeInt = 1, limit: PositiveInt | None = None
) -> str:
    """Read a text file in the workspace.

    Args:
        offset: The first line to read, counting from 1.
        limit: How many lines to read.
    """
    with open_text(here, here.resolve(path)) as file:
        return excerpt(file, offset, limit)


@tool(effect="idempotent", approval=True)
def write_file(here: Here, path: str, content: str) -> str:
    """Create or replace a text file in the workspace. Missing folders are made."""
    real, data = here.resolve(path), content.encode()
    here.write(real, data)
    return f"Wrote {len(data)} bytes to {here.name(real)}."


@tool(approval=True)
def edit_file(here: Here, path: str, old_string: str, new_string: str) -> str:
    """Replace a piece of text in a file.

    Args:
        old_string: The exact text to replace. It must occur once: include its surroundings.
    """
    if not old_string:
        raise ToolError("old_string is empty. To replace a whole file, use write_file.")
    real = here.resolve(path)
    data, old, new = read_bytes(here, real), old_string, new_string
    charset = charset_of(data) or "ascii"  # Which is the same in each that it may have.
    content = _editable(data, charset, path)
    if content.count("\r\n") * 2 > content.count("\n"):  # read_file shows every ending as \n.
        old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
    if old not in content:
        raise ToolError(f"old_string is not in {path}. Read the file, and copy the text exactly.")
    if content.find(old) != content.rfind(old):
        raise ToolError(f"old_string is in {path} more than once. Include more of what is near it.")
    try:
        edited = content.replace(old, new).encode(charset, "surrogateescape")
    except UnicodeEncodeError as error:
        unfit = error.object[error.start]
        raise ToolError(
            f"{path} is not UTF-8, and cannot hold {unfit!r}. Use write_file."
        ) from None
    here.write(real, edited)
    return f"Edited {here.name(real)}."


def _editable(data: bytes, charset: str, path: str) -> str:
    """A text that gives the same bytes again, even those that do not fit."""
    with suppress(UnicodeError):
        content = data.decode(charset, "surrogateescape")
        if content.encode(charset, "surrogateescape") == data:
            return content
    raise ToolError(f"{path} is not UTF-8, and an edit would change more of it. Use write_file.")


@tool(approval=True)
def delete_file(here: Here, path: str) -> str:
    """Delete a file or an empty folder in the workspace."""
    entry = here.resolve(path)
    if (link := here.resolve(os.path.dirname(path)) / Path(path).name).is_symlink():
        entry = link  # The link goes, and what it points to stays.
    here.delete(entry)
    return f"Deleted {here.name(entry)}."


@tool(effect="read")
def stat(here: Here, path: str) -> Json:
    """Get the type, size and time of last change of a file or folder."""
    real = here.resolve(path)
    if real == here.folder:
        real.mkdir(parents=True, exist_ok=True)
    status = real.lstat()
    kinds = {modes.S_IFREG: "file", modes.S_IFDIR: "directory"}
    return {
        "path": here.name(real),
        "type": kinds.get(modes.S_IFMT(status.st_mode), "other"),
        "size": status.st_size,
        "modified": iso_time(status.st_mtime_ns // 1_000_000),
    }


@tool(effect="read")
def list_dir(here: Here, path: str = ".") -> str:
    """List a folder in the workspace. The names of folders end in a slash."""
    names = (
        Path(here.name(entry)).name + "/" * modes.S_ISDIR(status.st_mode)
        for entry, status in here.entries(here.resolve(path))
    )
    return capped_lines(names, "[the folder is empty]")


def read_bytes(here: Workspace, real: Path) -> bytes:
    with here.open(real) as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ToolError(f"{here.name(real)} is over the limit of {MAX_FILE_BYTES // MIB} MiB.")
    return content
