"""Telling the Scion container runtime what an agent is doing."""

import asyncio
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.slots import Option
from perdure.core.tools import Tool, ToolResult
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Call
from perdure.run.run import Run

logger = logging.getLogger("perdure")

IN_SCION = Option[bool]("scion")  # Given by `perdure scion`.
# Set through `sciontool`, and only Scion takes them back.
STICKY = ("waiting_for_input", "blocked", "completed", "limits_exceeded")


def set_activity(activity: str) -> None:
    file = Path.home() / "agent-info.json"
    try:
        info = json.loads(file.read_bytes())
        if not isinstance(info, dict) or info.get("activity") in STICKY:
            return
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            json.dump(info | {"activity": activity}, draft)
        shutil.copymode(file, draft.name)
        os.replace(draft.name, file)
    except FileNotFoundError:  # This is not Scion.
        pass
    except (OSError, ValueError) as error:
        logger.warning("Could not report to %s: %s", file, error)


@tool(effect="idempotent", timeout=30)
async def sciontool_status(
    status_type: Literal["ask_user", "blocked", "task_completed", "limits_exceeded"], message: str
) -> str:
    """Report that you need an answer, are blocked, have finished the task or have hit a limit."""
    if not (program := shutil.which("sciontool")):
        return "Nothing was reported, since this is not running in Scion."
    text = f" {message}" if message.startswith("-") else message  # Or it would be an option.
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        program,
        "status",
        status_type,
        text,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
    )
    try:
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise ToolError(f"sciontool failed: {errors.decode(errors='replace')[:500]}")
    return "Reported."


STATUS = replace(sciontool_status.tool, source="feature")


class Scion(Capability):
    def tools(self) -> Iterable[Tool]:
        return [STATUS]

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        set_activity("thinking")
        return await proceed(request)

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        set_activity("executing")
        return await proceed(call)

    async def ended(self, outcome: Outcome) -> None:
        set_activity("working")


async def scion(run: Run) -> Capability | None:
    return Scion() if IN_SCION.get(run) else None
