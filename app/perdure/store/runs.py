"""Runs: making, finding and listing them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from perdure.core.errors import NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store import fetch, labels
from perdure.store.paging import Page, Paging
from perdure.store.rows import DescribedRun, RunRow, RunStatus
from perdure.store.tables import ACTIVE, among, insert, only, runs, threads, unindexed
from perdure.store.threads import Level, family_of, reach, reachable, shared_with

# As text, because a bound value would hide the partial index from the planner.
active = sa.text(f"runs.{ACTIVE}")
JOINED = "joined"  # A status that is never shown; see `join`.
# Bound, a planner would guess that it excludes as many runs as the commonest status does.
_JOINED = sa.literal_column(f"'{JOINED}'", sa.Text)
_is_shown = runs.c.status != _JOINED

_linked = runs.alias("linked")


def _described(rows: sa.FromClause) -> fetch.Query:
    return sa.select(
        rows,
        threads.c.id.label("thread_id"),
        threads.c.title.label("thread_title"),
        sa.select(_linked.c.id).where(_linked.c.key == rows.c.parent).label("parent_id"),
        sa.select(_linked.c.id).where(_linked.c.key == rows.c.continues).label("continues_id"),
        sa.select(_linked.c.id)
        .where(_linked.c.continues == rows.c.key)
        .order_by(_linked.c.key.desc())
        .limit(1)
        .label("continued_by_id"),
    ).join_from(rows, threads, rows.c.thread_key == threads.c.key)


_DESCRIBED = _described(runs)
_BY_KEY = _DESCRIBED.where(runs.c.key == sa.bindparam("key"))
_KEY_OF = sa.select(runs.c.key).where(
    runs.c.tenant == sa.bindparam("tenant"), runs.c.id == sa.bindparam("id")
)
# The running one is first, and a waiting person goes before background work.
_UNFINISHED = (
    sa.select(runs.c.key, runs.c.id, runs.c.status, runs.c.owner, runs.c.background, runs.c.inbox)
    .where(runs.c.thread_key == sa.bindparam("thread"), active)
    .order_by(runs.c.status.desc(), runs.c.background, runs.c.key)
)
_CREATE: dict[tuple[str, ...], sa.Executable] = {}  # Building it costs more than running it.


@dataclass(frozen=True, slots=True)
class UnfinishedRun:
    key: int
    id: str
    status: RunStatus
    owner: str
    background: bool
    inbox: bool


def owner_of(run: RunRow) -> User:
    return User(run.owner, run.tenant, run.admin, run.roles or ())


def get(db: sa.Connection, user: User, run_id: str, level: Level = "view") -> DescribedRun:
    query = _DESCRIBED.where(runs.c.tenant == user.tenant, runs.c.id == run_id)
    row = reach(db, DescribedRun, query, user, level)
    if row and row.status == JOINED:
        row = taker_of(db, row)
    if row is None:
        raise NotFound(f"There is no run {run_id!r}.", code="run_not_found")
    return row


def by_key(db: sa.Connection, key: int) -> DescribedRun | None:
    return fetch.first(db, DescribedRun, _BY_KEY, {"key": key})


def exists(db: sa.Connection, tenant: str, run_id: str) -> bool:
    return db.scalar(_KEY_OF, {"tenant": tenant, "id": run_id}) is not None


def unfinished_on(db: sa.Connection, thread_key: int) -> Sequence[UnfinishedRun]:
    """A thread's unfinished runs, in the order in which they get it."""
    return fetch.every(db, UnfinishedRun, _UNFINISHED, {"thread": thread_key})


def unfinished_under(db: sa.Connection, thread_key: int) -> Sequence[RunRow]:
    """On a thread and its delegates' threads. Their input, which may be large, is left out."""
    columns = (sa.null().label("input") if c is runs.c.input else c for c in runs.c)
    theirs = among(db, runs.c.thread_key, db.scalars(family_of(thread_key)))
    return fetch.every(db, RunRow, sa.select(*columns).where(theirs, active))


def inbox(db: sa.Connection, live: RunRow) -> dict[int, list[Json]]:
    """The waiting messages that a run may take, oldest first, by the run that brought them.

    One with other metadata gets its own run, or that would be lost. Later ones stay behind it.
    """
    query = sa.select(runs.c.key, runs.c.input, runs.c.options).where(
        runs.c.thread_key == live.thread_key, active, runs.c.status == "queued", runs.c.inbox
    )
    mine = query.where(runs.c.owner == live.owner, ~runs.c.cancelling).order_by(runs.c.key)
    fitting = (None, live.options.get("metadata"))
    taken = takewhile(lambda row: row.options.get("metadata") in fitting, db.execute(mine).all())
    return {row.key: row.input for row in taken}


def in_inbox(db: sa.Connection, thread_key: int) -> Sequence[RunRow]:
    """Everyone's, oldest first."""
    query = runs.select().where(runs.c.thread_key == thread_key, active, runs.c.inbox)
    waiting = query.where(runs.c.status == "queued", ~runs.c.cancelling)
    return fetch.every(db, RunRow, waiting.order_by(runs.c.key))


def unfinished(db: sa.Connection, tenant: str, **equal: object) -> Sequence[RunRow]:
    filters = (runs.c[name] == value for name, value in equal.items())
    return fetch.every(db, RunRow, runs.select().where(active, runs.c.tenant == tenant, *filters))


def continuing(db: sa.Connection, key: int) -> list[int]:
    """The keys of the runs that went on with this one's waits."""
    return list(db.scalars(sa.select(runs.c.key).where(runs.c.continues == key)))


def continued(db: sa.Connection, key: int) -> list[int]:
    """The keys of the runs whose waits have led to this one, oldest first."""
    found = sa.select(runs.c.continues).where(runs.c.key == key).cte(recursive=True)
    found = found.union_all(sa.select(runs.c.continues).where(runs.c.key == found.c.continues))
    return sorted(filter(None, db.scalars(found.select())))


def with_continuations(key: int) -> sa.Select[int]:
    """The keys of a run and of all that its waits have led to."""
    own, later = runs.alias(), runs.alias()
    found = sa.select(own.c.key).where(own.c.key == key).cte(recursive=True)
    found = found.union_all(sa.select(later.c.key).where(later.c.continues == found.c.key))
    return sa.select(found.c.key)


def latest(db: sa.Connection, thread_key: int, ended: bool = False) -> DescribedRun | None:
    query = _DESCRIBED.where(runs.c.thread_key == thread_key, _is_shown).order_by(runs.c.key.desc())
    query = query.where(runs.c.ended_at.is_not(None)) if ended else query
    return fetch.first(db, DescribedRun, query.limit(1))


def listing(
    db: sa.Connection,
    /,
    user: User,
    paging: Paging,
    thread_id: str | None = None,
    metadata: Sequence[str] = (),
    period: tuple[int | None, int | None] = (None, None),
    delegates: bool = True,
    **equal: str | None,
) -> Page[DescribedRun]:
    """`equal` filters by `agent` or `status`, and `metadata` by each `name:value`."""
    matches = labels.of_runs.matching(db, user.tenant, metadata)
    since, until = period

    def listed(rows: sa.FromClause) -> fetch.Query:
        filters = (
            (rows.c[name] if user.admin and thread_id is None else unindexed(rows.c[name])) == value
            for name, value in equal.items()
            if value is not None
        )
        return _described(rows).where(
            rows.c.tenant == user.tenant,
            rows.c.status != _JOINED,
            sa.true() if until is None else rows.c.created_at < until,
            sa.true() if delegates else rows.c.parent.is_(None),
            *filters,
            *matches.filters(rows.c.key),
        )

    rows = matches.within(db, runs)
    if thread_id is not None:
        seen = sa.select(threads.c.key).where(threads.c.id == thread_id, reachable(user, "view"))
        queries = [listed(rows).where(rows.c.thread_key == key) for key in db.scalars(seen)]
    elif user.admin:
        queries = [listed(rows)]
    else:  # Asked apart: with OR, the planner would read every run of the tenant.
        queries = [listed(rows).where(rows.c.thread_owner == user.id)]
        if shared := shared_with(db, user):
            queries.append(listed(only(runs, among(db, runs.c.thread_key, shared))))
    page = paging.fetch_merged(db, DescribedRun, queries, "key")
    if since is None:
        return page
    # Keys rise with time. As a condition, this would have the query search all older runs.
    goes_on = page.rows and page.rows[-1].created_at >= since
    recent = [row for row in page.rows if row.created_at >= since]
    return Page(recent, page.next_cursor if goes_on else None)


def create(
    db: sa.Connection,
    user: User,
    computed: Mapping[str, sa.ColumnElement[Any]] = {},
    /,
    **values: object,
) -> RunRow | None:
    """None if the id is taken. `computed` may bind `by_tenant`, `by_owner` and `by_agent`."""
    values |= {"tenant": user.tenant, "owner": user.id, "admin": user.admin}
    values["roles"] = list(user.roles) or None
    if computed:
        values |= {f"by_{name}": values[name] for name in ("tenant", "owner", "agent")}
    if (query := _CREATE.get(shape := (db.dialect.name, *computed))) is None:
        add = insert(db, runs).values(dict(computed))
        query = _CREATE[shape] = add.on_conflict_do_nothing().returning(runs)
    if run := fetch.first(db, RunRow, query, {"created_at": now_ms(), **values}):
        labels.of_runs.add(db, run.tenant, run.key, run.options.get("metadata"))
    return run


def update(db: sa.Connection, key: int, *where: Any, **values: object) -> RunRow | None:
    query = runs.update().where(runs.c.key == key, *where).values(values)
    return fetch.first(db, RunRow, query.returning(runs))


def claim(db: sa.Connection, run: RunRow, executor: str) -> RunRow | None:
    unchanged = runs.c.epoch == run.epoch
    return update(
        db, run.key, unchanged, active, status="running", executor=executor, epoch=run.epoch + 1
    )


def join(db: sa.Connection, keys: Collection[int], taker_id: str) -> None:
    """Another run took these queued runs' messages. Their ids lead to it from now on."""
    query = runs.update().where(among(db, runs.c.key, keys), runs.c.status == "queued")
    db.execute(
        query.values(status=JOINED, outcome={"taker": taker_id}, input=None, ended_at=now_ms())
    )


def taker_of(db: sa.Connection, run: RunRow) -> DescribedRun | None:
    assert run.outcome is not None
    key = db.scalar(_KEY_OF, {"tenant": run.tenant, "id": run.outcome["taker"]})
    return by_key(db, key)
