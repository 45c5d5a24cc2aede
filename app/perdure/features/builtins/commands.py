"""The tools that start a process. Their docstrings are written for the model."""

import asyncio
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.tools import ToolContext, ToolResult
from perdure.core.values import dumps
from perdure.features.builtins.files import read_bytes
from perdure.toolkit.execution import Job, JobRunner, as_tool_result
from perdure.toolkit.execution.job import MAX_SECONDS, TIMED_OUT
from perdure.toolkit.execution.local import run_locally
from perdure.toolkit.output import MAX_CHARACTERS, capped
from perdure.toolkit.workspace import Here

SANDBOX_SECONDS = 60  # For a job to wait its turn and travel.
QUERY_SECONDS = 10
MAX_COMMAND = 100_000

# jq can loop for ever, fill memory and read the environment, so it gets a process of its own.
# It reads files only by `import` and `include`, which cannot follow the leading `. |`.
JQ = f"""
import contextlib, json, os, resource, sys, jq
os.environ.clear()
with contextlib.suppress(ValueError):
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))
try:
    text, size = open("input", encoding="utf-8-sig").read(), 0
    for value in jq.compile(". | " + (sys.argv[1].strip() or ".")).input_text(text):
        line = json.dumps(value, ensure_ascii=False) + "\\n"
        size += sys.stdout.write(line[: {MAX_CHARACTERS + 2}])
        if size > {MAX_CHARACTERS + 1}:
            break
except ValueError as error:
    sys.exit(str(error)[:2000])
"""


@dataclass(frozen=True, slots=True)
class Shell:
    folder: Path
    jobs: JobRunner


@tool(approval=True, timeout=MAX_SECONDS + SANDBOX_SECONDS)
async def bash(
    shell: Annotated[Shell, ToolContext],
    command: Annotated[str, Field(max_length=MAX_COMMAND)],
    timeout_seconds: Annotated[float, Field(gt=0, le=MAX_SECONDS)] = 30,
) -> ToolResult:
    """Run a shell command in the workspace. Only files last: each call gets a new shell."""
    await asyncio.to_thread(shell.folder.mkdir, parents=True, exist_ok=True)
    job = Job(
        ["bash", "-c", "--", command],
        timeout=timeout_seconds,
        workspace=shell.folder,
        max_output=MAX_CHARACTERS // 2,
    )
    result = await shell.jobs.run(job)
    return as_tool_result(result)


@tool(effect="read")
async def json_query(here: Here, query: str, path: str | None = None, json: Any = None) -> str:
    """Run a jq query on JSON, and get each result on a line.

    Args:
        query: Such as `.items[] | select(.price > 5) | .name`.
        path: A file of JSON or JSON Lines.
        json: The JSON itself, in place of `path`.
    """
    if bool(path) == (json not in (None, "")):
        raise ToolError("Give either `path` or `json`.")
    if path:
        data = await asyncio.to_thread(lambda: read_bytes(here, here.resolve(path)))
    else:
        data = (json if isinstance(json, str) else dumps(json)).encode()
    argv = [sys.executable, "-I", "-X", "utf8", "-c", JQ, query]
    result = await run_locally(Job(argv, {"input": data}, timeout=QUERY_SECONDS))
    if result.exit_code == TIMED_OUT:
        raise ToolError(f"The query was stopped after {QUERY_SECONDS} s.")
    if result.exit_code:
        raise ToolError(f"The query failed: {result.stderr.strip()[-2000:]}")
    return capped(result.stdout.rstrip("\n")) or "[no result]"
