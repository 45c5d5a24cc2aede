"""A command's run in a runtime that stores nothing, where a wait lasts only as long as we do."""

import asyncio
from dataclasses import replace

import sqlalchemy as sa
import typer

from perdure.cli.inert import inert
from perdure.cli.waits import described
from perdure.cluster.runs import Submitted
from perdure.core.parts import Parts
from perdure.core.values import Json, iso_time, now_ms
from perdure.faces.rest.waits import listing
from perdure.store import ledger, runs, tables
from perdure.store.database import Database
from perdure.store.paging import Paging
from perdure.web.gateway import Gateway

PATIENCE_MS = 10 * 60 * 1000
LOOK_SECONDS = 0.1
LEFT = "That is left unfinished, since this command stores nothing. Use perdure chat, or a server."


async def final_result(parts: Parts, run: Submitted) -> Json:
    """Of the last run that its waits lead to. Its status is `waiting` if one is too long."""
    gateway, database, shown = parts.get(Gateway), parts.get(Database), set[str]()
    result = await gateway.local_result(run)
    if "waiting" not in result["metadata"]:
        return result
    ended = {run.key}
    while True:
        keys, waiting = await database.read(_state, run)
        if later := [key for key in keys if key not in ended]:
            result = await gateway.local_result(replace(run, key=later[0]))
            ended.add(later[0])
            continue
        for text in filter(None, map(described, waiting)):
            if text not in shown:
                shown.add(text)
                typer.echo(inert(text), err=True)
        if not waiting:
            return result
        ends = [each["until"] for wait in waiting for each in wait["waitsFor"] if each["until"]]
        if not ends or min(ends) > iso_time(now_ms() + PATIENCE_MS):
            typer.echo(LEFT, err=True)
            return result | {"status": "waiting"}
        await asyncio.sleep(LOOK_SECONDS)


def _state(db: sa.Connection, run: Submitted) -> tuple[list[int], list[Json]]:
    """The runs that it has led to, and what waits because of them."""
    c = tables.runs.c
    family = ledger.with_delegates(runs.with_continuations(run.key))
    found = db.execute(sa.select(c.key, c.id, c.parent).where(c.key == family.c.key)).all()
    ids = {row.id for row in found}
    waits = listing(db, run.user, Paging(), run.thread_id).items
    return (
        sorted(row.key for row in found if row.parent is None),
        [wait.model_dump(by_alias=True) for wait in waits if wait.run_id in ids],
    )
