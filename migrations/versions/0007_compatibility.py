"""Which releases can share this database, each session's last commit, and indexes for lists."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "compatibility",
        sa.Column("revision", sa.Text(), primary_key=True),
        sa.Column("oldest_neighbour", sa.Text(), nullable=False),
    )
    op.create_table(
        "last_commits",
        sa.Column("session", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("written_at", sa.BigInteger(), nullable=False),
    )
    op.drop_index("runs_failed", "runs")
    op.create_index("runs_by_status", "runs", ["tenant", "status", "key"])
    op.create_index("runs_by_agent", "runs", ["tenant", "agent", "key"])
    op.create_index("threads_by_agent", "threads", ["tenant", "agent", "updated_at"])
    op.create_index("audit_log_by_actor", "audit_log", ["tenant", "actor", "key"])
    op.create_index("audit_log_by_action", "audit_log", ["tenant", "action", "key"])
    op.create_index("audit_log_by_target", "audit_log", ["target"], postgresql_using="hash")
    only = sa.text("status = 'open'")
    op.create_index(
        "interrupts_by_requester",
        "interrupts",
        ["requester", "key"],
        postgresql_where=only,
        sqlite_where=only,
    )
