"""A stop that comes between a call's effect and the recording of its result."""

import asyncio

from perdure import app, hosting
from perdure.core.host import Host
from perdure.run.capability import Capability, Stage
from perdure.web.feature import Feature
from tests.support import wait_for


class LostResults(Capability):
    """Give `wrap` to `host`. Until the restart, each call runs and is then left hanging."""

    def __init__(self, folder):
        self.folder, self.holding, self.results = folder, True, {}

    def wrap(self, usual_app):
        async def capability(run):
            return self

        feature = Feature("lost_results", capabilities={Stage.FIT: capability})
        server = hosting.Server([*app.FEATURES, feature], self.folder, Host())
        return app.app_for(server) if self.holding else usual_app

    async def call(self, call, proceed):
        result = await proceed(call)
        call.result = None  # A killed process would not have it either.
        self.results[call.tool.name] = result.content
        await asyncio.Event().wait()

    def results_after_a_restart(self, server, count):
        """By tool, once this many calls hang."""
        wait_for(lambda: len(self.results) == count)
        server.stop()
        self.holding = False
        runs = server.start().json("GET", "/api/runs")["items"]
        ended = [server.wait_for_run(run["id"], "completed") for run in runs]
        return {made["name"]: made["result"] for run in ended for made in run["toolCalls"]}
