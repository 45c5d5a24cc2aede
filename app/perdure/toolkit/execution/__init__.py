"""Running a job for `bash` or a skill's script: in the sandbox if there is one, else here."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from perdure.core.errors import ToolError
from perdure.core.host import Environ, Host
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.tools import ToolResult
from perdure.core.values import dumps
from perdure.project.catalog import Project
from perdure.run.failures import UNKNOWN
from perdure.run.run import Run
from perdure.toolkit.execution.job import Job, JobResult
from perdure.toolkit.execution.server_files import ServerFiles, workspaces_folder

__all__ = ["Job", "JobResult", "JobRunner", "JobRunners", "as_tool_result", "workspaces_folder"]


@dataclass(frozen=True)
class JobRunner:
    """Runs one person's jobs, wherever the settings and this machine allow."""

    server: ServerFiles
    user: User
    terminal_folder: Path | None = None

    def check_available(self) -> None:
        settings = self.server.settings
        if not settings.script_execution:
            raise ToolError("Scripts and commands are turned off by `script_execution = false`.")
        if settings.sign_in_is_on(self.user) and not settings.sandbox_url:
            raise ToolError(
                "With sign-in on, scripts and commands need the sandbox: start `perdure sandbox`, "
                "and set SANDBOX_URL and SANDBOX_AUTH_TOKEN."
            )

    async def confines(self) -> bool:
        from perdure.toolkit.execution.confined import working_bubblewrap

        return bool(self.server.settings.sandbox_url or await asyncio.to_thread(working_bubblewrap))

    async def run(self, job: Job) -> JobResult:
        """Raises ToolError if the job cannot be run. Cancelling this ends the job's processes."""
        self.check_available()
        settings = self.server.settings
        if settings.sandbox_url and settings.sandbox_auth_token:
            from perdure.toolkit.execution.remote import run_remotely

            token = settings.sandbox_auth_token.get_secret_value()
            return await run_remotely(job, settings.sandbox_url, token)
        from perdure.toolkit.execution.confined import run_confined, working_bubblewrap
        from perdure.toolkit.execution.local import run_locally

        if bwrap := await asyncio.to_thread(working_bubblewrap):
            return await run_confined(bwrap, job, self.server, self.terminal_folder)
        return await run_locally(job)


def as_tool_result(result: JobResult) -> ToolResult:
    """Nobody knows how much of its work a job had done when it was stopped."""
    data = {"stdout": result.stdout, "stderr": result.stderr, "exitCode": result.exit_code}
    if result.stopped:
        return ToolResult(dumps(data | {"note": UNKNOWN}), failed=True, unknown=True)
    return ToolResult(dumps(data))


class JobRunners:
    def __init__(self, project: Project, settings: Settings, environ: Environ, host: Host) -> None:
        self._server = ServerFiles(project.root.resolve(), settings, environ)
        self._terminal_folder = host.terminal_folder and host.terminal_folder.resolve()

    def of(self, run: Run) -> JobRunner:
        return JobRunner(self._server, run.user, self._terminal_folder)
