"""Bounds on what several calls spend together, and how a call reserves its share of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ConfigError, PerdureError
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.run.submission import Submission
from perdure.store import ledger
from perdure.store.ledger import ModelCall
from perdure.store.tables import advisory_lock, clock
from perdure.store.tables import ledger as calls

Measure = Literal["cost_usd", "output_tokens"]
DECIMALS = 9  # So that ten calls of $0.10 spend a dollar.
LAG_MS = (
    30_000  # A reservation is never older than this by the database's clock, whatever ours says.
)
RESERVED = {"cost_usd": calls.c.reserved_usd, "output_tokens": calls.c.reserved_tokens}


@dataclass(frozen=True, slots=True)
class Taken:
    spent: float
    reserved: float  # By calls that are running.


@dataclass(frozen=True, kw_only=True)
class Cap(ABC):
    name: str  # Of its lock, and of the line in which calls wait for room.
    most: float
    measure: Measure = "cost_usd"

    @abstractmethod
    def taken(self, db: sa.Connection) -> Taken: ...

    @abstractmethod
    def refusal(self) -> PerdureError:
        """For a call that finds it spent."""

    @abstractmethod
    def without_price(self, model: str) -> ConfigError: ...

    def note(self, db: sa.Connection, spent: float | None = None) -> None:  # noqa: B027
        """Called under its lock, when what is spent may have grown."""


class Budgets:
    """The caps on all that a person spends. A feature replaces this with one that has some."""

    async def of(self, user: User) -> Sequence[Cap]:
        return ()

    async def admit(self, submission: Submission, agent: AgentDefinition) -> None:
        """Raises if a new run could make no call."""


def taken(db: sa.Connection, measure: Measure, *which: sa.ColumnElement[bool]) -> Taken:
    spent = sa.func.sum(calls.c[measure]).filter(ledger.ended)
    reserved = sa.func.sum(RESERVED[measure]).filter(~ledger.ended)
    found = db.execute(sa.select(spent, reserved).where(*which)).one()
    return Taken(*(float(amount or 0) for amount in found))


def unknown_price(cap: str, model: str) -> ConfigError:
    return ConfigError(
        f"{cap} cannot be kept: the price of {model} is not known. "
        "Give its prices under [models] in perdure.toml.",
        code="price_unknown",
    )


def is_spent(cap: Cap, amount: float) -> bool:
    return round(cap.most - amount, DECIMALS) <= 0


def reserve(
    db: sa.Connection, call: ModelCall, caps: Sequence[Cap]
) -> ModelCall | Cap | PerdureError:
    """Returns the call as it was entered, the cap for which it must wait, or its refusal.

    A call starts only if the running ones cannot use up the money, so only the last passes a cap.
    Output is never passed, since a request can be told how much it may write.
    """
    _lock(db, caps)
    found = [(cap, cap.taken(db)) for cap in caps]
    for cap, used in found:
        cap.note(db, used.spent)
    for cap, used in found:
        if is_spent(cap, used.spent):
            return cap.refusal()
    tokens = call.reserved_tokens or 0
    for cap, used in found:
        if cap.measure == "output_tokens":
            tokens = min(tokens, int(cap.most - used.spent))
    for cap, used in found:
        needed = max(tokens - 1, 0) if cap.measure == "output_tokens" else 0
        if is_spent(cap, used.spent + used.reserved + needed):
            return cap
    began = max(now_ms(), database_time(db) - LAG_MS)
    call = replace(call, reserved_tokens=tokens, created_at=began)
    ledger.write(db, [call])
    return call


def settle(db: sa.Connection, call: ModelCall, caps: Sequence[Cap]) -> None:
    _lock(db, caps)
    ledger.write(db, [call])
    for cap in caps:
        cap.note(db)


def database_time(db: sa.Connection) -> int:
    return int(db.execute(sa.select(clock(db))).scalar_one())


def _lock(db: sa.Connection, caps: Sequence[Cap]) -> None:
    for name in sorted({cap.name for cap in caps}):
        advisory_lock(db, name)
