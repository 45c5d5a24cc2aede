"""The task that drives one run on this replica, from its claim to its last commit."""

import asyncio
import logging
from collections.abc import Mapping
from contextvars import Context
from functools import partial
from typing import TYPE_CHECKING, Any

from perdure.core.calling import current_run_id
from perdure.run.capability import Outcome, wrapped
from perdure.run.context import Parked
from perdure.run.ending import failure, finish
from perdure.run.journal import Fenced
from perdure.run.loop import loop
from perdure.run.opening import equip, observe, open_run
from perdure.run.run import Run
from perdure.run.start import Start
from perdure.store import delegations, ownership

if TYPE_CHECKING:
    from perdure.cluster.runtime import Runtime

logger = logging.getLogger("perdure")

YIELD_SECONDS = 0.2


class Worker:
    def __init__(
        self, runtime: "Runtime", start: Start, local: Mapping[str, Any], context: Context | None
    ) -> None:
        self.row = start.run
        self.log = runtime.journal.open(start.run, start.entries[-1].seq if start.entries else 0)
        self.log.on_cancel, self.log.on_fence = self.cancel, self._interrupt
        self._runtime, self._local = runtime, local
        self._cancelling = bool(start.run.cancelling)
        self._driving = self._interrupted = False
        self._run: Run | None = None
        self._yielding: asyncio.Task[None] | None = None
        self.task = asyncio.create_task(self._work(start), context=context)

    def cancel(self) -> None:
        if self._cancelling:
            return
        self._cancelling = True
        if self._run and self._run.acting:
            # Not at once: the call's own task is running, and has yet to record its result.
            self._run.on_acted = partial(asyncio.get_running_loop().call_soon, self._interrupt)
            self._yielding = asyncio.create_task(self._interrupt_unless_yielding())
        else:
            self._interrupt()

    async def _interrupt_unless_yielding(self) -> None:
        """A new message lets a write end. A Stop does not, even one that comes later."""
        while await self._runtime.database.insist(delegations.yield_below, self.row.key):
            await asyncio.sleep(YIELD_SECONDS)
        self._interrupt()

    def _interrupt(self) -> None:
        if self._driving and not self._interrupted:  # Never during the last commit.
            self._interrupted = True
            self.task.cancel()

    async def _work(self, start: Start) -> None:
        current_run_id.set(self.row.id)
        runtime, parked = self._runtime, False
        try:
            run = self._run = open_run(runtime, start, self.log)
            run.local, refusal = self._local, start.refusal
            del start  # Its rows would double the memory that a run holds.
            await observe(run)
            await finish(run, failure(refusal) if refusal else await self._drive(run))
            return
        except Parked:
            parked = True
        except Fenced:
            logger.info("Stopped working on a run that is no longer this replica's.")
        except Exception:
            logger.exception("A run could not be driven here.")
        finally:
            runtime.journal.close(self.log)
            self._run = None
        # This changes nothing if another replica has the run. Otherwise it is tried again.
        if parked or not runtime.dispatcher.draining:
            await runtime.database.insist(
                ownership.release_one, self.row.key, self.row.epoch, not parked
            )

    async def _drive(self, run: Run) -> Outcome:
        self._driving = True
        try:
            if self._cancelling or self.log.fenced:
                raise asyncio.CancelledError
            await equip(run)
            outcome: Outcome = await wrapped(run.capabilities, "drive", partial(loop, run))()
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
