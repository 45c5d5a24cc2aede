"""A file of any kind as passages, each within one section."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from perdure.features.context_files.reading.kinds import MAX_BYTES, TOO_LARGE, Kind
from perdure.features.context_files.reading.sections import Reading, Section, Unreadable
from perdure.store import words

PASSAGE_BYTES = 1800  # In UTF-8, which evens out how much a character says in each script.
# Where to cut, best first: a paragraph, a table's row or a list's item, a sentence, a line, a word.
_CUTS = (r"\n\s*\n", r"\n(?=[-*|] )", r"[.!?]\s|[。\uff01\uff1f।]", r"\n", r"\s")
CUTS = [re.compile(cut) for cut in _CUTS]
OLD_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")


class Passage(NamedTuple):
    anchor: str
    heading: str
    text: str
    terms: bytes


class Converted(NamedTuple):
    passages: list[Passage]
    language: str
    text: str  # The whole, for the tools that read lines.
    omission: str | None


def convert(kind: Kind, data: bytes) -> Converted:
    reading = _read(kind, data)
    wholes = (with_heading(section.heading, section.text) for section in reading.sections)
    whole = "\n\n".join(wholes)
    if len(whole) > MAX_BYTES:
        raise Unreadable(f"Its text is too long. {TOO_LARGE}")
    language = words.language_of(_sample(whole))
    passages = [
        Passage(anchor, heading, text, words.packed_terms(with_heading(heading, text), language))
        for section in reading.sections
        for anchor, heading, text in _cut(section)
    ]
    text = whole if reading.original is None else reading.original
    return Converted(passages, language, text, reading.omission)


def with_heading(heading: str, text: str) -> str:
    return f"{heading}\n\n{text}".strip()


def _sample(text: str) -> str:
    """From all through it, since a cover or an abstract may be in another language."""
    size = words.SAMPLED_CHARACTERS // 8
    step = max(size, len(text) // 8)
    return "".join(text[start : start + size] for start in range(0, len(text), step))


def _read(kind: Kind, data: bytes) -> Reading:
    """Each reader's library is imported only for a file that needs it."""
    if data.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("It is encrypted. Save a copy without the password.")
        raise Unreadable("It is in Office's old format. Save it as DOCX or XLSX.")
    if kind == "pdf" or data.startswith(b"%PDF-"):
        from perdure.features.context_files.reading.pdf import read_pdf

        return read_pdf(data)
    if kind in ("html", "docx"):
        from perdure.features.context_files.reading.pages import read_docx, read_html

        return read_html(data) if kind == "html" else read_docx(data)
    if kind in ("csv", "xlsx"):
        from perdure.features.context_files.reading.tables import read_csv, read_xlsx

        return read_csv(data) if kind == "csv" else read_xlsx(data)
    from perdure.features.context_files.reading.text import read_markdown, read_text

    return read_markdown(data) if kind == "markdown" else read_text(data)


def _cut(section: Section) -> Iterator[Section]:
    """Into parts of about equal size, so that none is a stray line."""
    text, start = section.text, 0
    longest = PASSAGE_BYTES * len(text) // max(len(text.encode()), 1)
    while (left := len(text) - start) > longest:
        even = left // math.ceil(left / longest)
        earliest, latest = start + even * 2 // 3, start + min(even * 4 // 3, longest)
        ends = ([found.end() for found in cut.finditer(text, earliest, latest)] for cut in CUTS)
        end = min(next(filter(None, ends), [latest]), key=lambda at: abs(at - start - even))
        if part := text[start:end].strip():
            yield section._replace(text=part)
        start = end
    if (part := text[start:].strip()) or (section.heading and not text):
        yield section._replace(text=part)
