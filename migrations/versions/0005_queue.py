"""What the queue needs for fairness and for rolling deploys."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ACTIVE = "status IN ('queued', 'running')"
QUEUED = "status = 'queued'"
UNQUEUED = "executor IS NULL AND NOT enqueued AND NOT blocked AND awaits IS NULL"
INDEXES = {
    "runs_active": (["thread_key", "inbox"], ACTIVE),
    "runs_by_parent": (["parent"], "parent IS NOT NULL"),
    "runs_queued": (["tenant", "key"], QUEUED),
    "runs_queued_by_owner": (["tenant", "owner", "key"], QUEUED),
    "runs_in_line": (["thread_key", "background", "key"], QUEUED),
    "runs_blocked": (["thread_key"], f"{QUEUED} AND blocked"),
    "runs_reserved": (["executor", "blocked"], f"{QUEUED} AND executor IS NOT NULL"),
    "runs_unqueued": (["tenant", "key"], f"{QUEUED} AND {UNQUEUED}"),
    "runs_by_priority": (["priority"], f"{QUEUED} AND priority IS NOT NULL"),
    "runs_by_tenant_priority": (["tenant", "priority"], f"{QUEUED} AND priority IS NOT NULL"),
    "runs_with_a_place": (["tenant"], "status = 'running' AND background AND awaits IS NULL"),
    "runs_awaiting": (["awaits", "key"], f"{ACTIVE} AND awaits IS NOT NULL"),
}


def upgrade() -> None:
    op.add_column("runs", sa.Column("priority", sa.Integer()))
    op.add_column("runs", sa.Column("awaits", sa.Text()))
    op.add_column(
        "runs", sa.Column("blocked", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    # Entries in the queue have no priority, and may be in a schema that another project shares.
    # A new epoch voids them, and the first sweep makes new ones.
    op.execute(
        f"UPDATE runs SET enqueued = false, epoch = epoch + 1 WHERE {ACTIVE} AND executor IS NULL"
    )
    op.drop_index("runs_active", "runs")
    for name, (columns, where) in INDEXES.items():
        only = sa.text(where)
        op.create_index(name, "runs", columns, postgresql_where=only, sqlite_where=only)
    op.create_table(
        "head_starts",
        sa.Column("tenant", sa.Text(), primary_key=True),
        sa.Column("priority", sa.Integer(), nullable=False),
    )
    op.create_table(
        "replica_agents",
        sa.Column("agent", sa.Text(), primary_key=True),
        sa.Column("replica", sa.Text(), primary_key=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("joined_at", sa.BigInteger(), nullable=False),
        sa.Column("left_at", sa.BigInteger()),
    )
