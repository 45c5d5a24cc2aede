"""Which files are read, and as what."""

from posixpath import splitext
from typing import Literal

Kind = Literal["text", "markdown", "html", "csv", "pdf", "docx", "xlsx"]

MAX_BYTES = 20 * 2**20  # Of a file, and of the text that comes out of it.
TOO_LARGE = f"A file has at most {MAX_BYTES >> 20} MiB. Split it."
BINARY: frozenset[Kind] = frozenset({"pdf", "docx", "xlsx"})
_SUFFIXES: dict[Kind, str] = {
    "markdown": ".md .markdown .mdx",
    "html": ".html .htm .xhtml",
    "csv": ".csv .tsv",
    "pdf": ".pdf",
    "docx": ".docx",
    "xlsx": ".xlsx .xlsm",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# What lies beside documents in a folder, and that nobody expects to be searched.
_ASSETS = """.png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .css .js .map .woff .woff2 .ttf .otf
    .eot .mp3 .mp4 .mov .webm .wav .pyc .swp .tmp .bak .db .ini"""
ASSETS = frozenset(_ASSETS.split())


def kind_of(path: str) -> Kind:
    return _KINDS.get(splitext(path)[1].lower(), "text")


def is_document(name: str) -> bool:
    """Office and editors leave files of their own beside one that is open."""
    is_leftover = name.startswith((".", "~$")) or name.endswith("~")
    return not is_leftover and splitext(name)[1].lower() not in ASSETS
