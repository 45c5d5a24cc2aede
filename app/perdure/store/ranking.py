"""Ranking by words with BM25, and joining that with a ranking by meaning.

It runs here and not in SQL, so both databases give the same order. Postgres's own ranking ignores
how rare a word is, and either database's would count the rows of other tenants.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from perdure.store import words
from perdure.store.words import COUNT_BITS, MAX_COUNT, Wanted

K = TypeVar("K")

SATURATION, LENGTH_PENALTY = 1.5, 0.75  # BM25's k1 and b.
PIECES_DAMPING, ENOUGH_PIECES = 0.7, 6
GOOD_MATCH = 0.25  # A best hit below this matches too little of its query to count in full.
MEANING_WEIGHT = 0.45  # At most.
COMPARED = (5, 10, 20)  # How many of the best by words are looked for among as many by meaning.
FEWEST_TO_COMPARE = 3 * max(COMPARED)  # Texts. Among fewer, any two rankings overlap.
# The overlap that earns meaning its whole weight: of any model, and of one that suits the text.
FULL_OVERLAP, FULL_OVERLAP_IF_PROVEN = 0.5, 0.15
FED_BACK = 3


@dataclass(frozen=True, slots=True)
class WordIndex:
    """For each term, the texts that hold it. Texts are numbered from 0."""

    lengths: NDArray[np.float32]  # Of each text.
    terms: NDArray[np.uint64]  # In order.
    starts: NDArray[np.int64]  # Of each term's stretch of the next two.
    texts: NDArray[np.int32]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> Self:
        """From `words.packed_terms` of each text."""
        numbers = np.frombuffer(b"".join(packed), np.uint64)
        sizes = np.array([len(each) // 8 for each in packed], np.int64)
        firsts = np.cumsum(sizes) - sizes
        held = np.delete(numbers, firsts)
        order = np.argsort(held)
        held = held[order]
        terms = held >> np.uint64(COUNT_BITS)
        starts = np.flatnonzero(np.r_[True, terms[1:] != terms[:-1]][: len(terms)])
        return cls(
            numbers[firsts].astype(np.float32),
            terms[starts],
            np.r_[starts, len(terms)],
            np.repeat(np.arange(len(packed), dtype=np.int32), sizes - 1)[order],
            (held & MAX_COUNT).astype(np.uint8),
        )

    def holders(
        self, forms: Sequence[int], allowed: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The allowed texts that hold any of these terms, and how often."""
        places = self.terms.searchsorted(np.array(forms, np.uint64)).tolist()
        found = [
            slice(self.starts[at], self.starts[at + 1])
            for at, form in zip(places, forms, strict=True)
            if at < len(self.terms) and self.terms[at] == form
        ] or [slice(0)]
        texts = np.concatenate([self.texts[stretch] for stretch in found])
        counts = np.concatenate([self.counts[stretch] for stretch in found]).astype(np.float32)
        if len(found) > 1:
            texts, each = np.unique(texts, return_inverse=True)
            counts = np.bincount(each, counts).astype(np.float32)
        kept = allowed[texts]
        return texts[kept], counts[kept]


Part = tuple[WordIndex, NDArray[np.bool_]]  # With which of its texts may be found.


def by_words(
    parts: Sequence[Part], wanted: Sequence[Wanted], limit: int
) -> list[tuple[int, int, float]]:
    """The part, text and score of the best. A text that is not allowed affects no score.

    A score is the share of the most that the query could give.
    """
    total = sum(int(np.count_nonzero(allowed)) for _, allowed in parts)
    length = sum(float(index.lengths @ allowed) for index, allowed in parts)
    if not length:
        return []
    scores = [np.zeros(len(allowed), np.float32) for _, allowed in parts]
    matched = [np.zeros(len(allowed), np.bool_) for _, allowed in parts]
    weights: list[float] = []

    def add(forms: Sequence[int], weight: float) -> list[NDArray[np.int32]]:
        found = [index.holders(forms, allowed) for index, allowed in parts]
        holding = sum(len(texts) for texts, _ in found)
        rarity = math.log(1 + (total - holding + 0.5) / (holding + 0.5))
        weights.append(weight * rarity)
        for (index, _), (texts, counts), sums in zip(parts, found, scores, strict=True):
            penalty = 1 - LENGTH_PENALTY + LENGTH_PENALTY * total / length * index.lengths[texts]
            sums[texts] += weight * rarity * counts / (counts + SATURATION * penalty)
        return [texts for texts, _ in found]

    for forms, pieces in wanted:
        for marks, texts in zip(matched, add(forms, 1), strict=True):
            marks[texts] = True
        if pieces:  # A few of them, such as an ending, rank a text but do not find it.
            holders = [add([piece], len(pieces) ** -PIECES_DAMPING) for piece in pieces]
            enough = min(max(len(pieces) * 0.6, 2), ENOUGH_PIECES)
            for marks, *each in zip(matched, *holders, strict=True):
                marks |= np.bincount(np.concatenate(each), minlength=len(marks)) >= enough
    best = [
        (part, text, float(sums[text]) / sum(weights))
        for part, sums in enumerate(scores)
        for text in _highest(sums * matched[part], limit)
    ]
    return sorted(best, key=lambda hit: -hit[2])[:limit]


def _highest(scores: NDArray[np.float32], limit: int) -> list[int]:
    """Of equal ones, the first."""
    texts = np.flatnonzero(scores)
    if len(texts) > limit:
        texts = texts[scores[texts] >= np.partition(scores[texts], -limit)[-limit]]
    highest: list[int] = texts[np.argsort(-scores[texts], kind="stable")[:limit]].tolist()
    return highest


def best_texts(texts: Sequence[str], query: str, limit: int) -> list[int]:
    """The places of those that best match, for a few thousand texts that have no stored index."""
    analysed = [_analysed(text) for text in texts]
    wanted = words.wanted_terms(query, {language for language, _ in analysed})
    part = WordIndex.of([packed for _, packed in analysed]), np.ones(len(texts), np.bool_)
    return [text for _, text, _ in by_words([part], wanted, limit)]


@lru_cache(maxsize=10_000)
def _analysed(text: str) -> tuple[str, bytes]:
    language = words.language_of(text)
    return language, words.packed_terms(text, language)


def fused(
    by_word: Mapping[K, float],
    by_meaning: Mapping[K, float],
    unread: Collection[K],
    total: int,
    weight: float,
) -> dict[K, float]:
    """One ranking from two, each best first, with scores from 0 to 1.

    `unread` have no vector, so their words speak for both. `total` texts have one.
    """
    highest = max([*by_word.values(), GOOD_MATCH])
    word_scores = {key: score / highest for key, score in by_word.items()}
    if not by_meaning:
        return word_scores
    nearest, furthest = max(by_meaning.values()), min(by_meaning.values())
    # The end of a long list is as near as unrelated texts come. A short one may have none.
    floor = furthest if len(by_meaning) < total and furthest < nearest else min(furthest, 0)
    meaning_scores = {
        key: (score - floor) / (nearest - floor)
        for key, score in by_meaning.items()
        if score > floor
    }
    meaning_scores |= {key: score for key, score in word_scores.items() if key in unread}
    scores = {
        key: (1 - weight) * word_scores.get(key, 0) + weight * meaning_scores.get(key, 0)
        for key in [*word_scores, *meaning_scores]
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def weight_of_meaning(
    by_word: Mapping[K, float],
    by_meaning: Mapping[K, float],
    unread: Collection[K],
    total: int,
    proven: bool = False,
) -> float:
    """For `fused`, from 0 to 1."""
    if not by_word:
        return 1
    overlap = _overlap([key for key in by_word if key not in unread], list(by_meaning), total)
    earned = (overlap / (FULL_OVERLAP_IF_PROVEN if proven else FULL_OVERLAP)) ** 2
    needed = 2 * (1 - max(by_word.values()) / GOOD_MATCH)  # Stray words are no test of a model.
    return MEANING_WEIGHT * min(max(earned, needed, 0.01), 1)


def _overlap(by_word: Sequence[K], by_meaning: Sequence[K], total: int) -> float:
    """Beyond chance, from 0 to 1. A model that does not understand a text has little."""
    if total < FEWEST_TO_COMPARE or not by_word:
        return 1
    shares = (
        (len({*by_word[:depth]} & {*by_meaning[:depth]}) / len(by_word[:depth]), depth / total)
        for depth in COMPARED
    )
    return max(fmean((share - chance) / (1 - chance) for share, chance in shares), 0)


def refined(query: Sequence[float], vectors: Mapping[K, Sequence[float]]) -> dict[K, float]:
    """Cosines, best first, to the query once it is moved toward the first few of `vectors`.

    This is Rocchio's feedback: the best texts say more about a subject than a short question does.
    """
    units = _unit(np.array([query, *vectors.values()], np.float32))
    cosines = units[1:] @ _unit(units[0] + units[1 : 1 + FED_BACK].mean(axis=0))
    return dict(sorted(zip(vectors, cosines.tolist(), strict=True), key=lambda item: -item[1]))


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.where(lengths, lengths, 1)).astype(np.float32)
