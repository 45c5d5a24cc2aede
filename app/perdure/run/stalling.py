"""A call that held one replica's event loop is not made again, or it would hold the next's."""

import sqlalchemy as sa

from perdure.core.errors import RunFailed
from perdure.run.checkpoint import Checkpoint
from perdure.store import log
from perdure.store.rows import RunRow
from perdure.store.tables import checkpoints, runs

STALLED = "stalled"  # In a call's intent: the name of its tool.


def blame(db: sa.Connection, run: RunRow, call_id: str, tool: str) -> None:
    """If the call does return, its run's next checkpoint replaces this one."""
    stored = log.checkpoint(db, run.key)
    if stored is None or call_id not in (checkpoint := Checkpoint.load(stored)).intents:
        return
    checkpoint.intents[call_id][STALLED] = tool
    still_ours = sa.exists().where(runs.c.key == run.key, runs.c.epoch == run.epoch)
    unchanged = checkpoints.c.run_key == run.key, checkpoints.c.body == stored, still_ours
    db.execute(checkpoints.update().where(*unchanged).values(body=checkpoint.dump()))


def refuse_to_repeat(checkpoint: Checkpoint) -> None:
    for intent in checkpoint.intents.values():
        if STALLED in intent and intent["effect"] != "write":  # No write is repeated as it is.
            raise RunFailed(
                f"The tool {intent[STALLED]} blocked a server's event loop, so it is not run "
                "again. Code in `async def` must not block: await it, or use a plain `def`.",
                code="run_blocked",
            )
