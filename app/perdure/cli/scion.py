"""`perdure scion`."""

import asyncio

import typer

from perdure import process
from perdure.cli.project import enter
from perdure.cli.stdin import read_lines
from perdure.cluster.runs import Submitted
from perdure.cluster.runtime import Runtime
from perdure.core.errors import RunFailed
from perdure.core.identity import LOCAL_USER
from perdure.core.values import new_id
from perdure.run.submission import Submission
from perdure.store import runs
from perdure.web import views
from perdure.web.inputs import said

OPTIONS = {"scion": True, "unattended": True}


async def run_in_scion(agent: str, task: str) -> int:
    """Works until standard input closes and the last run has ended. Returns the exit status."""
    lines = asyncio.Queue[str | None]()
    lines.put_nowait(task)
    read_lines(lambda line: lines.put_nowait(line.strip()), lambda: lines.put_nowait(None))
    enter()
    thread_id, reports = new_id(), []
    async with process.terminal_runtime() as runtime:
        while (line := await lines.get()) is not None:
            if line:
                posted = Submission(
                    agent, LOCAL_USER, [said(line)], thread_id, options=OPTIONS, inbox=True
                )
                reports.append(asyncio.create_task(_report(runtime, await runtime.submit(posted))))
        return 0 if all(await asyncio.gather(*reports)) else 1


async def _report(runtime: Runtime, run: Submitted) -> bool:
    try:
        answer = await views.answer(runtime, run)
    except RunFailed as error:
        typer.echo(f"Error: {error.message}", err=True)
        return False
    if answer["status"] != runs.JOINED:  # Otherwise the run that took the message answers it.
        typer.echo(answer["text"])
    return True
