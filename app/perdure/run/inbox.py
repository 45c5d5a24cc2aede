"""A message in a thread's inbox is a queued run, which the live run takes over if it can."""

from perdure.run import events
from perdure.run.run import Run
from perdure.store import messages, runs


async def take_inbox(run: Run) -> bool:
    """Join the waiting messages to the history. Returns whether there were any."""
    if not run.record.log.has_inbox:
        return False
    # Another person's message starts a run of its own, with that person's authority.
    waiting = await run.database.read(runs.inbox, run.row)
    if not waiting:
        return False
    for bodies in waiting.values():
        for body in bodies:
            message = run.record.add_message(messages.from_body(body))
            if isinstance(message.content, str):
                for event in events.whole_message(message):
                    run.record.emit(event)
            else:
                run.record.snapshot()
    run.record.also(lambda db: runs.join(db, list(waiting), run.id))
    await run.record.commit()
    return True
