"""People's sign-ins to MCP servers, and calls that a server holds open for an answer."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "sealed_values",
        sa.Column("key", KEY, primary_key=True),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("tenant", "owner", "agent", "name", "key_id", "sealed")
        ),
        sa.Column("expires_at", sa.BigInteger()),
        sqlite_autoincrement=True,
    )
    place = ["tenant", "owner", "name", "agent"]
    op.create_index("sealed_values_by_name", "sealed_values", place, unique=True)

    thread = sa.ForeignKey("threads.key", ondelete="CASCADE")
    op.create_table(
        "held_calls",
        sa.Column("thread_key", KEY, thread, primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("replies", sa.Text()),
        sa.Column("news", sa.Text(), nullable=False),
    )
