"""The ledger of model calls, with a row for what each earlier run had used."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PAGE = 500
# Each figure's column, which is its name in a checkpoint too, and its name in a run's outcome.
TOKENS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "reasoning_tokens": "reasoningTokens",
    "cached_input_tokens": "cachedInputTokens",
    "cache_write_input_tokens": "cacheWriteInputTokens",
}
FIGURES = TOKENS | {"cost_usd": "costUsd"}
RUNS = sa.text(
    "SELECT key, tenant, owner, agent, outcome, body, created_at, ended_at FROM runs "
    "LEFT JOIN checkpoints ON run_key = key WHERE key > :after ORDER BY key LIMIT :page"
)
DELEGATES = sa.text(
    "SELECT parent, outcome FROM runs "
    "WHERE parent > :after AND parent <= :last AND outcome IS NOT NULL"
)


def upgrade() -> None:
    names = ("tenant", "owner", "agent", "model", "purpose", "status")
    ledger = op.create_table(
        "ledger",
        sa.Column("run_key", KEY, primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in names),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in TOKENS),
        sa.Column("cost_usd", sa.Double()),
        sa.Column("reserved_usd", sa.Double()),
        sa.Column("reserved_tokens", sa.BigInteger()),
        sa.Column("output_price", sa.Double()),
        sa.Column("after_event", sa.Integer()),
        sa.Column("executor", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger()),
    )
    _carry(op.get_bind(), ledger)
    op.create_index("ledger_by_tenant", "ledger", ["tenant", "created_at"])
    op.create_index("ledger_by_owner", "ledger", ["tenant", "owner", "created_at"])
    running = sa.text("status = 'running'")
    op.create_index(
        "ledger_running", "ledger", ["executor"], postgresql_where=running, sqlite_where=running
    )
    op.drop_column("runs", "cost_usd")


def _carry(db: sa.Connection, ledger: sa.Table) -> None:
    after = 0
    while page := db.execute(RUNS, {"after": after, "page": PAGE}).all():
        below = defaultdict(list)
        for parent, outcome in db.execute(DELEGATES, {"after": after, "last": page[-1].key}):
            below[parent].append(_of_outcome(json.loads(outcome)))
        if rows := [row for run in page if (row := _row(run, below[run.key]))]:
            db.execute(ledger.insert(), rows)
        after = page[-1].key


def _of_outcome(outcome: dict[str, Any]) -> dict[str, Any]:
    return {column: outcome.get("usage", {}).get(name) for column, name in FIGURES.items()}


def _row(run: sa.Row[Any], delegates: list[dict[str, Any]]) -> dict[str, Any] | None:
    """A run's usage included its delegates', which have rows of their own."""
    stored = json.loads(run.outcome or run.body or "{}")
    by_model = stored.get("usageByModel" if run.outcome else "usage", {})
    parts = [_of_outcome(stored)] if run.outcome else list(by_model.values())

    def own(name: str) -> Any:
        whole, theirs = (sum(each.get(name) or 0 for each in of) for of in (parts, delegates))
        return max(whole - theirs, 0)

    if not (own("input_tokens") or own("output_tokens")):
        return None
    priced = any(each.get("cost_usd") is not None for each in parts)
    return {
        "run_key": run.key,
        "id": "carried",
        "tenant": run.tenant,
        "owner": run.owner,
        "agent": run.agent,
        "model": stored.get("metadata", {}).get("model") or next(iter(by_model), "unknown"),
        "purpose": "step",
        "status": "completed",
        "estimated": False,
        **{name: own(name) for name in TOKENS},
        "cost_usd": own("cost_usd") if priced else None,
        "created_at": run.created_at,
        "ended_at": run.ended_at,
    }
