"""The journal's commit. On Postgres it is one statement, as round trips are most of its cost."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import sqlalchemy as sa

from perdure.core.values import Json, dumps
from perdure.store import fetch, log
from perdure.store.database import Database
from perdure.store.ledger import REWRITTEN, ModelCall
from perdure.store.log import Batch, OwnedRun
from perdure.store.tables import (
    ACTIVE,
    actions,
    checkpoints,
    ledger,
    messages,
    prompts,
    run_events,
    runs,
    threads,
)

DIALECT = sa.make_url("postgresql+asyncpg://").get_dialect()()
UPDATED = (threads, runs)  # The other tables gain rows.
OWNED = f"""
WITH owned AS MATERIALIZED (
    SELECT key, epoch, status, cancelling, EXISTS (
        SELECT FROM runs other
        WHERE other.thread_key = runs.thread_key AND other.{ACTIVE} AND inbox AND key <> runs.key
    ) AS has_inbox
    FROM runs
    WHERE key = ANY($1::bigint[]) AND epoch = ($2::int[])[array_position($1, key)]
    ORDER BY key FOR NO KEY UPDATE
), due AS MATERIALIZED (SELECT key FROM owned WHERE status = 'running')"""


async def commit(
    database: Database, batches: Sequence[Batch], calls: Sequence[ModelCall] = ()
) -> dict[int, OwnedRun]:
    """What `log.commit` does, tried for as long as the database is away."""
    in_steps = not database.shared or any(batch.queries for batch in batches)
    query = partial(log.commit if in_steps else _in_one_statement, batches=batches, calls=calls)
    return await database.write_journal(query, transaction=in_steps)


def _in_one_statement(
    db: sa.Connection, batches: Sequence[Batch], calls: Sequence[ModelCall]
) -> dict[int, OwnedRun]:
    arrays: list[Sequence[Any]] = [[b.run_key for b in batches], [b.epoch for b in batches]]
    tables = []

    def write(table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            tables.append(table)
            arrays.extend(zip(*rows, strict=True))

    write(run_events, [(b.run_key, b.run_key, *entry) for b in batches for entry in b.events])
    write(messages, [(b.run_key, *_whole(messages, row)) for b in batches for row in b.messages])
    write(prompts, [(b.run_key, *_whole(prompts, row)) for b in batches for row in b.prompts])
    write(actions, [(b.run_key, *_whole(actions, a)) for b in batches for a in b.actions.values()])
    write(checkpoints, [(b.run_key, b.run_key, b.checkpoint) for b in batches if b.checkpoint])
    if told := [(b.run_key, b.notice) for b in batches if b.notice]:
        outbox = told[0][1].table
        write(outbox, [(key, *_whole(outbox, row)) for key, notice in told for row in notice.rows])
    write(ledger, [(call.run_key, *_whole(ledger, call.row())) for call in calls])
    write(
        threads,
        [(b.run_key, b.thread_key, _changes(threads, b.thread)) for b in batches if b.thread],
    )
    write(runs, [(b.run_key, b.run_key, _changes(runs, b.run)) for b in batches if b.run])
    owned = db.exec_driver_sql(_statement(*tables), tuple(arrays))
    return {run.key: run for run in fetch.typed(OwnedRun, owned.keys(), owned)}


@cache
def _encoders(table: sa.Table) -> Mapping[str, Any]:
    columns = (column for column in table.c if column.name != "key")
    return {c.key: c.type.bind_processor(DIALECT) or (lambda value: value) for c in columns}


def _whole(table: sa.Table, row: Json) -> list[object]:
    return [encode(row.get(name)) for name, encode in _encoders(table).items()]


def _changes(table: sa.Table, changed: Json) -> str:
    return dumps({name: _encoders(table)[name](value) for name, value in changed.items()})


@cache
def _statement(*tables: sa.Table) -> str:
    """Each table takes an array of the runs that write, then one for each of its values."""
    parts, used = [OWNED], 2
    for table in tables:
        types = {name: table.c[name].type.compile(DIALECT) for name in _encoders(table)}
        values = {"row_key": "bigint", "changes": "text"} if table in UPDATED else types
        given = {"writer": "bigint", **values}
        arrays = ", ".join(f"${used + n}::{kind}[]" for n, kind in enumerate(given.values(), 1))
        rows = f"unnest({arrays}) AS given({', '.join(given)})"
        if table is not ledger:
            rows += " WHERE writer IN (TABLE due)"
        if table in UPDATED:
            write = f"{_update(table, types, rows)} AND key = ANY(${used + 2})"
        else:
            write = _insert(table, ", ".join(types), rows)
        parts.append(f"write_{table} AS ({write})")
        used += len(given)
    return f"{', '.join(parts)} TABLE owned"


def _insert(table: sa.Table, names: str, rows: str) -> str:
    again = "DO NOTHING"
    if table in (*log.REPLACED, ledger):
        changing = REWRITTEN if table is ledger else [c for c in table.c if not c.primary_key]
        values = ", ".join(f"{c.name} = excluded.{c.name}" for c in changing)
        again = f"({', '.join(c.name for c in table.primary_key)}) DO UPDATE SET {values}"
    return f"INSERT INTO {table} ({names}) SELECT {names} FROM {rows} ON CONFLICT {again}"


def _update(table: sa.Table, types: Mapping[str, str], rows: str) -> str:
    """One text for any set of columns, so that it is planned once. OFFSET has JSON read once."""
    values = ", ".join(
        f"{table.c[key].name} = CASE WHEN changed.new ? '{key}' "
        f"THEN (changed.new ->> '{key}')::{kind} ELSE {table}.{table.c[key].name} END"
        for key, kind in types.items()
    )
    changed = f"SELECT row_key, changes::jsonb AS new FROM {rows} OFFSET 0"
    return f"UPDATE {table} SET {values} FROM ({changed}) AS changed WHERE key = changed.row_key"
