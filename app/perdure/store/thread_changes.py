"""For a thread's followers: whether it has changed, and which run is next."""

from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from perdure.core.values import now_ms
from perdure.store import waits
from perdure.store.tables import ACTIVE, RUNNING, among, interrupts, runs, thread_grants, threads

STARTING_MS = 2000


class Outline(NamedTuple):
    """It differs from an earlier one if there is anything to tell."""

    last_run: int | None
    unfinished_runs: str | None
    questions: str | None
    waits: str | None
    guests: str | None
    starting: bool  # A run was admitted a moment ago.


class StartedRun(NamedTuple):
    key: int
    background: bool


def _listed(where: sa.ColumnElement[bool], *columns: sa.ColumnElement[Any]) -> sa.ScalarSelect[str]:
    text: sa.ColumnElement[str] = sa.cast(columns[0], sa.Text)
    for column in columns[1:]:
        text = text.concat(":").concat(sa.cast(column, sa.Text))
    return sa.select(sa.func.aggregate_strings(text, " ")).where(where).scalar_subquery()


_its_run = runs.c.thread_key == threads.c.key
_unfinished = sa.and_(_its_run, sa.text(f"runs.{ACTIVE}"))
_asked = (interrupts.c.thread_key == threads.c.key) & (interrupts.c.status == "open")
_granted = thread_grants.c.thread_key == sa.func.coalesce(threads.c.root, threads.c.key)
_last_run = sa.select(runs.c.key).where(_its_run).order_by(runs.c.key.desc()).limit(1)
_OUTLINES = sa.select(
    threads.c.key,
    _last_run.scalar_subquery(),
    _listed(_unfinished, runs.c.key, runs.c.status),
    _listed(_asked, interrupts.c.key),
    _listed(waits.c.top == threads.c.key, waits.c.key, waits.c.status, waits.c.run_key),
    _listed(_granted, thread_grants.c.person),
    sa.select(sa.func.max(runs.c.created_at)).where(_unfinished).scalar_subquery(),
)
_started = sa.or_(runs.c.start_head.is_not(None), runs.c.status == "running")


def outlines(db: sa.Connection, keys: Collection[int]) -> dict[int, Outline]:
    """Of those of these threads that exist."""
    found, recently = db.execute(_OUTLINES.where(among(db, threads.c.key, keys))), now_ms()
    return {
        key: Outline(last, live, asked, waiting, guests, (at or 0) > recently - STARTING_MS)
        for key, last, live, asked, waiting, guests, at in found
    }


def last_ended(db: sa.Connection, thread_key: int, background: bool) -> int:
    """The key of the latest such run that had the thread, or 0."""
    query = sa.select(runs.c.key).where(
        runs.c.thread_key == thread_key,
        runs.c.background == background,
        runs.c.start_head.is_not(None),
        runs.c.ended_at.is_not(None),
    )
    return db.scalar(query.order_by(runs.c.key.desc()).limit(1)) or 0


def next_run(db: sa.Connection, thread_key: int, after: dict[bool, int]) -> StartedRun | None:
    """The first to have had the thread since these runs, which are keyed by `background`.

    Runs of one kind start in the order of their keys, but a waiting person goes before background
    work. A run that ended without having had the thread is left out.
    """
    its_runs = sa.select(runs.c.key, runs.c.background, runs.c.ended_at).where(
        runs.c.thread_key == thread_key
    )
    # Read first: whatever ended before this one began is then found too.
    found = [*db.execute(its_runs.where(sa.text(RUNNING), runs.c.key.not_in(after.values())))]
    for background, key in after.items():
        later = its_runs.where(runs.c.key > key, runs.c.background == background, _started)
        found += db.execute(later.order_by(runs.c.key).limit(1))
    first = min(found, key=lambda run: (run.ended_at is None, run.ended_at or 0), default=None)
    return StartedRun(first.key, first.background) if first else None
