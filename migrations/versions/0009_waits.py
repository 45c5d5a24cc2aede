"""Durable calls' actions, waits and signals, and roles."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    only = sa.text(where)
    op.create_index(name, table, columns, postgresql_where=only, sqlite_where=only)


def _thread(primary_key: bool) -> sa.Column[int]:
    target = sa.ForeignKey("threads.key", ondelete="CASCADE")
    return sa.Column("thread_key", KEY, target, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    for table in ("runs", "api_keys", "revocations", "sign_ins"):
        op.add_column(table, sa.Column("roles", sa.Text()))
    op.add_column("runs", sa.Column("continues", KEY))
    _partial_index("runs_by_continued", "runs", ["continues"], "continues IS NOT NULL")

    for name in ("wait", "tenant", "approvers"):
        op.add_column("interrupts", sa.Column(name, sa.Text()))
    op.execute("UPDATE interrupts SET tenant = (SELECT tenant FROM threads WHERE key = thread_key)")
    _partial_index("interrupts_by_tenant", "interrupts", ["tenant", "key"], "status = 'open'")
    op.drop_index("interrupts_open", "interrupts")
    _partial_index("interrupts_by_wait", "interrupts", ["wait"], "wait IS NOT NULL")
    _partial_index(
        "interrupts_by_approvers",
        "interrupts",
        ["tenant", "approvers", "key"],
        "status = 'open' AND approvers IS NOT NULL",
    )

    op.create_table(
        "actions",
        _thread(primary_key=True),
        sa.Column("call", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("effect", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("result", sa.Text()),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
    )
    _partial_index(
        "actions_awaiting_signal", "actions", ["name"], "kind = 'signal' AND status = 'waiting'"
    )

    op.create_table(
        "waits",
        sa.Column("key", KEY, primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        _thread(primary_key=False),
        sa.Column("top", KEY, nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("run_key", KEY, nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("call_id", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("arguments", sa.Text(), nullable=False),
        sa.Column("fingerprints", sa.Text(), nullable=False),
        sa.Column("intent", sa.Text()),
        sa.Column("awaits", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("news", sa.Text()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("waits_by_thread", "waits", ["thread_key"])
    op.create_index("waits_by_top", "waits", ["top"])
    op.create_index("waits_by_run", "waits", ["run_key"])
    op.create_index("waits_by_tenant", "waits", ["tenant", "key"])
    _partial_index("waits_due", "waits", ["due_at"], "due_at IS NOT NULL")

    op.create_table(
        "signals",
        sa.Column("tenant", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
    )
    op.create_index("signals_by_expiry", "signals", ["expires_at"])
