"""The client of `perdure sandbox`. A failure here is an error, never a reason to run locally."""

from dataclasses import replace
from pathlib import Path

import aiohttp
from pydantic import TypeAdapter, ValidationError

from perdure.core.errors import OutcomeUnknown, ToolError
from perdure.toolkit.execution.job import Job, JobResult

JOB = TypeAdapter(Job)
RESULT = TypeAdapter(JobResult)
CONNECT_SECONDS = 10
QUEUE_SECONDS = 30  # How long the sandbox lets a job wait for a free place.
TRANSFER_SECONDS = 20
BUSY = "It is busy, so nothing was run."


async def run_remotely(job: Job, url: str, token: str) -> JobResult:
    if job.workspace:  # The sandbox may mount the volume elsewhere, so it gets only the name.
        job = replace(job, workspace=Path(job.workspace.name))
    timeout = aiohttp.ClientTimeout(
        total=job.timeout + QUEUE_SECONDS + TRANSFER_SECONDS, connect=CONNECT_SECONDS
    )
    try:
        async with aiohttp.request(
            "POST",
            f"{url.rstrip('/')}/jobs",
            data=aiohttp.BytesPayload(JOB.dump_json(job), content_type="application/json"),
            headers={"Authorization": f"Bearer {token}"},
            timeout=timeout,
            allow_redirects=False,
        ) as response:
            body = await response.text(errors="replace")
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        raise ToolError("The sandbox cannot be reached, so nothing was run.") from None
    except (aiohttp.ClientError, TimeoutError):
        raise OutcomeUnknown("The sandbox stopped answering.") from None
    if response.status >= 500 and body != BUSY:  # A proxy's answer, or a fault after the job.
        raise OutcomeUnknown(f"The sandbox answered {response.status}.")
    if response.status != 200:
        raise ToolError(f"The sandbox answered {response.status}: {body[:500]}")
    try:
        return RESULT.validate_json(body)
    except ValidationError:
        raise ToolError("What answers at SANDBOX_URL is not `perdure sandbox`.") from None
