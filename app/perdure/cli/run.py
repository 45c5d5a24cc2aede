"""`perdure run`."""

import sys
from contextlib import redirect_stdout

import typer

from perdure import process
from perdure.cli.project import enter
from perdure.core.identity import LOCAL_USER
from perdure.core.values import Json, dumps
from perdure.run.submission import Submission
from perdure.web.inputs import said


async def run_once(agent: str, prompt: str, as_json: bool) -> None:
    with redirect_stdout(sys.stderr):  # What the project's code prints is not the answer.
        answer = await _answer(agent, prompt)
    del answer["messages"]
    for warning in () if as_json else answer["metadata"].get("warnings", ()):
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(dumps(answer) if as_json else answer["text"])


async def _answer(agent: str, prompt: str) -> Json:
    enter()
    async with process.terminal_gateway() as gateway:
        for problem in process.current_project().project.problems:
            if problem.level == "error":
                typer.echo(str(problem), err=True)
        submission = Submission(agent, LOCAL_USER, [said(prompt)], options={"unattended": True})
        return await gateway.local_result(await gateway.submit(submission))
