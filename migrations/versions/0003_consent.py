"""Who asked, who wrote, and writes of unknown outcome."""

import hashlib
import json
import uuid
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
FILLS = [
    "UPDATE runs SET thread_owner = threads.owner FROM threads WHERE threads.key = thread_key",
    "UPDATE interrupts SET requester = runs.owner FROM runs WHERE runs.key = turn",
    """UPDATE messages SET run_id = runs.id, created_at = runs.created_at,
        author = CASE WHEN digest = '' THEN runs.agent ELSE runs.owner END
    FROM runs WHERE runs.key = run_key""",
    # A fork's copies do not say which run wrote them.
    """UPDATE messages SET created_at = threads.created_at,
        author = CASE WHEN digest = '' THEN threads.agent END
    FROM threads WHERE threads.key = thread_key AND run_key IS NULL""",
]
UNFINISHED = """
SELECT key, owner, options, status FROM runs
WHERE status IN ('queued', 'running')
    OR key IN (SELECT run_key FROM interrupts WHERE status = 'open')
"""
UNKNOWN_RESULTS = """
SELECT thread_key, seq, turn, body, run_id, messages.created_at AS since,
    coalesce(root, thread_key) AS top, coalesce(
        (SELECT owner FROM runs WHERE runs.key = turn), threads.owner) AS requester
FROM messages JOIN threads ON threads.key = thread_key
WHERE body LIKE '%Its outcome is unknown: it may or may not have taken effect.%'
"""
EARLIER = """
SELECT body FROM messages WHERE thread_key = :thread_key AND turn = :turn AND seq < :seq
ORDER BY seq DESC
"""


def upgrade() -> None:
    add_columns()
    calls = create_earlier_calls()
    for statement in FILLS:
        op.execute(statement)
    return_runs_to_requesters(op.get_bind())
    keep_unknown_outcomes(op.get_bind(), calls)


def add_columns() -> None:
    op.add_column("messages", sa.Column("author", sa.Text()))
    op.add_column("messages", sa.Column("run_id", sa.Text()))
    op.add_column("messages", sa.Column("created_at", sa.BigInteger()))
    op.add_column("interrupts", sa.Column("requester", sa.Text()))
    op.add_column("interrupts", sa.Column("signature", sa.Text()))
    op.add_column("runs", sa.Column("thread_owner", sa.Text()))
    op.add_column("runs", sa.Column("yielding", sa.Boolean()))
    op.create_index("runs_by_thread_owner", "runs", ["tenant", "thread_owner", "key"])
    op.create_index("runs_by_tenant", "runs", ["tenant", "key"])
    only = sa.text("root IS NOT NULL")
    op.create_index(
        "threads_by_root", "threads", ["root"], postgresql_where=only, sqlite_where=only
    )


def create_earlier_calls() -> sa.Table:
    table = op.create_table(
        "earlier_calls",
        sa.Column("key", KEY, primary_key=True),
        sa.Column(
            "thread_key", KEY, sa.ForeignKey("threads.key", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("effect", sa.Text(), nullable=False),
        sa.Column("fingerprints", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("repeated", sa.Boolean(), nullable=False),
        sa.Column("copied", sa.Boolean(), nullable=False),
        sa.Column("arguments", sa.Text()),
        sa.Column("requester", sa.Text()),
        sa.Column("run_id", sa.Text()),
        sa.Column("settled_by", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
    )
    op.create_index("earlier_calls_by_thread", "earlier_calls", ["thread_key", "id"], unique=True)
    op.create_index("earlier_calls_by_id", "earlier_calls", ["id"])
    only = sa.text("status = 'unknown' AND effect = 'write'")
    op.create_index(
        "earlier_calls_unsettled",
        "earlier_calls",
        ["key"],
        postgresql_where=only,
        sqlite_where=only,
    )
    return table


def return_runs_to_requesters(db: sa.Connection) -> None:
    """A run that an answer began was the answerer's, and named the requester in `begun_by`."""
    for run in db.execute(sa.text(UNFINISHED)).all():
        if (person := json.loads(run.options).get("begun_by", run.owner)) != run.owner:
            values = {"person": person, "key": run.key}
            change = "UPDATE interrupts SET requester = :person WHERE run_key = :key"
            db.execute(sa.text(change), values)
            if run.status in ("queued", "running"):
                change = "UPDATE runs SET owner = :person, admin = false WHERE key = :key"
                db.execute(sa.text(change), values)


def keep_unknown_outcomes(db: sa.Connection, calls: sa.Table) -> None:
    for row in db.execute(sa.text(UNKNOWN_RESULTS)).all():
        result, where = json.loads(row.body), dict(row._mapping)
        if not result.get("failed") or not (call := find_call(db, where, result)):
            continue
        change = "UPDATE messages SET body = :body WHERE thread_key = :thread_key AND seq = :seq"
        db.execute(sa.text(change), where | {"body": json.dumps(result | {"unknown": True})})
        _, tool, text = call
        if tool == "spawn_agent" or tool.startswith("agent_"):  # Its own thread has the doubt.
            continue
        arguments = None
        with suppress(ValueError):
            arguments = json.loads(text, parse_float=whole_if_possible)
        plain = json.dumps(arguments, sort_keys=True)
        values = {
            "thread_key": row.top,
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, result["id"])),
            "tool": tool,
            "effect": "write",
            "fingerprints": json.dumps(
                [hashlib.blake2b(plain.encode(), digest_size=8).hexdigest()]
            ),
            "status": "unknown",
            "repeated": False,
            "copied": row.run_id is None,
            "arguments": plain,
            "requester": row.requester,
            "run_id": row.run_id,
            "created_at": row.since,
        }
        db.execute(calls.insert(), values)
        carry = db.scalar(sa.text("SELECT carry FROM threads WHERE key = :top"), where)
        watched = json.dumps(json.loads(carry or "{}") | {"watch_for_repeats": True})
        change = "UPDATE threads SET carry = :carry WHERE key = :top"
        db.execute(sa.text(change), where | {"carry": watched})


def find_call(db: sa.Connection, where: dict[str, Any], result: dict[str, Any]) -> list[str] | None:
    bodies = map(json.loads, db.scalars(sa.text(EARLIER), where).all())
    made = (call for body in bodies for call in body.get("tool_calls", ()))
    return next((call for call in made if call[0] == result.get("tool_call_id")), None)


def whole_if_possible(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number
