"""The task that drives one run on this replica, from its claim to its last commit."""

import asyncio
import logging
from collections.abc import Mapping
from contextvars import Context
from functools import partial
from typing import Any

from perdure.core.calling import current_run_id
from perdure.run import stalling
from perdure.run.capability import Capability, Outcome, wrapped
from perdure.run.context import Parked
from perdure.run.ending import failure, finish, tell_of_ending
from perdure.run.equipping import Equipper
from perdure.run.journal import Fenced, Journal
from perdure.run.loop import loop
from perdure.run.opening import open_record
from perdure.run.record import Record
from perdure.run.start import Start
from perdure.store import delegations, ownership, runs

logger = logging.getLogger("perdure")

YIELD_SECONDS = 0.2


class Worker:
    def __init__(
        self, equipper: Equipper, journal: Journal, start: Start, local: Mapping[str, Any]
    ) -> None:
        self.row = start.run
        self.log = journal.open(start.run, start.entries[-1].seq if start.entries else 0)
        self.log.on_cancel, self.log.on_fence = self.cancel, self._interrupt
        self._equipper, self._journal, self._local = equipper, journal, local
        self._database = equipper.database
        self._cancelling = bool(start.run.cancelling)
        self._driving = self._interrupted = False
        self.bears_on_waits = start.run.continues is not None
        self._record: Record | None = None
        self._yielding: asyncio.Task[None] | None = None
        # In an empty context, so that a tool sees the same wherever its run began.
        self.task = asyncio.create_task(self._work(start), context=Context())

    def cancel(self) -> None:
        if self._cancelling:
            return
        self._cancelling = True
        if self._record and self._record.acting:
            # Not at once: the call's own task is running, and has yet to record its result.
            self._record.on_acted = partial(asyncio.get_running_loop().call_soon, self._interrupt)
            self._yielding = asyncio.create_task(self._interrupt_unless_yielding())
        else:
            self._interrupt()

    async def _interrupt_unless_yielding(self) -> None:
        """A new message lets a write end. A Stop does not, even one that comes later."""
        while await self._database.write_retrying(delegations.yield_below, self.row.key):
            await asyncio.sleep(YIELD_SECONDS)
        self._interrupt()

    def _interrupt(self) -> None:
        if self._driving and not self._interrupted:  # Never during the last commit.
            self._interrupted = True
            self.task.cancel()

    async def _work(self, start: Start) -> None:
        current_run_id.set(self.row.id)
        parked = False
        try:
            record = self._record = open_record(start, self.log)
            refusal, capabilities = start.refusal, self._equipper.observers(record)
            del start  # Its rows would double the memory that a run holds.
            try:
                outcome = failure(refusal) if refusal else await self._drive(record, capabilities)
            except Fenced:
                if await self._was_deleted():
                    await tell_of_ending(capabilities, Outcome("cancelled"))
                raise
            self.bears_on_waits |= record.checkpoint.paused
            if record.wait:  # It could not go on with the call, and the next run may.
                self._equipper.replica.keep_objects(record.wait.id, self._local)
            await finish(record, capabilities, outcome)
            return
        except Parked:
            parked = True
        except Fenced:
            logger.info("Stopped working on a run that is no longer this replica's.")
        except Exception:
            logger.exception("A run could not be driven here.")
        finally:
            self._journal.close(self.log)
            self._record = None
        # This changes nothing if another replica has the run. Otherwise it is tried again.
        if parked or not self._equipper.replica.draining:
            await self._database.write_retrying(
                ownership.release_one, self.row.key, self.row.epoch, not parked
            )

    async def _was_deleted(self) -> bool:
        if self._equipper.replica.draining:  # The database may be away, and the server must stop.
            return False
        return await self._database.read(runs.by_key, self.row.key) is None

    async def _drive(self, record: Record, capabilities: list[Capability]) -> Outcome:
        self._driving = True
        try:
            if self._cancelling or self.log.fenced:
                raise asyncio.CancelledError
            stalling.refuse_to_repeat(record.checkpoint)
            run = await self._equipper.equip(record, self._local, capabilities)
            outcome: Outcome = await wrapped(
                capabilities, "drive", partial(loop, run, capabilities)
            )()
            return outcome
        except asyncio.CancelledError:
            if self.log.fenced:
                raise Fenced from None
            if not self._cancelling:
                raise
            return Outcome("cancelled")
        except Exception as error:
            return failure(error)
        finally:
            self._driving = False
            if self._yielding:
                self._yielding.cancel()
            if self._cancelling or self.log.fenced:
                self.task.uncancel()
