"""Memories are ranked outside the database, so their full-text index goes."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for trigger in ("memory_added", "memory_changed", "memory_deleted"):
            op.execute(f"DROP TRIGGER {trigger}")
        op.execute("DROP TABLE memory_terms")
    op.execute("ALTER TABLE memories DROP COLUMN terms")  # On Postgres its index goes with it.
