"""What it takes to start a run does not grow with the queue."""

import sqlalchemy as sa

from perdure.store import delegations, log, ownership, queued, replicas
from perdure.store.tables import runs, threads

READ_ON_POSTGRES = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
WHERE oid = 'runs'::regclass
    OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'runs'::regclass)"""
CROWDED = 1  # The key of a thread with a long line.
KINDS = [
    {},
    {"enqueued": True, "priority": 2},
    {"awaits": "gone"},
    {"blocked": True},
    {"blocked": True, "thread_key": CROWDED},
    {"blocked": True, "thread_key": CROWDED, "executor": "me"},
]


def add_runs(db, keys):
    common = {"tenant": "acme", "owner": "ann", "agent": "a", "created_at": 0}
    db.execute(
        threads.insert(), [{**common, "key": k, "id": str(k), "updated_at": 0} for k in keys]
    )
    common |= {"admin": False, "version": "v", "status": "queued", "background": True}
    common |= {"inbox": False, "options": {}, "enqueued": False, "blocked": False}
    common |= dict.fromkeys(("priority", "awaits", "executor"))
    db.execute(
        runs.insert(),
        [{**common, "key": k, "id": str(k), "thread_key": k, **KINDS[k % 6]} for k in keys],
    )
    db.exec_driver_sql("ANALYZE" if db.dialect.name == "postgresql" else "SELECT 1")


QUERIES = {
    "sweep": lambda db: ownership.needing_attention(db, "me"),
    "blocked": lambda db: queued.no_longer_blocked(db, [CROWDED, *queued.blocked_threads(db, 0)]),
    "tenant": lambda db: queued.next_tenant(db, "acme"),
    "priorities": lambda db: queued.prioritize_next(db, "acme"),
    "head": lambda db: queued.head(db, CROWDED),
    "limit": lambda db: queued.is_full(db, "acme", 10**6, 0),
    "share": lambda db: queued.is_full(db, "acme", 10**6, 0, "ann"),
    "inbox limit": lambda db: queued.inbox_is_full(db, CROWDED, 10**6),
    "in the way": lambda db: queued.interruptible(db, CROWDED),
    "dead": lambda db: replicas.dead(db, "me", 5),
    "next": lambda db: queued.next_in_queue(db, 20),
    "places": queued.places_taken,
    "awaited": ownership.awaited_agents,
    "inbox": lambda db: log.commit(db, [log.Batch(4, CROWDED, 0)]),
    "below": lambda db: delegations.cancel_below(db, 1),
}


def work(db, query):
    """Rows and index entries read on Postgres, and steps of the virtual machine on SQLite."""
    if db.dialect.name == "postgresql":
        before = db.scalar(sa.text(READ_ON_POSTGRES))
        query(db)
        return db.scalar(sa.text(READ_ON_POSTGRES)) - before
    steps, connection = [], db.connection.driver_connection
    connection.set_progress_handler(lambda: steps.append(1), 1)
    query(db)
    connection.set_progress_handler(None, 1)
    return len(steps)


async def test_no_query_reads_more_of_a_longer_queue(database):
    found = []
    for keys in (range(1, 1201), range(1201, 12_001)):
        await database.write(add_runs, keys)
        found.append({name: await database.write(work, query) for name, query in QUERIES.items()})
    short, long = found
    assert short["priorities"] > 0
    assert {name: (short[name], n) for name, n in long.items() if n > 2 * short[name] + 10} == {}
