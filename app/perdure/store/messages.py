"""The tree of a thread's messages."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from perdure.core.messages import Message, Origin, ToolCall
from perdure.core.values import Json, digest, dumps
from perdure.store import fetch
from perdure.store.rows import MessagePlace, MessageRow, RunRow, ThreadRow
from perdure.store.sizes import size_in
from perdure.store.tables import messages, prompts, threads

IDS_PER_QUERY = 5000
WALKED_AT_ONCE = 20
ERASED_DIGEST = "erased."  # With its `seq`, on a message whose author has been erased.
FIELDS = frozenset(Message.__slots__)

_in_thread = messages.c.thread_key == sa.bindparam("thread")


def _branch_query() -> sa.Select[tuple[Json]]:
    depth = sa.literal_column("1", sa.Integer).label("depth")
    path = sa.select(messages, depth).where(_in_thread, messages.c.seq == sa.bindparam("head"))
    found = path.cte("branch", recursive=True)
    found = found.union_all(
        sa.select(messages, found.c.depth + 1).where(
            _in_thread,
            messages.c.seq == found.c.parent,
            found.c.depth < sa.bindparam("limit"),
            found.c.seq != sa.bindparam("floor"),
        )
    )
    return sa.select(found).order_by(found.c.seq)


_BRANCH = _branch_query()


def text_digest(message: Message) -> str:
    return digest(message.text) if message.role == "user" else ""


def lineage_after(lineage: str, message: Message) -> str:
    if message.role != "user" or message.hidden:
        return lineage
    return digest(f"{lineage}{text_digest(message)}{message.id}")


def to_body(message: Message) -> Json:
    optional = {
        "tool_calls": [[call.id, call.name, call.arguments] for call in message.tool_calls],
        "tool_call_id": message.tool_call_id,
        "failed": message.failed,
        "unknown": message.unknown,
        "waiting": message.waiting,
        "late": message.late,
        "reasoning": message.reasoning,
        "hidden": message.hidden,
        "sources": list(message.sources),
    }
    body: Json = {"id": message.id, "role": message.role, "content": message.content}
    if message.edited is not None:
        body["edited"] = message.edited
    return body | {name: value for name, value in optional.items() if value}


def from_body(body: Json, **more: Any) -> Message:
    """A newer release may store more in a message."""
    calls = tuple(ToolCall(*call[:3]) for call in body.get("tool_calls", ()))
    known = body if body.keys() <= FIELDS else {name: body[name] for name in body.keys() & FIELDS}
    return Message(
        **{**known, "tool_calls": calls, "sources": tuple(body.get("sources", ()))}, **more
    )


def from_row(row: MessageRow) -> Message:
    origin = Origin(row.author, row.run_id, row.created_at)
    return from_body(row.body, seq=row.seq, opaque=(row.private or {}).get("opaque"), origin=origin)


def branch(
    db: sa.Connection, thread_key: int, head: int, limit: int = 2**31 - 1, floor: int = 0
) -> Sequence[MessageRow]:
    """The last `limit` messages on the way to `head`: from `floor` if on it, else the root."""
    if not head:
        return []
    bounds = {"head": head, "limit": limit, "floor": floor}
    return fetch.every(db, MessageRow, _BRANCH, {"thread": thread_key, **bounds})


def fitting(db: sa.Connection, thread_key: int, head: int, limit: int, most_bytes: int) -> int:
    """How many of the last messages on the way to `head` fit these bounds. One always does."""
    size = size_in(db.dialect.name)(messages.c.body)
    one = sa.literal_column("1", sa.Integer)
    first = sa.select(
        messages.c.parent, one.label("depth"), sa.cast(size, sa.BigInteger).label("total")
    )
    path = first.where(_in_thread, messages.c.seq == head).cte("path", recursive=True)
    step = sa.select(messages.c.parent, path.c.depth + 1, path.c.total + size).where(
        _in_thread,
        messages.c.seq == path.c.parent,
        path.c.depth < limit,
        path.c.total + size <= most_bytes,
    )
    query = sa.select(sa.func.count()).select_from(path.union_all(step))
    return db.execute(query, {"thread": thread_key}).scalar_one()


def named(db: sa.Connection, thread_key: int, ids: Sequence[str]) -> list[MessagePlace]:
    """Where the messages with these ids stand, without their content. An edit repeats an id."""
    columns = (messages.c[name] for name in ("seq", "parent", "id", "digest", "lineage", "turn"))
    query = sa.select(*columns).where(_in_thread)
    rows = [
        row
        for start in range(0, len(ids), IDS_PER_QUERY)
        for row in fetch.every(
            db,
            MessagePlace,
            query.where(messages.c.id.in_(ids[start : start + IDS_PER_QUERY])),
            {"thread": thread_key},
        )
    ]
    # With ORDER BY, SQLite would walk the whole thread instead of using the index of ids.
    return sorted(rows, key=lambda row: row.seq)


def at(db: sa.Connection, thread_key: int, seq: int) -> MessageRow | None:
    query = sa.select(messages).where(_in_thread, messages.c.seq == seq)
    return fetch.first(db, MessageRow, query, {"thread": thread_key})


def backwards(db: sa.Connection, thread_key: int, head: int) -> Iterator[MessageRow]:
    """From `head` towards the root, reading no further than the caller does."""
    while page := branch(db, thread_key, head, WALKED_AT_ONCE):
        yield from reversed(page)
        head = page[0].parent


def parting(
    db: sa.Connection, thread_key: int, old: int, new: int
) -> tuple[list[MessageRow], list[MessageRow]]:
    """What only the branch to `old` has, and what only that to `new` has, newest first."""
    paths = backwards(db, thread_key, old), backwards(db, thread_key, new)
    only: tuple[list[MessageRow], list[MessageRow]] = [], []
    heads = [old, new]
    while heads[0] != heads[1]:
        later = int(heads[1] > heads[0])  # A parent always comes before its children.
        only[later].append(row := next(paths[later]))
        heads[later] = row.parent
    return only


def of_threads(db: sa.Connection, thread_keys: Sequence[int]) -> Iterator[MessageRow]:
    for key in thread_keys:
        yield from fetch.every(
            db, MessageRow, sa.select(messages).where(_in_thread), {"thread": key}
        )


def by_id(db: sa.Connection, thread_key: int, message_id: str) -> Message | None:
    query = sa.select(messages).where(_in_thread, messages.c.id == message_id)
    row = fetch.first(db, MessageRow, query, {"thread": thread_key})
    return None if row is None else from_row(row)


def keep_summary(db: sa.Connection, thread_key: int, seq: int, text: str) -> None:
    """Store, with a message, a summary of all that leads to it. A fork copies it too."""
    where = messages.c.thread_key == thread_key, messages.c.seq == seq
    private = db.scalar(sa.select(messages.c.private).where(*where)) or {}
    db.execute(messages.update().where(*where).values(private=private | {"summary": text}))


def summaries(db: sa.Connection, thread_key: int) -> dict[int, str]:
    """By the `seq` of the message that each leads to."""
    likely = sa.type_coerce(messages.c.private, sa.Text).contains('"summary":')
    query = sa.select(messages.c.seq, messages.c.private).where(_in_thread, likely)
    rows = db.execute(query, {"thread": thread_key})
    return {seq: private["summary"] for seq, private in rows if "summary" in private}


def end_of_turn(db: sa.Connection, thread_key: int, message: MessagePlace) -> int:
    query = sa.select(sa.func.max(messages.c.seq)).where(
        _in_thread, messages.c.seq >= message.seq, messages.c.turn == message.turn
    )
    return int(db.scalar(query, {"thread": thread_key}) if message.turn else message.seq)


def of_run(db: sa.Connection, run: RunRow) -> Sequence[MessageRow]:
    """What a run added to its thread after its input."""
    query = sa.select(messages).where(
        _in_thread, messages.c.seq > (run.start_head or 0), messages.c.run_key == run.key
    )
    return fetch.every(db, MessageRow, query.order_by(messages.c.seq), {"thread": run.thread_key})


def prompt(db: sa.Connection, thread_key: int, name: str) -> str:
    """The system prompt and tool names of a step, by the digest that its message holds."""
    found = (prompts.c.thread_key == thread_key) & (prompts.c.digest == name)
    return str(db.scalar(sa.select(prompts.c.body).where(found)))


def blank_prompts(db: sa.Connection, of_threads: sa.ColumnElement[bool], like: str = "%") -> None:
    """Only `perdure export` reads these copies of what a model was told."""
    theirs = prompts.c.thread_key.in_(sa.select(threads.c.key).where(of_threads))
    blank = dumps({"system": [], "quoted": [], "tools": []})
    db.execute(prompts.update().where(theirs, prompts.c.body.like(like)).values(body=blank))


def copy(db: sa.Connection, rows: Sequence[MessageRow], thread_key: int) -> None:
    """Make a branch the whole of another, empty thread."""
    kept = ("id", "digest", "lineage", "turn", "body", "private", "author", "run_id", "created_at")
    copies = [
        {"thread_key": thread_key, "seq": parent + 1, "parent": parent}
        | {name: getattr(row, name) for name in kept}
        for parent, row in enumerate(rows)
    ]
    if copies:
        db.execute(messages.insert(), copies)


def append(
    db: sa.Connection, thread: ThreadRow, size: int, last: MessageRow, added: Sequence[Message]
) -> None:
    """End the turn of a fork's `last` message with what no run has written."""
    common = {"thread_key": thread.key, "digest": "", "lineage": last.lineage, "turn": last.turn}
    origin = {"author": thread.agent, "run_id": last.run_id, "created_at": thread.created_at}
    rows = [
        common | origin | {"seq": parent + 1, "parent": parent, "id": m.id, "body": to_body(m)}
        for parent, m in enumerate(added, size)
    ]
    db.execute(messages.insert(), rows)
