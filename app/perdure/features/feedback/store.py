"""One rating for each person and answer. It goes with its thread."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from perdure.core.errors import InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.store import fetch, messages, threads
from perdure.store import tables as log
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, SafeText, insert, key, metadata, part_of, required

feedback = sa.Table(
    "feedback",
    metadata,
    key(),
    part_of("threads", "thread_key"),
    required("message_id"),
    required("tenant"),
    required("owner"),
    required("agent"),
    # Unknown only for an answer in a fork whose original has been deleted.
    sa.Column("run_id", SafeText),
    sa.Column("version", SafeText),
    required("score", sa.Integer),
    sa.Column("comment", SafeText),
    required("updated_at", Millis),
    sa.Index("feedback_by_message", "thread_key", "message_id", "owner", unique=True),
    sa.Index("feedback_by_owner", "tenant", "owner", "key"),
    sa.Index("feedback_by_agent", "tenant", "agent", "key"),
    sa.Index("feedback_by_tenant", "tenant", "key"),
    sqlite_autoincrement=True,
)
_threads = log.threads
_DESCRIBED = sa.select(
    feedback, _threads.c.id.label("thread_id"), _threads.c.title.label("thread_title")
).join_from(feedback, _threads)


@dataclass(frozen=True, slots=True)
class RatingRow:
    thread_id: str
    thread_title: str
    message_id: str
    owner: str
    agent: str
    run_id: str | None
    version: str | None
    score: Literal[1, -1]
    comment: str | None
    updated_at: int


@dataclass(frozen=True, slots=True)
class Tally:
    agent: str
    version: str | None
    up: int
    down: int


def rate(
    db: sa.Connection, user: User, thread_id: str, message_id: str, score: int, comment: str | None
) -> RatingRow:
    thread = threads.get(db, user, thread_id, "view", lock=True)
    answer = messages.by_id(db, thread.key, message_id)
    if answer is None or answer.hidden:
        raise NotFound(f"The thread has no message {message_id!r}.", code="message_not_found")
    if answer.role != "assistant":
        raise InvalidRequest(f"Only an answer can be rated, and this is a {answer.role} message.")
    its_run = sa.select(log.runs.c.id, log.runs.c.version).filter_by(
        tenant=user.tenant, agent=thread.agent, id=answer.origin and answer.origin.run_id
    )
    run_id, version = db.execute(its_run).first() or (None, None)
    whose = {"thread_key": thread.key, "message_id": message_id, "owner": user.id}
    said = {"score": score, "comment": comment, "updated_at": now_ms()}
    row = insert(db, feedback).values(
        **whose, **said, tenant=user.tenant, agent=thread.agent, run_id=run_id, version=version
    )
    upsert = row.on_conflict_do_update(index_elements=list(whose), set_=said)
    saved = db.execute(upsert.returning(feedback.c.key)).scalar_one()
    return fetch.one(db, RatingRow, _DESCRIBED.where(feedback.c.key == saved))


def withdraw(db: sa.Connection, user: User, thread_id: str, message_id: str) -> None:
    thread = threads.get(db, user, thread_id, "view")
    whose = {"thread_key": thread.key, "message_id": message_id, "owner": user.id}
    db.execute(feedback.delete().filter_by(**whose))


def listing(
    db: sa.Connection, /, user: User, paging: Paging, thread_id: str | None, **equal: object
) -> Page[RatingRow]:
    query = _DESCRIBED.where(*_seen(user, equal), threads.reachable(user, "view"))
    if thread_id is not None:
        query = query.where(_threads.c.id == thread_id)
    return paging.fetch(db, RatingRow, query, feedback.c.key)


def tallies(db: sa.Connection, /, user: User, **equal: object) -> list[Tally]:
    """By agent, and then from the version that was first rated last."""
    c = feedback.c
    up, down = (sa.func.count().filter(c.score == score) for score in (1, -1))
    query = sa.select(c.agent, c.version, up.label("up"), down.label("down"))
    query = query.where(*_seen(user, equal)).group_by(c.agent, c.version)
    return fetch.every(db, Tally, query.order_by(c.agent, sa.func.min(c.key).desc()))


def _seen(user: User, equal: dict[str, object]) -> list[sa.ColumnElement[bool]]:
    own = [] if user.admin else [feedback.c.owner == user.id]
    filters = (feedback.c[name] == value for name, value in equal.items() if value is not None)
    return [feedback.c.tenant == user.tenant, *own, *filters]
