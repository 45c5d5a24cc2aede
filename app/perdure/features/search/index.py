"""Ranking tools against a query."""

import asyncio
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, islice
from math import log

from perdure.core.tools import Tool
from perdure.core.values import Json

MAX_MATCHES = 5
KEPT_INDEXES = 32
SHORTEST_PREFIX = 4
CAMEL_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
SEPARATORS = re.compile(r"[\s_-]+")
WORD = re.compile(r"\w+")

Entry = tuple[str, str, Json]  # A name, a description and parameters.


class Index:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        ordered = sorted(entries, key=lambda entry: entry[0])  # So a position breaks a tie.
        self._ids = [name for name, _, _ in ordered]
        self._names = [_lines([name]) for name in self._ids]
        self._descriptions = [_lines([description]) for _, description, _ in ordered]
        self._parameters = [_lines(_described(parameters)) for _, _, parameters in ordered]
        holders = defaultdict[str, list[int]](list)
        fields = zip(self._names, self._descriptions, self._parameters, strict=True)
        for position, texts in enumerate(fields):
            for word in _words(texts):
                holders[word].append(position)
        self._holders, self._vocabulary = holders, sorted(holders)

    def search(self, query: str, allowed: Callable[[str], bool]) -> list[str]:
        """The ids of the best matches."""
        phrases = _readings(query)
        for ranking in (self._by_phrase, self._by_words):
            ids = (self._ids[position] for position in ranking(phrases))
            if matches := list(islice(filter(allowed, ids), MAX_MATCHES)):
                return matches
        return []

    def _by_phrase(self, phrases: set[str]) -> Iterator[int]:
        candidates = {phrase: self._may_hold(phrase) for phrase in phrases}
        places = (self._names, self._descriptions, self._parameters)
        seen = set[int]()
        for texts, edge in [(self._names, "\n"), *((texts, "") for texts in places)]:
            found = set[int]()
            for phrase, positions in candidates.items():
                wanted = edge + phrase + edge
                found.update([at for at in positions if wanted in texts[at]])
            yield from sorted(found - seen)
            seen |= found

    def _may_hold(self, phrase: str) -> Iterable[int]:
        """A phrase can begin in the middle of a word, but its later words each start one."""
        if later := _words(WORD.findall(phrase)[1:]):
            return self._starting_with(max(later, key=len))
        return range(len(self._ids))

    def _by_words(self, phrases: set[str]) -> Iterable[int]:
        scores = [0.0] * len(self._ids)
        for word in sorted(_words(phrases)):  # One order of addition, so that equal sums tie.
            if holders := self._holders_of(word):
                rarity = log(1 + (len(self._ids) - len(holders) + 0.5) / (len(holders) + 0.5))
                for position in holders:
                    scores[position] += rarity
        return sorted(compress(count(), scores), key=scores.__getitem__, reverse=True)

    def _holders_of(self, word: str) -> Collection[int]:
        whole = len(word) < SHORTEST_PREFIX
        return self._holders.get(word, ()) if whole else self._starting_with(word)

    def _starting_with(self, word: str) -> set[int]:
        first = bisect_left(self._vocabulary, word)
        end = bisect_left(self._vocabulary, f"{word}\U0010ffff")
        return set[int]().union(*map(self._holders.__getitem__, self._vocabulary[first:end]))


class Indexes:
    """Kept by content, since each run makes its own Tool objects for a remote server."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, ...], Index] = {}  # The longest unused comes first.
        self._building = asyncio.Lock()

    async def of(self, tools: Mapping[str, Tool]) -> Index:
        entries = [(name, tool.description, tool.parameters) for name, tool in tools.items()]
        key = tuple(tools)
        if (index := self._current(key, entries)) is None:
            async with self._building:  # Or each run of a burst would build the same one.
                index = self._current(key, entries) or await asyncio.to_thread(Index, entries)
        self._kept.pop(key, None)
        self._kept[key] = index
        if len(self._kept) > KEPT_INDEXES:
            del self._kept[next(iter(self._kept))]
        return index

    def _current(self, key: tuple[str, ...], entries: list[Entry]) -> Index | None:
        index = self._kept.get(key)
        return index if index and index.entries == entries else None


def _readings(text: str) -> set[str]:
    """With camelCase broken and unbroken, so that `GitHub` and `github` find each other."""
    spellings = {text, CAMEL_BREAK.sub(" ", text)}
    return {SEPARATORS.sub(" ", spelling).strip().casefold() for spelling in spellings} - {""}


def _lines(texts: Iterable[str]) -> str:
    """Each reading between line breaks, which no query holds."""
    return "".join(f"\n{reading}\n" for text in texts for reading in _readings(text))


def _words(texts: Iterable[str]) -> set[str]:
    words = WORD.findall(" ".join(texts))
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}


def _described(schema: Json) -> Iterator[str]:
    """Every description in a schema, however deep."""
    pending: list[object] = [schema]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if isinstance(description := value.get("description"), str):
                yield description
            pending += value.values()
        elif isinstance(value, list):
            pending += value
