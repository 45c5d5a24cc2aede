"""The versions that Markdown agents have had, and threads that are pinned to one."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("threads", sa.Column("pinned_file", sa.Text()))
    op.create_table(
        "file_versions",
        sa.Column("agent", sa.Text(), primary_key=True),
        sa.Column("version", sa.Text(), primary_key=True),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
    )
