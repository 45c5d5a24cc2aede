"""One call to a server's tool, through all that the server asks of the person on the way."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict, replace

from perdure.core.errors import ToolError
from perdure.core.slots import Slot
from perdure.core.tools import ToolResult
from perdure.core.values import Json
from perdure.features.mcp.access import Access
from perdure.features.mcp.held import Asker, HeldCalls
from perdure.features.mcp.pool import Pool
from perdure.features.mcp.questions import replies_to, slot_of
from perdure.features.mcp.remote_tool import InputNeeded, Listener, Request
from perdure.features.mcp.target import Lost, ServerDown
from perdure.run.context import Call, Suspend

# By call: the round that it has reached, and what the server asked in it.
ASKED = Slot[dict[str, Json]]("mcp_asked", lasts="turn")
MAX_ROUNDS = 20
RETRY_SECONDS = 0.25  # Before coming back to a server that asks nothing, and is not yet done.


class RemoteCall:
    def __init__(
        self, pool: Pool, held: HeldCalls, access: Access, call: Call, warn: Callable[[str], None]
    ) -> None:
        self._pool, self._held, self._access, self._call = pool, held, access, call
        self._asker = Asker(
            call.user,
            call.run.thread.key,
            call.progress,
            warn,
            lambda question, number: call.derived_id(slot_of(question, number)),
        )

    async def result(self, request: Request) -> ToolResult:
        """Raises ServerDown, or Suspend. The run that resumes calls this again."""
        call, key = self._call, self._call.derived_id("")
        kept = (ASKED.get(call.run) or {}).pop(key, None)
        number = kept["round"] if kept else 1
        step = InputNeeded(**kept["asked"]) if kept else await self._start(request)
        while isinstance(step, InputNeeded):
            if number > MAX_ROUNDS:
                raise ServerDown(f"asked for more input {MAX_ROUNDS} times", sent=True)
            try:
                replies = replies_to(call, self._access.server, step.questions, number)
            except Suspend:
                ASKED.setdefault(call.run, {})[key] = {"round": number, "asked": asdict(step)}
                raise
            number += 1
            if step.held is None:
                step = await self._again(replace(request, replies=replies, state=step.state), step)
                continue
            try:
                step = await self._held.resume(step, replies, self._asker)
            except Lost:
                if request.tool.effect == "write" or not kept:
                    raise
                # Its questions have the same ids as before, so they have their answers.
                kept, number, step = None, 1, await self._start(request)
        return step

    async def _again(self, request: Request, asked: InputNeeded) -> ToolResult | InputNeeded:
        if not asked.questions:
            await asyncio.sleep(RETRY_SECONDS)
        step = await self._start(request)
        declined = any(reply["action"] != "accept" for reply in (request.replies or {}).values())
        if declined and isinstance(step, InputNeeded) and step.questions == asked.questions:
            raise ToolError("The tool did not finish: nobody answered its server's question.")
        return step

    async def _start(self, request: Request) -> ToolResult | InputNeeded:
        access, pool, secrets = self._access, self._pool, self._call.run.secrets

        async def send(listener: Listener) -> ToolResult | InputNeeded:
            try:
                step = await access.send(lambda target: pool.call(target, request, listener))
            except ServerDown as failure:
                failure.args = (secrets.masked(access.hidden(str(failure))),)
                raise
            # Here, since the result of a call that is held passes through the database.
            for mask in filter(None, (access.token_mask, secrets.mask)):
                if isinstance(step, ToolResult):
                    step = replace(step, content=mask.content(step.content))
            return step

        return await self._held.start(send, self._asker)
