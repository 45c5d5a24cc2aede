"""Whether each admin still signs in as one."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("tenant", sa.Text(), primary_key=True),
        sa.Column("admin", sa.Boolean(), nullable=False),
    )
    # So that the next request of one who has since been demoted ends their loans.
    op.execute("INSERT INTO sign_ins SELECT DISTINCT owner, tenant, admin FROM secrets WHERE admin")
