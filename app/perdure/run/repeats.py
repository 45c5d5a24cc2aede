"""Whether a call could do again what an earlier one did, on its thread or a delegate's."""

from collections.abc import Sequence

import sqlalchemy as sa

from perdure.run.context import Call
from perdure.run.receipts import WATCHED
from perdure.store import delegations, earlier_calls

WARNINGS = {
    "unknown": "An earlier call to {} may or may not have taken effect.",
    "happened": "A person has confirmed that an equal call to {} took effect.",
    "unseen": "An equal call to {} has already run, in a turn that was replaced or stopped.",
    "stopped": "An equal call to {} stopped part of the way, after it had changed something.",
    "pending": "An equal call to {} was waiting in the thread that this one was forked from, "
    "and may have run there.",
}


async def check(call: Call) -> list[earlier_calls.EarlierCall]:
    """The earlier calls of which a person must know before this one runs.

    An idempotent call needs nobody: it is given the key of the one that it repeats.
    """
    run, tool = call.run, call.tool
    watched = run.row.parent is not None or WATCHED.get(run)
    if not (watched and call.has_effect) or call.repeated:
        return []
    earlier, fingerprints = await _earlier_calls(call), set(call.fingerprints)
    equal = [row for row in earlier if not fingerprints.isdisjoint(row.fingerprints)]
    risks = [row for row in earlier if (row.status, row.effect) == ("unknown", "write")]
    if tool.effect != "idempotent":
        risks += equal[:1]
    else:
        equal = [row for row in equal if row.effect == "idempotent"]
    call.repeats = equal[0].id if equal else None
    return list({row.id: row for row in risks}.values())


def question(tool: str, risks: Sequence[earlier_calls.EarlierCall]) -> str:
    warnings = dict.fromkeys(WARNINGS[row.status].format(tool) for row in risks)
    return " ".join([*warnings, "Allow another?"])


def as_shown(risks: Sequence[earlier_calls.EarlierCall]) -> dict[str, list[str]]:
    """For the question's metadata. An answer covers no more than this."""
    shown = {
        "earlierCalls": [row.id for row in risks],
        "confirmedCalls": [row.id for row in risks if row.status == "happened"],
    }
    return {name: ids for name, ids in shown.items() if ids}


async def _earlier_calls(call: Call) -> Sequence[earlier_calls.EarlierCall]:
    run, top = call.run, call.run.thread.top
    names = [call.tool.name, *call.tool.aliases]  # Some are known only as the model wrote them.

    def read(db: sa.Connection) -> tuple[list[int], Sequence[earlier_calls.EarlierCall]]:
        stopping = [row.key for row in delegations.unfinished(db, top) if row.cancelling]
        return stopping, earlier_calls.bearing_on(db, top, names)

    await run.record.commit()  # It may hold the last call's doubt.
    while True:
        stopping, earlier = await run.database.read(read)
        # One that was stopped in a write, or whose server died, has yet to record its doubt.
        if not stopping or run.row.key in stopping:
            return earlier
        await run.replica.wait(stopping[0])
