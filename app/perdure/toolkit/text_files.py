"""Reading a workspace's files as text, in bounded memory."""

import codecs
import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from perdure.core.decoding import MARKED, charset_of
from perdure.core.errors import ToolError
from perdure.core.settings import MIB
from perdure.toolkit.output import MAX_CHARACTERS
from perdure.toolkit.workspace import Workspace

SNIFFED_BYTES = 8192
SAMPLED_BYTES = MIB // 4  # For the encoding.


@contextmanager
def open_text(here: Workspace, real: Path) -> Iterator[TextIO]:
    with here.open(real) as file:
        start = file.read(SNIFFED_BYTES)
        if b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ToolError(f"{here.name(real)} is not text: it is binary, or UTF-16 with no mark.")
        charset = charset_of(start + file.read(SAMPLED_BYTES) + file.readline(SNIFFED_BYTES))
        file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
        yield io.TextIOWrapper(file, encoding=charset or "utf-8", errors=MARKED)


def read_lines(file: TextIO) -> Iterator[str]:
    """Each line, cut to the cap, in bounded memory."""
    while line := file.readline(MAX_CHARACTERS):
        if not line.endswith("\n") and (rest := file.readline(MIB)):
            line += "\n" if rest == "\n" else "[truncated: the line is longer]\n"
            while rest and not rest.endswith("\n"):
                rest = file.readline(MIB)
        yield line


def excerpt(file: TextIO, offset: int, limit: int | None) -> str:
    first, kept, size = max(offset, 1), list[str](), 0
    lines = itertools.dropwhile(lambda line: line[0] < first, enumerate(read_lines(file), 1))
    for number, line in lines:
        if len(kept) == limit:
            break
        if kept and size + len(line) > MAX_CHARACTERS:
            return "".join(kept) + f"[truncated: continue with offset={number}]"
        kept.append(line)
        size += len(line)
    return "".join(kept) or (f"[there is no line {first}]" if first > 1 else "[the file is empty]")
