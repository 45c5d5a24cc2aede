"""Webhook deliveries that have yet to succeed."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TABLE = "webhook_deliveries"


def upgrade() -> None:
    op.create_table(
        TABLE,
        sa.Column("key", KEY, primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("endpoint", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("tried_until", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("webhook_deliveries_by_tenant", TABLE, ["tenant", "key"])
    pending = sa.text("due_at IS NOT NULL")
    op.create_index(
        "webhook_deliveries_due",
        TABLE,
        ["endpoint", "due_at"],
        postgresql_where=pending,
        sqlite_where=pending,
    )
