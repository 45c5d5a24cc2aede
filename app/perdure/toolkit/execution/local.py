"""A job as a plain subprocess. It can do whatever the server's user can."""

import os
import sys
from pathlib import Path

from perdure.toolkit.execution.job import Job, JobResult
from perdure.toolkit.execution.process import supervise, unpacked

INHERITED = ("HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR")


async def run_locally(job: Job) -> JobResult:
    async with unpacked(job.files) as files:
        return await supervise(job, job.argv, job.workspace or files, environment(job, files))


def environment(job: Job, files: Path) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    ours, theirs = [str(Path(sys.executable).parent)], os.get_exec_path()
    # A script needs the project's packages; a command should find what the user's shell finds.
    path = os.pathsep.join(ours + theirs if job.files else theirs + ours)
    return {**inherited, **job.env, "PATH": path, "JOB_FILES": str(files)}
