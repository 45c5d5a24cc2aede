"""What every reader gives."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_HEADING = 200


class Unreadable(Exception):
    """Its text is the cause, in a sentence for whoever supplied the file."""


class Section(NamedTuple):
    anchor: str  # What follows `#` in a link to it.
    heading: str  # After those that it stands under.
    text: str


@dataclass(frozen=True, slots=True)
class Reading:
    sections: list[Section] = field(default_factory=list)
    original: str | None = None  # The file as text, if it is text.
    omission: str | None = None  # What part of it could not be read.


class Outline:
    """Collects text under headings."""

    def __init__(self, title: str = "") -> None:
        self._above: list[tuple[int, str]] = [(0, _one_line(title))] if title.strip() else []
        self._sections: list[Section] = []
        self._anchor = ""
        self._text: list[str] = []
        self._used: Counter[str] = Counter()

    def heading(self, level: int, text: str, anchor: str = "") -> None:
        if not (text := _one_line(text)):
            return
        is_below = not self._above or level > self._above[-1][0]
        self._close(even_if_empty=not is_below)
        above = [(depth, other) for depth, other in self._above if depth < level and other != text]
        self._above = [*above, (level, text)]
        anchor = anchor or slug(text)
        self._anchor = f"{anchor}-{self._used[anchor]}" if self._used[anchor] else anchor
        self._used[anchor] += 1

    def add(self, text: str) -> None:
        self._text.append(text)

    def sections(self) -> list[Section]:
        self._close(even_if_empty=bool(self._anchor))
        return self._sections

    def _close(self, even_if_empty: bool) -> None:
        text, self._text = "".join(self._text).strip(), []
        if text or even_if_empty:
            heading = " > ".join(heading for _, heading in self._above)
            self._sections.append(Section(self._anchor, heading, text))


def slug(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).strip().replace(" ", "-") or "section"


def _one_line(text: str) -> str:
    return " ".join(text.split())[:MAX_HEADING]
