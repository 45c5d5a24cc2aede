"""Text as the terms by which it is searched. Changing them needs a new `VERSION`."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from perdure.store.languages import COMMON_WORDS

if TYPE_CHECKING:
    import regex

VERSION = 1
ENGLISH, OTHER = "english", "other"
COUNT_BITS = 8  # A stored term is one number: its hash, and below that how often it occurs.
MAX_COUNT = 2**COUNT_BITS - 1
LONGEST_WORD = 64
PIECE = 4  # Letters. Pieces of words match the parts of compounds, and endings that no stem joins.
SAMPLED_CHARACTERS = 4000
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0652]")
INVISIBLE = re.compile("[\u00ad\u200b\u200d\u2060]")
ASCII_WORD = re.compile("[A-Za-z0-9]+")
# Scripts without spaces, and Korean, which joins its particles to its words.
_UNSPACED = "".join(
    rf"\p{{{script}}}"
    for script in ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
)
UNSPACED = rf"[[{_UNSPACED}ー]&&[\p{{L}}\p{{M}}\p{{N}}]]"
WORD = rf"{UNSPACED}+|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+"


class Wanted(NamedTuple):
    """One word of a query."""

    forms: tuple[int, ...]  # Its term in each of the collection's languages.
    pieces: tuple[int, ...]


def language_of(text: str) -> str:
    """A text that gives no sign of its language counts as English."""
    words = [word.casefold() for word in _words(text[:SAMPLED_CHARACTERS])]
    letters = "".join(words)
    # A word of one Latin letter is as often a variable or an option.
    counts = Counter(word for word in words if len(word) > 1 or not word.isascii())
    shared = {
        name: sum(counts[word] for word in common & counts.keys())
        for name, common in COMMON_WORDS.items()
    }
    best = max(shared, key=lambda name: shared[name] * (1 if name == ENGLISH else 0.9))
    foreign = len(letters) - len(letters.encode("ascii", "ignore"))
    if best != ENGLISH and shared[best] >= max(2, len(letters) / 120):
        return best
    is_prose = shared[ENGLISH] >= max(1, len(words) / 10)
    return OTHER if foreign > len(letters) * (0.1 if is_prose else 0.02) else ENGLISH


def packed_terms(text: str, language: str) -> bytes:
    """The text's length in words, and then its terms, as numbers of 64 bits."""
    counts: Counter[int] = Counter()
    length = 0
    for word, times in Counter(_words(text)).items():
        wholes, pieces = _terms(word, language)
        length += times * len(wholes)
        for term in wholes + pieces:
            counts[term] += times
    terms = (term << COUNT_BITS | min(count, MAX_COUNT) for term, count in counts.items())
    return array("Q", [length, *terms]).tobytes()


def wanted_terms(query: str, languages: Collection[str]) -> list[Wanted]:
    words = _words(query.lower() if query.isupper() and " " in query.strip() else query)
    own = language_of(query)
    wanted: dict[tuple[int, ...], Wanted] = {}
    for word in dict.fromkeys(words):
        if own in languages and _is_common(word, own):
            continue
        each = [terms for language in languages if (terms := _terms(word, language))[0]]
        pieces = tuple(sorted({piece for _, pieces in each for piece in pieces}))
        for same in zip(*(wholes for wholes, _ in each), strict=True):
            forms = tuple(sorted(set(same)))
            wanted.setdefault(forms, Wanted(forms, pieces))
    return list(wanted.values())


def _words(text: str) -> list[str]:
    if text.isascii():
        return ASCII_WORD.findall(text)
    return _pattern(WORD).findall(INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))


def _is_common(word: str, language: str) -> bool:
    is_acronym = len(word) > 1 and word.isupper()  # Such as IT, US or WHO.
    return not is_acronym and word.casefold() in COMMON_WORDS.get(language, ())


@lru_cache(maxsize=50_000)
def _cached_terms(word: str, language: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if not word.isascii() and _pattern(UNSPACED).match(word):
        return tuple(map(_hash, _characters_and_pairs(word))), ()
    if _is_common(word, language):
        return (), ()
    word = word.casefold()[:LONGEST_WORD]
    plain = _unaccented(word)
    if language in (ENGLISH, OTHER):  # Other languages often quote English.
        stem = _stem(plain, ENGLISH)
    else:
        stem = _unaccented(_stem(word, language))
    marked = "" if language == ENGLISH or not plain[:1].isalpha() else f"<{plain}>"
    pieces = (marked[start : start + PIECE] for start in range(len(marked) - PIECE + 1))
    return (_hash(stem),), tuple(_hash(f" {piece}") for piece in pieces)


def _terms(word: str, language: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Those that stand for the whole word, and those of its pieces."""
    find = _cached_terms if len(word) <= LONGEST_WORD else _cached_terms.__wrapped__
    return find(word, language)


def _characters_and_pairs(run: str) -> Iterator[str]:
    characters = _pattern(r"\X").findall(run)
    yield from map(str.__add__, characters, characters[1:])
    # Only these have a meaning alone. A letter of the other scripts is a sound.
    yield from characters if len(characters) == 1 else _pattern(r"[\p{Han}\p{Hangul}]").findall(run)


def _unaccented(word: str) -> str:
    plain = ACCENTS.sub("", unicodedata.normalize("NFD", word)).replace("\u0131", "i")
    return unicodedata.normalize("NFC", plain)


def _stem(word: str, language: str) -> str:
    import Stemmer

    stem: str = Stemmer.Stemmer(language, 0).stemWord(word)  # Threads cannot share a stemmer.
    return stem


def _hash(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(), digest_size=8 - COUNT_BITS // 8).digest())


@cache
def _pattern(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(pattern, regex.V1)
