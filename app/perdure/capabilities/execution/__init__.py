"""Running a job for `bash` or a skill's script: in the sandbox if there is one, else here."""

from pathlib import Path

from perdure.capabilities.execution.job import Job, JobResult
from perdure.core.errors import ToolError
from perdure.core.settings import Settings

__all__ = ["Job", "JobResult", "run_job", "why_unavailable", "workspaces_folder"]


def workspaces_folder(settings: Settings, root: Path) -> Path:
    return (root / settings.workspace_dir).resolve()


def why_unavailable(settings: Settings) -> str | None:
    if not settings.script_execution:
        return "Scripts and commands are turned off by `script_execution = false`."
    if settings.auth != "none" and not settings.sandbox_url:
        return (
            "With `auth` on, scripts and commands need the sandbox: start `perdure sandbox`, "
            "and set SANDBOX_URL and SANDBOX_AUTH_TOKEN."
        )
    return None


async def run_job(job: Job, settings: Settings) -> JobResult:
    """Raises ToolError if the job cannot be run. Cancelling this ends the job's processes."""
    if reason := why_unavailable(settings):
        raise ToolError(reason)
    if settings.sandbox_url and settings.sandbox_auth_token:
        from perdure.capabilities.execution.remote import run_remotely

        token = settings.sandbox_auth_token.get_secret_value()
        return await run_remotely(job, settings.sandbox_url, token)
    from perdure.capabilities.execution.local import run_locally

    return await run_locally(job)
