"""People whom an admin has suspended, and people who have lost a key."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
REVOCATIONS = "SELECT tenant, details FROM audit_log WHERE action = 'key.revoke'"
# Retention may have pruned the audit log, and a revoked person's schedule must not wake up.
KEYLESS_SCHEDULERS = """
SELECT DISTINCT tenant, owner FROM automations
WHERE made_in IS NULL AND owner != 'local'
  AND (tenant, owner) NOT IN (SELECT tenant, owner FROM api_keys)
"""


def upgrade() -> None:
    op.create_table(
        "suspensions",
        sa.Column("key", KEY, nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("suspended_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("suspensions_by_owner", "suspensions", ["owner", "tenant"], unique=True)
    op.create_index("api_keys_by_owner", "api_keys", ["owner", "tenant"])
    revocations = op.create_table(
        "revocations",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "tenant", "admin"),
    )
    db = op.get_bind()
    lost = {(owner, tenant, False) for tenant, owner in db.execute(sa.text(KEYLESS_SCHEDULERS))}
    for tenant, text in db.execute(sa.text(REVOCATIONS)):
        details = json.loads(text)
        lost.add((details["user"], tenant, details["admin"]))
    op.bulk_insert(revocations, [{"owner": o, "tenant": t, "admin": a} for o, t, a in lost])
