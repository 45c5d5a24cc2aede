"""Which releases can share this database, and each session's last commit."""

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
