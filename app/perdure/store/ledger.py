"""The ledger: a row for each model call, written as it begins and again as it ends."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from perdure.core.identity import User
from perdure.core.usage import Usage
from perdure.core.values import Json
from perdure.store import fetch
from perdure.store.tables import RUNNING, among, ledger, runs

Purpose = Literal["step", "summary", "embedding", "judge"]
CallStatus = Literal["running", "completed", "failed", "stopped", "lost"]

CARRIED = "carried"  # The id of a row that stands for all that a run used before the ledger.
FIGURES = [field.name for field in fields(Usage) if field.name in ledger.c]
# As a call ends. Its owner may have been erased since it began.
REWRITTEN = [c for c in ledger.c if not (c.primary_key or c is ledger.c.owner)]
running = sa.text(f"ledger.{RUNNING}")
ended = ledger.c.status != "running"


@dataclass(frozen=True, slots=True)
class ModelCall:
    """While it runs, its figures are an estimate of its input."""

    run_key: int
    id: str
    tenant: str
    owner: str
    agent: str
    model: str
    purpose: Purpose
    status: CallStatus
    estimated: bool
    input_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cached_input_tokens: int
    cache_write_input_tokens: int
    cost_usd: float | None
    reserved_usd: float | None
    reserved_tokens: int | None
    output_price: float | None
    after_event: int | None
    executor: str | None
    created_at: int
    ended_at: int | None

    @property
    def usage(self) -> Usage:
        return Usage(**{name: getattr(self, name) for name in FIGURES})

    def json(self) -> Json:
        about = {"purpose": self.purpose, "model": self.model, "status": self.status}
        return about | {"estimated": self.estimated, "usage": self.usage.json()}

    def row(self) -> Json:
        return {name: getattr(self, name) for name in self.__slots__}


def figures(usage: Usage) -> Json:
    return {name: getattr(usage, name) for name in FIGURES}


@cache
def _upsert(dialect: str) -> Any:
    query: Any = (sqlite if dialect == "sqlite" else postgresql).insert(ledger)
    values = {c.name: query.excluded[c.name] for c in REWRITTEN}
    return query.on_conflict_do_update(index_elements=list(ledger.primary_key), set_=values)


def write(db: sa.Connection, calls: Sequence[ModelCall]) -> None:
    if calls:
        db.execute(_upsert(db.dialect.name), [call.row() for call in calls])


def lose(db: sa.Connection, executors: Collection[str]) -> None:
    """These replicas will not end their calls. That frees what the calls had reserved."""
    key = sa.tuple_(ledger.c.run_key, ledger.c.id)
    theirs = sa.select(*key.clauses).where(running, ledger.c.executor.in_(executors))
    unlocked = theirs.with_for_update(skip_locked=True).correlate(None)
    db.execute(ledger.update().where(key.in_(unlocked)).values(status="lost"))


def visible(user: User) -> sa.ColumnElement[bool]:
    in_tenant = ledger.c.tenant == user.tenant
    return in_tenant if user.admin else in_tenant & (ledger.c.owner == user.id)


def sums() -> list[sa.Label[Any]]:
    """The columns of a `Usage`."""
    tokens = (
        sa.cast(sa.func.coalesce(sa.func.sum(ledger.c[name]), 0), sa.BigInteger).label(name)
        for name in FIGURES
        if name != "cost_usd"
    )
    return [*tokens, sa.func.sum(ledger.c.cost_usd).label("cost_usd")]


def with_delegates(run_keys: Collection[int] | sa.Select[int]) -> sa.CTE:
    """The `key` of these runs and of all below them, each with the one of these at its `top`."""
    own = sa.select(runs.c.key, runs.c.key.label("top")).where(runs.c.key.in_(run_keys))
    found = own.cte(recursive=True)
    below = sa.select(runs.c.key, found.c.top).where(runs.c.parent == found.c.key)
    return found.union_all(below)


def usage_of(db: sa.Connection, run_keys: Collection[int]) -> defaultdict[int, Usage]:
    """What each run and its delegates have used in calls that have ended."""
    tree = with_delegates(run_keys)
    query = sa.select(tree.c.top, *sums()).where(ledger.c.run_key == tree.c.key, ended)
    found = db.execute(query.group_by(tree.c.top))
    return defaultdict(Usage, {row.top: Usage.load(row._asdict()) for row in found})


def steps_of(db: sa.Connection, run_keys: Collection[int]) -> int:
    """How many answers these runs have had from their models."""
    steps = ledger.c.purpose == "step", ledger.c.status == "completed"
    query = sa.select(sa.func.count()).where(among(db, ledger.c.run_key, run_keys), *steps)
    return db.execute(query).scalar_one()


def calls_of(db: sa.Connection, run_key: int) -> list[ModelCall]:
    """Without those of its delegates."""
    query = ledger.select().where(ledger.c.run_key == run_key)
    return fetch.every(db, ModelCall, query.order_by(ledger.c.created_at, ledger.c.after_event))
