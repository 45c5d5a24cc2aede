"""When an automation was last changed, so that its earlier failures no longer count against it."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("automations", sa.Column("changed_after", sa.Integer()))
