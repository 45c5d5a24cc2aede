"""Finding what a person said in other people's threads and forks, and what they were answered."""

from collections.abc import Iterator

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.values import dumps
from perdure.store import fetch
from perdure.store.database import Database
from perdure.store.personal import names
from perdure.store.rows import InterruptRow, MessageRow
from perdure.store.tables import among, interrupts, messages, runs, threads

THREADS_PER_QUERY = 500
MESSAGES_PER_QUERY = 50
_m = messages.c


def _said_by(person: User) -> sa.ColumnElement[bool]:
    """A fork that 0.1.0 made has no authors, but its turns are still the keys of runs."""
    in_their_turn = sa.exists().where(runs.c.key == _m.turn, names(runs.c.owner, person))
    return (_m.digest != "") & ((_m.author == person.id) | (_m.author.is_(None) & in_their_turn))


async def others_threads(database: Database, person: User, copied_ids: list[str]) -> list[int]:
    """Those in which they have spoken, run or answered, or that hold one of these messages.

    No index leads to a fork's copies, so this reads the whole tenant, a little at a time.
    """

    def search(db: sa.Connection, keys: list[int]) -> list[int]:
        spoke = _said_by(person) | among(db, _m.id, copied_ids)
        answered = interrupts.c.answered_by == person.id
        found = sa.union(
            sa.select(_m.thread_key).where(among(db, _m.thread_key, keys), spoke),
            sa.select(runs.c.thread_key).where(
                among(db, runs.c.thread_key, keys), runs.c.owner == person.id
            ),
            sa.select(interrupts.c.thread_key).where(
                among(db, interrupts.c.thread_key, keys), answered
            ),
        )
        return sorted(db.scalars(found))

    others = (threads.c.tenant == person.tenant) & (threads.c.owner != person.id)
    query = sa.select(threads.c.key).where(others).order_by(threads.c.key)
    keys = await database.read(lambda db: list(db.scalars(query)))
    found = []
    for start in range(0, len(keys), THREADS_PER_QUERY):
        found += await database.read(search, keys[start : start + THREADS_PER_QUERY])
    return found


def turns_in(db: sa.Connection, person: User, thread_key: int) -> list[int]:
    """The `seq` of their messages, and of all that answered them but for others' runs."""
    # A run's id can be taken again once the run is gone.
    ran_for = sa.select(runs.c.owner).where(
        runs.c.tenant == person.tenant, runs.c.id == _m.run_id, runs.c.created_at <= _m.created_at
    )
    said = _said_by(person).label("said")
    query = sa.select(_m.seq, _m.parent, _m.digest, _m.run_id, said, ran_for.label("ran_for"))
    rows = db.execute(query.where(_m.thread_key == thread_key).order_by(_m.seq)).all()
    their_runs = {row.run_id for row in rows if row.said} - {None}
    theirs = set[int]()
    for row in rows:
        if row.digest:
            is_theirs = row.said
        elif row.ran_for is not None:
            is_theirs = row.ran_for == person.id
        else:
            is_theirs = row.parent in theirs or row.run_id in their_runs
        if is_theirs:
            theirs.add(row.seq)
    return sorted(theirs)


def rows_at(db: sa.Connection, thread_key: int, seqs: list[int]) -> Iterator[MessageRow]:
    for start in range(0, len(seqs), MESSAGES_PER_QUERY):
        some = _m.seq.in_(seqs[start : start + MESSAGES_PER_QUERY])
        query = messages.select().where(_m.thread_key == thread_key, some).order_by(_m.seq)
        yield from fetch.every(db, MessageRow, query)


def news_of_calls(db: sa.Connection, thread_key: int, seqs: list[int]) -> list[int]:
    """Where others' runs were told what became of the calls in these messages, which they quote."""
    body = sa.type_coerce(_m.body, sa.Text)
    query = sa.select(_m.seq, _m.body).where(_m.thread_key == thread_key, body.contains('"late":'))
    others = ((seq, told) for seq, told in db.execute(query).all() if seq not in seqs)
    if not (late := {seq: told["tool_call_id"] for seq, told in others if "late" in told}):
        return []
    rows = rows_at(db, thread_key, seqs)
    calls = {row.body["tool_call_id"] for row in rows if row.body["role"] == "tool"}
    return [seq for seq, call in late.items() if call in calls]


def answers_in_words(db: sa.Connection, person: User) -> list[InterruptRow]:
    """Others' questions to which they gave more than a yes or a no."""
    query = interrupts.select().where(
        names(interrupts.c.answered_by, person),
        interrupts.c.requester != person.id,
        interrupts.c.payload.is_not(None),
    )
    return [
        row
        for row in fetch.every(db, InterruptRow, query)
        if row.body["reason"] == "input_required"
        or (row.body["reason"] == "tool_call" and row.payload.get("reason"))
    ]


def results_quoting(db: sa.Connection, person: User) -> list[str]:
    """The ids of the messages that told a model of those answers."""
    ids: list[str] = []
    for row in answers_in_words(db, person):
        if row.body["reason"] == "input_required" or not row.payload["approved"]:
            of_call = f'"tool_call_id":{dumps(row.body["toolCallId"])}'
            is_result = sa.type_coerce(_m.body, sa.Text).contains(of_call, autoescape=True)
            ids += db.scalars(sa.select(_m.id).where(_m.thread_key == row.thread_key, is_result))
    return ids
