"""Bugs to plant, one at a time, to show that the checker can fail. Each edits the real source."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

from perdure.features.webhooks import store as deliveries
from perdure.run import calls, ending, gate
from perdure.run.actions import Actions
from perdure.run.execution import Execution
from perdure.run.journal import RunLog
from perdure.run.record import Record
from perdure.run.worker import Worker
from perdure.store import group_commit, log, replicas


class Edit(NamedTuple):
    function: Callable[..., Any]
    old: str
    new: str

    def code(self) -> Any:
        source = inspect.getsource(self.function)
        assert source.count(self.old) == 1, f"{self.function.__name__} has changed: {self.old}"
        defined: dict[str, Any] = {}
        edited = textwrap.dedent(source.replace(self.old, self.new))
        exec(f"from __future__ import annotations\n{edited}", self.function.__globals__, defined)
        return inspect.unwrap(defined[self.function.__name__]).__code__


class Bug(NamedTuple):
    breaks: str  # The promise on which the checker must catch it.
    edits: list[Edit]
    needs_replicas: bool = False

    def plant(self) -> None:
        for edit in self.edits:
            edit.function.__code__ = edit.code()


ANY_EPOCH = 'OWNED.replace("AND epoch =", "AND -1 <")'
SENT_AT_ONCE = """dumps(event)))
        self.tail.append(self.batch.events[-1])
        self.committed_seq = self._seq
        self._journal._announce([self.key])"""
BUGS = {
    "no epoch check": Bug(
        "no write twice",
        [
            Edit(log.commit, " if run.epoch == epochs[run.key]", ""),
            Edit(group_commit._statement.__wrapped__, "[OWNED]", f"[{ANY_EPOCH}]"),
        ],
        needs_replicas=True,
    ),
    "an effect before its intent": Bug(
        "no write twice", [Edit(Execution._invoke, "await record.commit()", "pass")]
    ),
    "an action before its intent": Bug(
        "no write twice", [Edit(Actions.perform, "await self._commit(begun)", "pass")]
    ),
    "a cut write is run again": Bug(
        "no write twice",
        [Edit(calls._may_repeat, ' or "write" in (tool.effect, effect_then)', "")],
    ),
    "a send before its commit": Bug(
        "replay is what was streamed",
        [
            Edit(RunLog._append, "dumps(event)))", SENT_AT_ONCE),
            Edit(RunLog.settle, "if batch.events:", "if False:"),
        ],
    ),
    "a takeover skips the gate": Bug(
        "nothing unapproved",
        [Edit(gate.admit, 'if tool.source != "client":', "if not run.record.earlier_events:")],
    ),
    "a resumed wait is not taken over": Bug(
        "no wait lost",
        [Edit(replicas.release_runs, "), active)", "), active, runs.c.continues.is_(None))")],
    ),
    "an ending apart from its status": Bug(
        "one ending",
        [Edit(ending.finish, "    record.save()", "    await record.commit()")],
    ),
    "a takeover skips an id": Bug(
        "no gap in ids",
        [Edit(Worker.__init__, "start.entries[-1].seq if", "start.entries[-1].seq + 1 if")],
    ),
    "a takeover bills calls again": Bug(
        "usage adds up",
        [Edit(Record.add_call, "if call.id not in self.checkpoint.billed:", "if True:")],
    ),
    "a webhook is tried only once": Bug(
        "each ending is told once", [Edit(deliveries.claim, "due_at=until", "due_at=None")]
    ),
}
