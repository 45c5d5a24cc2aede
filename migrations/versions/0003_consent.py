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
