"""Ratings of answers."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "feedback",
        sa.Column("key", KEY, primary_key=True),
        sa.Column(
            "thread_key", KEY, sa.ForeignKey("threads.key", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("version", sa.Text()),
        sa.Column("score", sa.Integer(), nullable=False),
        sa.Column("comment", sa.Text()),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "feedback_by_message", "feedback", ["thread_key", "message_id", "owner"], unique=True
    )
    op.create_index("feedback_by_owner", "feedback", ["tenant", "owner", "key"])
    op.create_index("feedback_by_agent", "feedback", ["tenant", "agent", "key"])
    op.create_index("feedback_by_tenant", "feedback", ["tenant", "key"])
