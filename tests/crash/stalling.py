"""`perdure serve`, in which a run stops for good at the boundary that is its id.

These boundaries last microseconds, so no model or tool could keep a run at one to be killed.
"""

import asyncio
import sys
from pathlib import Path

from perdure.app import FEATURES
from perdure.cli.main import app
from perdure.run.capability import Capability, Stage
from perdure.run.worker import Worker
from perdure.web.feature import Feature


async def stall(run_id):
    Path(f"stalled-{run_id}").touch()
    await asyncio.Event().wait()


class Stalling(Capability):
    def __init__(self, run):
        self.run = run

    async def permit(self, call):
        await self.at("after-message")

    async def ended(self, outcome):
        await self.at("before-last-event")

    async def at(self, boundary):
        if self.run.id == boundary:
            await self.run.record.commit()
            await stall(boundary)


async def stalling(run):
    return Stalling(run)


async def work(worker, start, proceed=Worker._work):
    if start.run.id == "before-dispatch":
        await stall(start.run.id)
    await proceed(worker, start)


if __name__ == "__main__":
    FEATURES.append(Feature("stalling", capabilities={Stage.FIT: stalling}))
    Worker._work = work
    app(["serve", *sys.argv[1:]])
