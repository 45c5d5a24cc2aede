"""The task that drives one run on this replica, from its claim to its last commit."""

import asyncio
import logging
from collections.abc import Mapping
from contextvars import Context
from functools import partial
from typing import TYPE_CHECKING, Any

from perdure.core.calling import current_run_id
from perdure.runs.capability import Outcome, wrapped
from perdure.runs.context import Parked
from perdure.runs.ending import failure, finish
from perdure.runs.journal import Fenced
from perdure.runs.loop import loop
from perdure.runs.opening import equip, open_run
from perdure.runs.run import Run
from perdure.runs.start import Start
from perdure.store import ownership

if TYPE_CHECKING:
    from perdure.runs.runtime import Runtime

logger = logging.getLogger("perdure")


class Worker:
    def __init__(
        self, runtime: "Runtime", start: Start, local: Mapping[str, Any], context: Context | None
    ) -> None:
        self.row = start.run
        self.log = runtime.journal.open(start.run, start.entries[-1].seq if start.entries else 0)
        self.log.on_cancel, self.log.on_fence = self.cancel, self._interrupt
        self._runtime, self._local = runtime, local
        self._cancelling = bool(start.run.cancelling)
        self._driving = False
        self.task = asyncio.create_task(self._work(start), context=context)

    def cancel(self) -> None:
        if not self._cancelling:
            self._cancelling = True
            self._interrupt()

    def _interrupt(self) -> None:
        if self._driving:  # Never during the last commit.
            self.task.cancel()

    async def _work(self, start: Start) -> None:
        current_run_id.set(self.row.id)
        runtime, parked = self._runtime, False
        try:
            run = open_run(runtime, start, self.log)
            run.local = self._local
            del start  # Its rows would double the memory that a run holds.
            await finish(run, await self._drive(run))
            return
        except Parked:
            parked = True
        except Fenced:
            logger.info("Stopped working on a run that is no longer this replica's.")
        except Exception:
            logger.exception("A run could not be driven here.")
        finally:
            runtime.journal.close(self.log)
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
            if self._cancelling or self.log.fenced:
                self.task.uncancel()
