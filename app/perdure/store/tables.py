"""The tables of the log. A feature's own tables stand beside its queries."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from perdure.core.values import digest, dumps, well_formed

metadata = sa.MetaData()

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")  # Only INTEGER counts up in SQLite.
Millis = sa.BigInteger  # Since 1970, UTC.


class SafeText(sa.TypeDecorator[str]):
    """Any text. Postgres refuses NUL, so that is escaped with the noncharacter U+FFFF."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and well_formed(value).replace("\uffff", "\uffff1").replace("\0", "\uffff0")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\uffff0", "\0").replace("\uffff1", "\uffff")


class Encoded(str):
    """JSON that is already written, so that later changes to the value do not reach the row."""


class JsonText(sa.TypeDecorator[Any]):
    """JSON as text, since JSONB refuses NUL."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        if isinstance(value, Encoded):
            return str(value)
        return None if value is None else dumps(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else json.loads(value)


def insert(db: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT."""
    return (sqlite if db.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def among(
    db: sa.Connection, column: sa.ColumnElement[Any], values: Iterable[object]
) -> sa.ColumnElement[bool]:
    """IN, for a list that has no limit. A statement takes 32,766 parameters, and this is one."""
    if db.dialect.name != "sqlite":
        return column == sa.any_(sa.literal(list(values), postgresql.ARRAY(column.type)))
    stored: Callable[[object], object] = column.type.bind_processor(db.dialect) or (lambda v: v)
    each = sa.func.json_each(json.dumps([stored(value) for value in values])).table_valued("value")
    return column.in_(sa.select(each.c.value))


def only(table: sa.Table, which: sa.ColumnElement[bool]) -> sa.CTE:
    """These rows, found first. Given an order and a limit, a planner may walk a whole tenant."""
    return sa.select(table).where(which).cte().prefix_with("MATERIALIZED")


def unindexed(text: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """For a filter whose index would lead the planner away from a narrower one."""
    return text.concat("")


_LOCK = sa.select(
    sa.func.pg_advisory_xact_lock(sa.func.hashtext(sa.bindparam("name", "", sa.Text)))
)
_SQLITE_CLOCK = sa.literal_column("unixepoch() * 1000", sa.BigInteger)
_POSTGRES_CLOCK = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()) * 1000, sa.BigInteger)


def advisory_lock(db: sa.Connection, name: str) -> None:
    """Held until the transaction ends. SQLite has one writer as it is."""
    if db.dialect.name != "sqlite":
        db.execute(_LOCK, {"name": digest(name)})


def clock(db: sa.Connection) -> sa.ColumnElement[Any]:
    """The database's time, on which all replicas agree."""
    return _SQLITE_CLOCK if db.dialect.name == "sqlite" else _POSTGRES_CLOCK


def distinct(column: sa.ColumnElement[Any], where: str | sa.ColumnElement[bool]) -> sa.Select[Any]:
    """Steps through an index from value to value, where DISTINCT would read all of it."""
    test = sa.text(where) if isinstance(where, str) else where
    lowest = sa.select(column).where(test).order_by(column).limit(1)
    found = sa.select(lowest.scalar_subquery().label("value")).cte(recursive=True)
    following = sa.select(lowest.where(column > found.c.value).scalar_subquery())
    found = found.union_all(following.where(found.c.value.is_not(None)))
    return sa.select(found.c.value).where(found.c.value.is_not(None))


def key() -> sa.Column[int]:
    return sa.Column("key", Key, primary_key=True)


def required(name: str, kind: Any = SafeText, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def part_of(table: str, name: str, **options: Any) -> sa.Column[int]:
    """A reference to the row with which this one is deleted."""
    target = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, Key, target, **{"nullable": False, **options})


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    test = sa.text(where)
    return sa.Index(name, *columns, unique=unique, postgresql_where=test, sqlite_where=test)


threads = sa.Table(
    "threads",
    metadata,
    key(),
    required("tenant"),
    required("id"),
    required("owner"),
    required("agent"),
    required("title", default=""),
    sa.Column("metadata", JsonText),  # The host's own.
    sa.Column("pinned", sa.Integer),  # A stored agent's version, in place of its latest.
    sa.Column("pinned_file", sa.Text),  # The same for a Markdown agent.
    part_of("threads", "parent", nullable=True),  # Set on a delegate's thread.
    sa.Column("root", Key),  # Likewise: the thread at the top, whose owner and sharing it has.
    required("head", sa.Integer, default=0),  # The `seq` of the current branch's last message.
    required("size", sa.Integer, default=0),
    sa.Column("state", JsonText),  # Shared with the client.
    sa.Column("carry", JsonText, key="slots"),  # Private: what features keep from run to run.
    sa.Column("waiting", JsonText),  # Private: how to go on with the head's unanswered calls.
    required("created_at", Millis),
    required("updated_at", Millis),
    sa.Index("threads_by_id", "tenant", "id", unique=True),
    sa.Index("threads_by_owner", "tenant", "owner", "updated_at"),
    sa.Index("threads_by_tenant", "tenant", "updated_at"),
    sa.Index("threads_by_agent", "tenant", "agent", "updated_at"),
    partial_index("threads_by_parent", "parent", where="parent IS NOT NULL"),
    partial_index("threads_by_root", "root", where="root IS NOT NULL"),
    sqlite_autoincrement=True,
)

thread_grants = sa.Table(
    "thread_grants",
    metadata,
    part_of("threads", "thread_key", primary_key=True),
    required("person", primary_key=True),
    required("level", sa.Text),
    sa.Index("thread_grants_by_person", "person"),
)

messages = sa.Table(
    "messages",
    metadata,
    part_of("threads", "thread_key", primary_key=True),
    required("seq", sa.Integer, primary_key=True, autoincrement=False),
    required("parent", sa.Integer),  # A `seq`; 0 at the root.
    required("id"),
    required("digest", sa.Text),  # Of a user's text, which tells an edit from a repeat.
    required("lineage", sa.Text),  # Of every user message from the root to here.
    sa.Column("run_key", Key),
    sa.Column("turn", Key),  # Shared by a run and those that resume it.
    required("body", JsonText),
    sa.Column("private", JsonText),
    sa.Column("author", SafeText),  # A person's id, or the agent's.
    sa.Column("run_id", SafeText),  # Unlike `run_key`, it stays in a fork.
    sa.Column("created_at", Millis),
    sa.Index("messages_by_id", "thread_key", "id", "digest", unique=True),
)

# Queries repeat these as text, because a bound value would hide a partial index from the planner.
ACTIVE = "status IN ('queued', 'running')"
RUNNING = "status = 'running'"
QUEUED = "status = 'queued'"
BLOCKED = f"{QUEUED} AND blocked"
RESERVED = f"{QUEUED} AND executor IS NOT NULL"
PRIORITIZED = f"{QUEUED} AND priority IS NOT NULL"
UNQUEUED = f"{QUEUED} AND executor IS NULL AND NOT enqueued AND NOT blocked AND awaits IS NULL"
HAS_A_PLACE = f"{RUNNING} AND background AND awaits IS NULL"
AWAITING = f"{ACTIVE} AND awaits IS NOT NULL"
FOR_APPROVERS = "status = 'open' AND approvers IS NOT NULL"
EXPIRING = "status = 'open' AND NOT expired"
AWAITS_SIGNAL = "kind = 'signal' AND status = 'waiting'"

runs = sa.Table(
    "runs",
    metadata,
    key(),
    required("tenant"),
    required("id"),
    required("owner"),
    required("admin", sa.Boolean),
    sa.Column("roles", JsonText),
    part_of("threads", "thread_key"),
    sa.Column("thread_owner", SafeText),  # Copied, so that one index lists a person's runs.
    required("agent"),
    required("version"),
    sa.Column("parent", Key),  # The run that delegated to this one.
    sa.Column("continues", Key),  # The run that left the wait with which this one goes on.
    required("status", sa.Text),
    required("background", sa.Boolean),
    required("inbox", sa.Boolean),  # While queued, the live run may take its messages instead.
    sa.Column("executor", sa.Text),  # The replica that runs it, or will.
    required("epoch", sa.Integer, default=0),
    required("enqueued", sa.Boolean, default=False),
    sa.Column("priority", sa.Integer),  # In the queue, where the lowest starts first.
    required("blocked", sa.Boolean, server_default=sa.false()),  # Not the first on its thread.
    sa.Column("awaits", SafeText),  # An agent that it needs, and that no replica has.
    required("crashes", sa.Integer, default=0),
    required("cancelling", sa.Boolean, default=False),
    sa.Column("yielding", sa.Boolean),  # Cancelled for a new message: its writes may end first.
    required("tailored", sa.Boolean, default=False, key="has_preferences"),
    required("options", JsonText),
    sa.Column("input", JsonText),  # Until it starts.
    sa.Column("start_head", sa.Integer),  # The thread's head once the input had joined it.
    sa.Column("outcome", JsonText),
    required("created_at", Millis),
    sa.Column("ended_at", Millis),
    sa.Index("runs_by_id", "tenant", "id", unique=True),
    sa.Index("runs_by_owner", "tenant", "owner", "key"),
    sa.Index("runs_by_thread_owner", "tenant", "thread_owner", "key"),
    sa.Index("runs_by_tenant", "tenant", "key"),
    sa.Index("runs_by_thread", "thread_key", "key"),
    sa.Index("runs_by_status", "tenant", "status", "key"),
    sa.Index("runs_by_agent", "tenant", "agent", "key"),
    partial_index("runs_by_parent", "parent", where="parent IS NOT NULL"),
    partial_index("runs_by_continued", "continues", where="continues IS NOT NULL"),
    partial_index("runs_active", "thread_key", "inbox", where=ACTIVE),
    partial_index("runs_one_per_thread", "thread_key", where=RUNNING, unique=True),
    partial_index("runs_queued", "tenant", "key", where=QUEUED),
    partial_index("runs_queued_by_owner", "tenant", "owner", "key", where=QUEUED),
    partial_index("runs_in_line", "thread_key", "background", "key", where=QUEUED),
    partial_index("runs_blocked", "thread_key", where=BLOCKED),
    partial_index("runs_reserved", "executor", "blocked", where=RESERVED),
    partial_index("runs_unqueued", "tenant", "key", where=UNQUEUED),
    partial_index("runs_by_priority", "priority", where=PRIORITIZED),
    partial_index("runs_by_tenant_priority", "tenant", "priority", where=PRIORITIZED),
    partial_index("runs_with_a_place", "tenant", where=HAS_A_PLACE),
    partial_index("runs_awaiting", "awaits", "key", where=AWAITING),
    sqlite_autoincrement=True,
)

# No foreign key: its check would double the cost of the most frequent write.
run_events = sa.Table(
    "run_events",
    metadata,
    required("run_key", Key, primary_key=True),
    required("seq", sa.Integer, primary_key=True),
    required("type", sa.Text),
    required("body", sa.Text),
)

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    part_of("runs", "run_key", primary_key=True),
    required("body", sa.Text),
)

prompts = sa.Table(
    "prompts",
    metadata,
    part_of("threads", "thread_key", primary_key=True),
    required("digest", sa.Text, primary_key=True),
    required("body", sa.Text),
)

interrupts = sa.Table(
    "interrupts",
    metadata,
    key(),
    required("id", unique=True),
    part_of("threads", "thread_key"),
    required("run_key", Key),
    required("turn", Key),
    required("version"),  # Of the agent, when it asked.
    sa.Column("signature", sa.Text),  # Of the tool, likewise.
    sa.Column("requester", SafeText),  # The person for whom the call would act.
    required("body", JsonText),
    required("status", sa.Text, default="open"),  # Then `resolved` or `cancelled`.
    sa.Column("payload", JsonText),
    sa.Column("answered_by", SafeText),
    sa.Column("resumed_by", Key),
    sa.Column("tenant", SafeText),
    # The rest is set on a waiting call's question, which holds up no turn: its `turn` is 0.
    sa.Column("wait", sa.Text),
    sa.Column("approvers", SafeText),  # Who may answer. Equal rules have equal text.
    required("created_at", Millis),
    required("expires_at", Millis),
    # Set soon after that time, as the host is told. It stays `open`, to be dismissed.
    required("expired", sa.Boolean, server_default=sa.false()),
    sa.Index("interrupts_by_thread", "thread_key", "turn"),
    partial_index("interrupts_by_requester", "requester", "key", where="status = 'open'"),
    partial_index("interrupts_by_tenant", "tenant", "key", where="status = 'open'"),
    partial_index("interrupts_expiring", "expires_at", where=EXPIRING),
    partial_index("interrupts_by_wait", "wait", where="wait IS NOT NULL"),
    partial_index("interrupts_by_approvers", "tenant", "approvers", "key", where=FOR_APPROVERS),
)

# What a durable call has done and waited for. Only the run that drives the call writes here.
actions = sa.Table(
    "actions",
    metadata,
    part_of("threads", "thread_key", primary_key=True),
    required("call", sa.Text, primary_key=True),  # Its idempotency key.
    required("name", primary_key=True),
    required("kind", sa.Text),
    required("effect", sa.Text),
    required("status", sa.Text),
    required("position", sa.Integer),
    required("attempt", sa.Integer),
    sa.Column("result", SafeText),  # JSON: what it returned, or the error that it raised.
    sa.Column("due_at", Millis),
    required("created_at", Millis),
    partial_index("actions_awaiting_signal", "name", where=AWAITS_SIGNAL),
)

# Every model call. It has no foreign key, since it outlives runs and threads.
ledger = sa.Table(
    "ledger",
    metadata,
    required("run_key", Key, primary_key=True),  # 0 for a call that no run made.
    required("id", sa.Text, primary_key=True),
    required("tenant"),
    required("owner"),
    required("agent"),
    required("model"),
    required("purpose", sa.Text),
    required("status", sa.Text),
    required("estimated", sa.Boolean),
    required("input_tokens", sa.BigInteger),
    required("output_tokens", sa.BigInteger),
    required("reasoning_tokens", sa.BigInteger),
    required("cached_input_tokens", sa.BigInteger),
    required("cache_write_input_tokens", sa.BigInteger),
    sa.Column("cost_usd", sa.Double),
    # The rest, but for its times, matters only until the call has ended.
    sa.Column("reserved_usd", sa.Double),
    sa.Column("reserved_tokens", sa.BigInteger),
    sa.Column("output_price", sa.Double),  # Of a token, for what a lost call had streamed.
    sa.Column("after_event", sa.Integer),  # The last of its run's events when it began.
    sa.Column("executor", sa.Text),
    required("created_at", Millis),
    sa.Column("ended_at", Millis),
    sa.Index("ledger_by_tenant", "tenant", "created_at"),
    sa.Index("ledger_by_owner", "tenant", "owner", "created_at"),
    partial_index("ledger_running", "executor", where=RUNNING),
)

replicas = sa.Table(
    "replicas",
    metadata,
    required("id", sa.Text, primary_key=True),
    required("seen_at", Millis),
)
