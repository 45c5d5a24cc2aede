"""Finding threads by their words. It reads the messages themselves, so a run writes no index."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from perdure.core.errors import InvalidRequest
from perdure.core.values import dumps
from perdure.store import messages, sizes
from perdure.store.rows import ThreadRow
from perdure.store.tables import among, threads
from perdure.store.tables import messages as table

MAX_WORDS = 10

_body = sa.type_coerce(table.c.body, sa.Text)
_no_result = sa.func.substr(_body, 1, 100).not_like('%"role":"tool"%')


def words_of(query: str) -> list[str]:
    words = [*dict.fromkeys(unicodedata.normalize("NFC", query).split())]
    if len(words) > MAX_WORDS:
        raise InvalidRequest(f"query: may have {MAX_WORDS} words at most.")
    return words


def likely(db: sa.Connection, rows: Sequence[ThreadRow], words: Sequence[str]) -> list[ThreadRow]:
    """Those that may have every word, going by their messages' stored JSON."""
    left = list(rows)
    for word in sorted(words, key=len, reverse=True):
        if unsure := {row.key for row in left if not _has(row.title, word)}:
            said = sa.select(table.c.seq).where(table.c.thread_key == threads.c.key)
            first = said.where(_no_result, _may_hold(db, word)).limit(1).scalar_subquery()
            query = sa.select(threads.c.key).where(among(db, threads.c.key, unsure))
            lacking = unsure.difference(db.scalars(query.where(first.is_not(None))))
            left = [row for row in left if row.key not in lacking]
    return left


def has_all(db: sa.Connection, thread: ThreadRow, words: Sequence[str]) -> bool:
    """In its title, or in what people and the agent said on its current branch."""
    for text in _texts(db, thread):
        if not (words := [word for word in words if not _has(text, word)]):
            return True
    return False


def _texts(db: sa.Connection, thread: ThreadRow) -> Iterator[str]:
    yield thread.title
    for last, count, _ in sizes.branch_pages(db, thread.key, thread.head):
        page = map(messages.from_row, messages.branch(db, thread.key, last, count))
        yield "\n".join(each.text for each in page if each.role != "tool" and not each.hidden)


def _has(text: str, word: str) -> bool:
    return re.search(re.escape(word), text, re.IGNORECASE) is not None


def _may_hold(db: sa.Connection, word: str) -> sa.ColumnElement[bool]:
    """Neither database folds case beyond ASCII for certain, so each letter lists its forms."""
    stored = dumps(word)[1:-1]
    if db.dialect.name != "sqlite":
        return _body.regexp_match("".join(_forms(each) or "." for each in stored))
    if all(each.isascii() or each.lower() == each.upper() for each in stored):
        return _body.contains(stored, autoescape=True)  # Several times as fast as GLOB.
    return _body.bool_op("GLOB")(f"*{''.join(_forms(each) or '?' for each in stored)}*")


def _forms(character: str) -> str:
    """Empty for punctuation, which could mean something to a pattern."""
    if character.isascii() and not character.isalnum():
        return ""
    upper = character.upper()
    # A Greek sigma has a third form, which it takes at the end of a word.
    forms = {character, character.lower(), upper, upper.lower(), f"a{upper}".lower()[1:]}
    return f"[{''.join(sorted(form for form in forms if len(form) == 1))}]"
