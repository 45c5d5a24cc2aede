"""Whether what happened is what a case describes."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from perdure.core.denials import Denials
from perdure.core.tools import Tool
from perdure.core.values import dumps
from perdure.features.evals.case import Call

_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(slots=True, eq=False)
class MadeCall:
    tool: Tool | str  # A name alone if the agent has no such tool.
    arguments: Any
    valid: bool = False  # Whether the agent has the tool, and the arguments fit it.

    @property
    def name(self) -> str:
        return self.tool if isinstance(self.tool, str) else self.tool.name

    def __str__(self) -> str:
        return f"{self.name} {dumps(self.arguments)}"

    def is_a(self, described: Call) -> bool:
        named = self.tool in Denials([described.name])
        return named and (not described.arguments or fits(self.arguments, described.arguments))


def fits(actual: Any, expected: Any) -> bool:
    """An object may have more keys. A number may come as text, as decimals do."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            fits(actual.get(key), value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        same_length = isinstance(actual, list) and len(actual) == len(expected)
        return same_length and all(map(fits, actual, expected))
    if isinstance(expected, bool) or isinstance(actual, bool):
        return actual is expected
    if isinstance(expected, int | float):
        with suppress(InvalidOperation):
            return Decimal(str(actual)) == Decimal(str(expected))
    if isinstance(expected, str) and isinstance(actual, str):
        return unicodedata.normalize("NFC", actual) == unicodedata.normalize("NFC", expected)
    return bool(actual == expected)


def has_text(answer: str, wanted: str) -> bool:
    def plain(text: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES).split())

    return plain(wanted).casefold() in plain(answer).casefold()


def missing(expected: Sequence[Call], made: Sequence[MadeCall]) -> list[Call]:
    """Those that are left over when each gets a call of its own, in any order."""
    taken: dict[int, Call] = {}

    def place(call: Call, tried: set[int]) -> bool:
        for index, candidate in enumerate(made):
            if index not in tried and candidate.is_a(call):
                tried.add(index)
                if index not in taken or place(taken[index], tried):
                    taken[index] = call
                    return True
        return False

    return [call for call in expected if not place(call, set())]
