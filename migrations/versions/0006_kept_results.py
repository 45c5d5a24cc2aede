"""Which lessons were promoted, and which memories have been searched for secrets."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "memories", sa.Column("promoted", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column(
        "memories", sa.Column("masked_through", sa.BigInteger(), nullable=False, server_default="0")
    )
    # Nothing recorded a promotion, so any lesson that the instructions hold counts as their source.
    op.execute("UPDATE memories SET promoted = true WHERE kind = 'lesson'")
