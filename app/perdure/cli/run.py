"""`perdure run`."""

import sys
from contextlib import redirect_stdout

import typer

from perdure import process
from perdure.cli.in_memory import final_result
from perdure.cli.project import PLAIN_ASSISTANT, enter, stand_in_if_empty
from perdure.core.errors import InvalidRequest
from perdure.core.identity import LOCAL_USER
from perdure.core.values import Json, dumps
from perdure.project.markers import is_project
from perdure.run.submission import Submission
from perdure.web.gateway import Gateway
from perdure.web.inputs import said


async def run_once(agent: str, prompt: str | None, as_json: bool) -> int:
    """Returns the exit status."""
    with redirect_stdout(sys.stderr):  # What the project's code prints is not the answer.
        answer = await _answer(agent, prompt)
    del answer["messages"]
    for warning in () if as_json else answer["metadata"].get("warnings", ()):
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(dumps(answer) if as_json else answer["text"])
    return int(answer["status"] == "waiting")


async def _answer(agent: str, prompt: str | None) -> Json:
    root = enter()
    if prompt is None:
        if is_project(root) or agent == PLAIN_ASSISTANT.id:
            raise InvalidRequest('The prompt is missing: perdure run AGENT "PROMPT".')
        agent, prompt = PLAIN_ASSISTANT.id, agent
    stand_in_if_empty(process.current_project().project)
    async with process.terminal_parts() as parts:
        for problem in process.current_project().project.problems:
            if problem.level == "error":
                typer.echo(str(problem), err=True)
        submission = Submission(agent, LOCAL_USER, [said(prompt)], options={"unattended": True})
        return await final_result(parts, await parts.get(Gateway).submit(submission))
