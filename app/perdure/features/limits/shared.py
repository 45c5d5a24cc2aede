"""A limit that binds a run together with its delegates, and with the runs that follow its waits."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import ConfigError, RunFailed
from perdure.run import caps
from perdure.run.caps import Cap, Taken
from perdure.run.inheritance import SharedLimit
from perdure.store.ledger import with_delegates
from perdure.store.runs import with_continuations
from perdure.store.tables import advisory_lock, ledger, metadata, part_of, required, runs

# The tool calls that count against a run's limit, its delegates' included.
counted_calls = sa.Table(
    "counted_calls",
    metadata,
    part_of("runs", "run_key", primary_key=True),
    required("call", sa.Text, primary_key=True),
)


class Reached(RunFailed):
    def __init__(self, limit: str, most: float, message: str = "") -> None:
        usual = f"The run reached its limit on {limit.replace('_', '-')} ({most:.10g})."
        super().__init__(message or usual, code=f"{limit}_limit")
        self.limit = limit


def thread_is_spent(most: float) -> Reached:
    message = f"The thread reached the project's limit on its cost ({most:.10g}). Start another."
    return Reached("cost_usd", most, message)


def spent_by_others_on_thread(db: sa.Connection, thread_key: int, run_key: int) -> float:
    own = runs.c.key.in_(with_continuations(run_key))
    others = sa.select(runs.c.key).where(runs.c.thread_key == thread_key, ~own)
    below = sa.select(with_delegates(others).c.key)
    return caps.taken(db, "cost_usd", ledger.c.run_key.in_(below)).spent


@dataclass(frozen=True, kw_only=True)
class SharedCap(Cap):
    run_key: int

    def taken(self, db: sa.Connection) -> Taken:
        below = sa.select(with_delegates(with_continuations(self.run_key)).c.key)
        return caps.taken(db, self.measure, ledger.c.run_key.in_(below))

    def refusal(self) -> Reached:
        return Reached(self.measure, self.most)

    def without_price(self, model: str) -> ConfigError:
        return caps.unknown_price("limits.cost-usd", model)


def caps_of(limits: Sequence[SharedLimit]) -> list[SharedCap]:
    return [
        SharedCap(
            name=f"{name} of {each['run']}", most=each["most"], measure=name, run_key=each["run"]
        )
        for each in limits
        if (name := each["name"]) != "tool_calls"
    ]


def first_spent(db: sa.Connection, shared: Sequence[SharedCap]) -> Reached | None:
    return next((cap.refusal() for cap in shared if caps.is_spent(cap, cap.taken(db).spent)), None)


def count_call(db: sa.Connection, limits: Sequence[SharedLimit], call: str) -> Reached | None:
    """Count it against all of these limits or none. Counting it again changes nothing."""
    advisory_lock(db, f"tool_calls of {limits[0]['run']}")  # The highest, which all below share.
    rows = []
    for limit in limits:
        counts = sa.select(sa.func.count(), sa.func.count().filter(counted_calls.c.call == call))
        made, known = db.execute(counts.where(counted_calls.c.run_key == limit["run"])).one()
        if not known:
            if made >= limit["most"]:
                return Reached("tool_calls", limit["most"])
            rows.append({"run_key": limit["run"], "call": call})
    if rows:
        db.execute(counted_calls.insert(), rows)
    return None
