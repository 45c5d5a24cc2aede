"""What a person's lists cost does not grow with what others have stored."""

from functools import partial

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store import audit, interrupts, labels, log, queued, runs, tables, threads
from perdure.store.paging import Paging
from perdure.store.rows import DescribedInterrupt

READ = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
WHERE relnamespace = 'public'::regnamespace"""
ANN, ROOT = User("ann", "acme"), User("root", "acme", admin=True)


def add(db, keys):
    def owner(key):
        return "ann" if key <= 10 else f"user{key % 500}"

    common = {"tenant": "acme", "agent": "a", "created_at": 0}
    rows = [{**common, "key": k, "id": str(k), "owner": owner(k)} for k in keys]
    db.execute(tables.threads.insert(), [{**row, "updated_at": row["key"]} for row in rows])
    run = {"admin": False, "version": "v", "status": "interrupted", "options": {}}
    run |= {"background": False, "inbox": False}
    db.execute(
        tables.runs.insert(),
        [{**row, **run, "thread_key": row["key"], "thread_owner": row["owner"]} for row in rows],
    )
    asked = {"version": "v", "body": {}, "created_at": 0, "expires_at": 2**60, "status": "open"}
    asked["tenant"] = "acme"
    some = [key for key in keys if key % 10 == 0]
    where = ("thread_key", "run_key", "turn")
    db.execute(
        tables.interrupts.insert(),
        [{**asked, **dict.fromkeys(where, k), "id": str(k), "requester": owner(k)} for k in some],
    )
    db.execute(
        tables.thread_grants.insert(),
        [{"thread_key": k, "person": owner(1 if k < 40 else k + 1), "level": "view"} for k in some],
    )
    deed = {"tenant": "acme", "action": "run.start", "details": {}, "created_at": 0}
    db.execute(
        audit.audit_log.insert(), [{**deed, "actor": owner(k), "target": str(k)} for k in keys]
    )
    for kind in ("run", "thread"):
        pairs = [(pair, k) for k in keys for pair in ("plan:pro", f"ticket:{k}")]
        db.execute(
            tables.metadata.tables[f"{kind}_labels"].insert(),
            [{"label": labels._label("acme", pair), "of_key": k} for pair, k in pairs],
        )
    db.exec_driver_sql("ANALYZE" if db.dialect.name == "postgresql" else "SELECT 1")


def approvals(db, user):
    query = interrupts.awaiting(user, as_approver=sa.false())
    return Paging().fetch(db, DescribedInterrupt, query, query.selected_columns.key)


QUERIES = {
    "runs": lambda db: runs.listing(db, ANN, Paging()),
    "runs of an agent": lambda db: runs.listing(db, ANN, Paging(), agent="a"),
    "runs by status": lambda db: runs.listing(db, ANN, Paging(), status="completed"),
    "runs of a thread": lambda db: runs.listing(db, ANN, Paging(), thread_id="1"),
    "threads": lambda db: threads.listing(db, ANN, Paging(), None),
    "approvals": lambda db: approvals(db, ANN),
    "threads of an agent": lambda db: threads.listing(db, ANN, Paging(), "a"),
    "one thread": lambda db: threads.get(db, ANN, "1", "view"),
    "one run": lambda db: runs.get(db, ANN, "20"),
    "audit by actor": lambda db: audit.listing(db, ROOT, Paging(), actor="ann"),
    "audit by action": lambda db: audit.listing(db, ROOT, Paging(), action="key.create"),
    "audit by target": lambda db: audit.listing(db, ROOT, Paging(), target="1"),
    "all runs": lambda db: runs.listing(db, ROOT, Paging()),
    "all runs of an agent": lambda db: runs.listing(db, ROOT, Paging(), agent="b"),
    "all running": lambda db: runs.listing(db, ROOT, Paging(), status="running"),
    "all queued": lambda db: runs.listing(db, ROOT, Paging(), status="queued"),
    "all failed": lambda db: runs.listing(db, ROOT, Paging(), status="failed"),
    "all cancelled": lambda db: runs.listing(db, ROOT, Paging(), status="cancelled"),
    "all threads": lambda db: threads.listing(db, ROOT, Paging(), None),
    "all threads of an agent": lambda db: threads.listing(db, ROOT, Paging(), "b"),
    "all approvals": lambda db: approvals(db, ROOT),
}


for person in (ANN, ROOT):
    for wanted in (["plan:pro"], ["ticket:1"], ["plan:pro", "ticket:none"]):
        given = {"user": person, "paging": Paging(), "metadata": wanted}
        QUERIES[f"{person.id}'s runs with {wanted}"] = partial(runs.listing, **given)
        QUERIES[f"{person.id}'s threads with {wanted}"] = partial(
            threads.listing, agent=None, **given
        )


def work(db, query):
    if db.dialect.name == "postgresql":
        most = 0
        for _ in range(8):
            before = db.scalar(sa.text(READ))
            query(db)
            most = max(most, db.scalar(sa.text(READ)) - before)
        return most
    steps, connection = [], db.connection.driver_connection
    connection.set_progress_handler(lambda: steps.append(1), 1)
    query(db)
    connection.set_progress_handler(None, 1)
    return len(steps)


async def test_no_list_reads_more_in_a_larger_tenant(database):
    found = []
    for keys in (range(1, 2001), range(2001, 20_001)):
        await database.write(add, keys)
        found.append({name: await database.write(work, query) for name, query in QUERIES.items()})
    small, large = found
    grown = [f"{name}: {small[name]}, {n}" for name, n in large.items() if n > 2 * small[name] + 10]
    assert not grown, "\n".join(grown)


async def test_a_person_may_have_more_shared_threads_than_a_statement_has_parameters(database):
    def share_many(db):
        common = {"tenant": "acme", "agent": "a", "owner": "bob", "created_at": 0, "updated_at": 0}
        db.execute(tables.threads.insert(), [{**common, "id": str(n)} for n in range(33_000)])
        grants = sa.select(tables.threads.c.key, sa.literal("ann"), sa.literal("view"))
        db.execute(tables.thread_grants.insert().from_select(tables.thread_grants.c, grants))

    await database.write(share_many)

    assert len((await database.read(threads.listing, ANN, Paging(), None)).rows) == 50
    assert not (await database.read(runs.listing, ANN, Paging())).rows
    assert not await database.read(queued.no_longer_blocked, range(33_000))
    assert not await database.read(log.latest, range(33_000))
    assert not await database.write(log.commit, [log.Batch(n, n, 0) for n in range(33_000)])
    assert not await database.read(interrupts.named, 1, list(map(str, range(33_000))))
