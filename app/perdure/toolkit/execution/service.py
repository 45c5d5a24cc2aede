"""The HTTP service behind `perdure sandbox`. It holds no secret but its own token."""

import asyncio
import hmac
from dataclasses import replace
from pathlib import Path

from aiohttp import web
from pydantic import ValidationError

from perdure.core.errors import ToolError
from perdure.core.settings import SandboxLimits
from perdure.toolkit.execution.bubblewrap import check_confinement, run_sandboxed
from perdure.toolkit.execution.job import MAX_UPLOAD_BYTES, Job
from perdure.toolkit.execution.remote import BUSY, JOB, QUEUE_SECONDS, RESULT


class Sandbox:
    def __init__(self, token: str, workspaces: Path, limits: SandboxLimits) -> None:
        self._authorization = f"Bearer {token}".encode()
        self._workspaces = workspaces
        self._limits = limits
        self._places = asyncio.Semaphore(limits.jobs)

    async def start(self, host: str, port: int) -> web.AppRunner:
        await check_confinement(self._limits)
        app = web.Application(client_max_size=2 * MAX_UPLOAD_BYTES)  # Files come as base64.
        app.add_routes([web.get("/healthz", self._health), web.post("/jobs", self._run)])
        # A job ends with its request: that is how a cancelled run stops it.
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=4)
        await runner.setup()
        await web.TCPSite(runner, host, port).start()
        return runner

    async def _health(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _run(self, request: web.Request) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, self._authorization):
            raise web.HTTPUnauthorized(text="SANDBOX_AUTH_TOKEN is not this sandbox's token.")
        try:
            await asyncio.wait_for(self._places.acquire(), QUEUE_SECONDS)
        except TimeoutError:
            raise web.HTTPServiceUnavailable(text=BUSY) from None
        try:
            job = self._located(JOB.validate_json(await request.read()))
            result = await run_sandboxed(job, self._limits)
        except (ToolError, ValidationError) as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None
        finally:
            self._places.release()
        return web.json_response(body=RESULT.dump_json(result))

    def _located(self, job: Job) -> Job:
        if job.workspace is None:
            return job
        folder = (self._workspaces / job.workspace).resolve()
        if folder.parent != self._workspaces or not folder.is_dir():
            raise ToolError(
                "It cannot see this workspace. It and the server must share `workspace_dir`."
            )
        return replace(job, workspace=folder)
