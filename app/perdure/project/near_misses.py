"""Which unknown keys may have been meant to restrict. Ignoring one would grant too much."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator

from perdure.core.section import snake_case, switch

# A key with one of these words forbids something, unless its value is false.
FORBIDDING = re.compile(
    r"den(y|ied)(list)?|(dis|un)allow(ed)?|disabled?|excluded?|block(ed|list)?|blacklist"
    r"|forbid(den)?|ban(ned)?|prohibit(ed)?|restrict(ed|ions?)?|readonly"
)
GOVERNING = re.compile(
    r"allow(ed|list)?|whitelist|permissions?|approvals?|authori[sz]ation|limits?|budget|sandbox"
    r"|(auth[nz]?|access|security)policy|ask|confirm(ations?)?|(path|url)scope"
)
# These bound one reply of a model, or one result, and not what an agent may do.
HARMLESS_MAXIMUM = re.compile(r"max(imum)?\w*(token|length|byte|line|message|result|retrie)s?")


def nearest(key: str, known: Iterable[str]) -> str | None:
    """The known key that this one misspells, whatever their case and separators."""
    by_letters = {letters(name): name for name in known}
    close = difflib.get_close_matches(letters(key[:100]), by_letters, n=1, cutoff=0.75)
    return by_letters[close[0]] if close else None


def letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def may_restrict(
    key: str, value: object, known: Iterable[str], restricting: Collection[str]
) -> bool:
    """Whether it is nearest to a `restricting` key, or it or a key in it is named like one."""
    if nearest(key, [*known, *restricting]) in restricting:
        return True
    exact = set(map(letters, restricting))
    return _named_like_a_restriction(key, switch(value)) or any(
        letters(name) in exact or _named_like_a_restriction(name, switch(given))
        for name, given in _inside(value)
    )


def _inside(value: object) -> Iterator[tuple[str, object]]:
    """Each key and its value, at any depth. YAML's aliases can repeat one map many times."""
    waiting, seen = [value], set[int]()
    while waiting:
        if isinstance(each := waiting.pop(), dict | list) and id(each) not in seen:
            seen.add(id(each))
            if isinstance(each, dict):
                yield from ((str(name), given) for name, given in each.items())
            waiting += each.values() if isinstance(each, dict) else each


def _named_like_a_restriction(key: str, value: object) -> bool:
    words = [*re.split(r"[\W_]+", snake_case(key[:100])), letters(key[:100])]
    if words[0] in ("enable", "enabled"):
        return value is not True
    if words[0] in ("max", "maximum"):
        return not HARMLESS_MAXIMUM.fullmatch(words[-1])
    if any(map(FORBIDDING.fullmatch, words)):
        return value is not False
    return any(map(GOVERNING.fullmatch, words))


def unknown_restriction(name: str, suggestion: str | None) -> str:
    advice = f"Did you mean {suggestion!r}?" if suggestion else "Correct it or remove it."
    return f"The key {name!r} is unknown, and is not ignored because it may restrict. {advice}"


def misplaced_restriction(key: str, parent: str) -> str:
    return f"The key {key!r} restricts nothing inside {parent!r}. Move it out, or rename it."
