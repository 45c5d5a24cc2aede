"""The words of documents, in memory. It imports numpy, so it is imported when first needed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from perdure.store.ranking import Part, WordIndex


@dataclass(frozen=True, slots=True)
class Segment:
    words: WordIndex
    documents: NDArray[np.int64]  # Of each text, as is the next.
    positions: NDArray[np.int64]
    keys: frozenset[int]

    @classmethod
    def of(cls, rows: Sequence[tuple[int, int, bytes]]) -> Self:
        keys, positions, terms = zip(*rows, strict=True)
        return cls(WordIndex.of(terms), np.array(keys), np.array(positions), frozenset(keys))

    def only(self, keys: Collection[int]) -> Part:
        return self.words, np.isin(self.documents, list(self.keys.intersection(keys)))
