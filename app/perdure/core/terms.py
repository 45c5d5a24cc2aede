"""Text as the words by which it is searched, so that both databases find the same things."""

import re
import unicodedata
from collections.abc import Iterator

LONGEST = 64
_COMMON = """
a about after all am an and any are as at be been before but by can could did do does for from had
has have he her here him his how i if in into is it its just me my no not of on or our s she should
so some t than that the their them then there these they this those to up us was we were what when
where which who why will with would you your
"""
COMMON = frozenset(_COMMON.split())
ACCENTS = re.compile("[\u0300-\u036f]")
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
WORDS = rf"(?V1)({UNSPACED}+)|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+"


def search_terms(text: str) -> Iterator[str]:
    """In lower case and without accents. A script that has no spaces gives pairs of characters."""
    import regex

    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for match in regex.finditer(WORDS, unicodedata.normalize("NFC", plain)):
        word = match[0]
        if match[1]:
            yield from (word[start : start + 2] for start in range(max(len(word) - 1, 1)))
        elif word not in COMMON:
            yield word[:LONGEST]
