"""Which questions are known to have expired, so that the host is told of each once."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column(
        "interrupts", sa.Column("expired", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    past = "UPDATE interrupts SET expired = true WHERE status = 'open' AND expires_at <= :now"
    op.execute(
        sa.text(past).bindparams(sa.bindparam("now", int(time.time() * 1000), sa.BigInteger))
    )
    only = sa.text("status = 'open' AND NOT expired")
    op.create_index(
        "interrupts_expiring",
        "interrupts",
        ["expires_at"],
        postgresql_where=only,
        sqlite_where=only,
    )
