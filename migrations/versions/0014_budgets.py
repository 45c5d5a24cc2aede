"""Warnings given about budgets, and the tool calls that delegates count together."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "budget_alerts",
        sa.Column("tenant", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("limit_usd", sa.Double(), primary_key=True),
        sa.Column("percent", sa.Integer(), primary_key=True),
        sa.Column("starts_at", sa.BigInteger(), primary_key=True),
    )
    op.create_table(
        "counted_calls",
        sa.Column("run_key", KEY, sa.ForeignKey("runs.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("call", sa.Text(), primary_key=True),
    )
