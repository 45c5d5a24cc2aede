"""Threads' metadata, and the index by which threads and runs are filtered on theirs."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("threads", sa.Column("metadata", sa.Text()))
    for kind in ("run", "thread"):
        target = sa.ForeignKey(f"{kind}s.key", ondelete="CASCADE")
        op.create_table(
            f"{kind}_labels",
            sa.Column("label", sa.Text(), primary_key=True),
            sa.Column("of_key", KEY, target, primary_key=True),
        )
        op.create_index(f"{kind}_labels_by_key", f"{kind}_labels", ["of_key"])
