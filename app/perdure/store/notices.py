"""Telling the host application of something, in the transaction in which it happens."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import sqlalchemy as sa

from perdure.core.values import Json
from perdure.core.webhooks import NoticeType
from perdure.store import runs, threads
from perdure.store.rows import RunRow, ThreadRow

OPTION = "perdure_subscriber"  # Among an engine's execution options, so that any query finds it.


class Subscriber(Protocol):
    table: sa.Table

    def wants(self, kind: NoticeType) -> bool: ...

    def rows(self, kind: NoticeType, data: Json) -> Sequence[Json]:
        """What to store so that it is told. `data` has `tenant`, `user`, and no one's words."""


class Notice(NamedTuple):
    """Rows that a run's batch adds."""

    table: sa.Table
    rows: Sequence[Json]


def wanted(db: sa.Connection, *kinds: NoticeType) -> bool:
    subscriber: Subscriber | None = db.get_execution_options().get(OPTION)
    return subscriber is not None and any(map(subscriber.wants, kinds))


def tell(db: sa.Connection, kind: NoticeType, data: Json) -> None:
    if wanted(db, kind):
        subscriber: Subscriber = db.get_execution_options()[OPTION]
        db.execute(subscriber.table.insert(), subscriber.rows(kind, data))


def tell_of_run(db: sa.Connection, kind: NoticeType, run_key: int, **more: object) -> None:
    """A delegate's run is named with the thread that its person sees."""
    if not wanted(db, kind) or (run := runs.by_key(db, run_key)) is None:
        return
    own = threads.by_key(db, run.thread_key)
    if own and (top := threads.by_key(db, own.top)):
        tell(db, kind, about_run(run, top) | more)


def about_run(run: RunRow, thread: ThreadRow) -> Json:
    return {
        "tenant": run.tenant,
        "user": run.owner,
        "agent": run.agent,
        "threadId": thread.id,
        "runId": run.id,
        "metadata": run.options.get("metadata") or {},
        "threadMetadata": thread.metadata or {},
    }
