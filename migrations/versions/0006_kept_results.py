"""Which lessons were promoted, and which memories have been searched for secrets."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    promoted = sa.Column("promoted", sa.Boolean(), nullable=False, server_default=sa.false())
    masked_through = sa.Column(
        "masked_through", sa.BigInteger(), nullable=False, server_default="0"
    )
    op.add_column("memories", promoted)
    op.add_column("memories", masked_through)
    # Nothing recorded a promotion, so any lesson that the instructions hold counts as their source.
    op.execute("UPDATE memories SET promoted = true WHERE kind = 'lesson'")
