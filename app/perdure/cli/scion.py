"""`perdure scion`."""

import asyncio

import typer

from perdure import process
from perdure.cli.in_memory import final_result
from perdure.cli.project import enter
from perdure.cli.stdin import read_lines
from perdure.cluster.runs import Submitted
from perdure.core.errors import RunFailed
from perdure.core.identity import LOCAL_USER
from perdure.core.parts import Parts
from perdure.core.values import new_id
from perdure.run.submission import Submission
from perdure.store import runs
from perdure.web.gateway import Gateway
from perdure.web.inputs import said

OPTIONS = {"scion": True, "unattended": True}


async def run_in_scion(agent: str, task: str) -> int:
    """Works until standard input closes and the last run has ended. Returns the exit status."""
    lines = asyncio.Queue[str | None]()
    lines.put_nowait(task)
    read_lines(lambda line: lines.put_nowait(line.strip()), lambda: lines.put_nowait(None))
    enter()
    thread_id, reports = new_id(), []
    async with process.terminal_parts() as parts:
        while (line := await lines.get()) is not None:
            if line:
                posted = Submission(
                    agent, LOCAL_USER, [said(line)], thread_id, options=OPTIONS, inbox=True
                )
                run = await parts.get(Gateway).submit(posted)
                reports.append(asyncio.create_task(_report(parts, run)))
        return 0 if all(await asyncio.gather(*reports)) else 1


async def _report(parts: Parts, run: Submitted) -> bool:
    try:
        answer = await final_result(parts, run)
    except RunFailed as error:
        typer.echo(f"Error: {error.message}", err=True)
        return False
    if answer["status"] != runs.JOINED:  # Otherwise the run that took the message answers it.
        typer.echo(answer["text"])
    return bool(answer["status"] != "waiting")
