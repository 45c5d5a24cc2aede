"""Who asked, who wrote, and writes of unknown outcome."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("messages", sa.Column("author", sa.Text()))
    op.add_column("messages", sa.Column("run_id", sa.Text()))
    op.add_column("messages", sa.Column("created_at", sa.BigInteger()))
    op.add_column("interrupts", sa.Column("requester", sa.Text()))
    op.add_column("interrupts", sa.Column("signature", sa.Text()))
    op.add_column("runs", sa.Column("thread_owner", sa.Text()))
    op.add_column("runs", sa.Column("yielding", sa.Boolean()))
    op.create_index("runs_by_thread_owner", "runs", ["tenant", "thread_owner", "key"])
    op.create_index("runs_by_tenant", "runs", ["tenant", "key"])
    only = sa.text("root IS NOT NULL")
    op.create_index(
        "threads_by_root", "threads", ["root"], postgresql_where=only, sqlite_where=only
    )
