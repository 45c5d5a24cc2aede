"""One thread, turn by turn."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from typing import Any

from perdure.cli.chat.api import Api, path
from perdure.cli.chat.decisions import Decisions, is_decision
from perdure.cli.chat.forms import prompt_for, read_field
from perdure.cli.chat.keyboard import Key
from perdure.cli.chat.screen import Screen
from perdure.cli.chat.waiting_calls import WaitingCalls
from perdure.core.errors import PerdureError, Unavailable
from perdure.core.events import EventType
from perdure.core.values import Json, dumps, iso_time, new_id, now_ms

LOOK_SECONDS = 1  # How often it asks for news, while a call waits.
APPROVAL_HINT = "[y]es, [a]lways in this thread, [n]o, or why not"
APPROVALS: dict[str, Json] = {
    **{word: {"approved": True} for word in ("y", "yes")},
    **{word: {"approved": True, "scope": "thread"} for word in ("a", "always")},
    **{word: {"approved": False} for word in ("n", "no")},
}


class Conversation:
    def __init__(self, api: Api, screen: Screen, agent: str, thread_id: str) -> None:
        self._api, self._screen, self._agent, self._thread_id = api, screen, agent, thread_id
        self.lines = asyncio.Queue[str | Key]()
        self.failed = False
        self._live: str | None = None  # The id of the run that is streaming.
        self._posted = list[str]()  # Runs that inbox messages or waits may have started.
        self._shown = set[str]()
        self._decisions = Decisions(api, screen, thread_id)
        self._waiting = WaitingCalls(api, screen, self._decisions, thread_id)
        self._in_order = asyncio.Lock()  # A line that is being retried holds later ones back.
        self._errands = set[asyncio.Task[None]]()

    def typed(self, line: str | Key) -> None:
        """During a run, text goes to its inbox and Ctrl-C cancels it."""
        if self._live is None or line is Key.END:
            self.lines.put_nowait(line)
        elif line is Key.INTERRUPT:
            self._errand(self._api.call("POST", path("runs", self._live, "cancel")))
        elif is_decision(line):
            self._errand(self._decisions.take(line))
        elif line.strip():
            self._errand(self._post(line))

    async def _post(self, line: str) -> None:
        body = {"input": line, "runId": new_id()}
        async with self._in_order:
            posted = await self._api.write_retrying(path("threads", self._thread_id, "inbox"), body)
        self._posted.append(posted["runId"])

    def _errand(self, work: Coroutine[Any, Any, object]) -> None:
        async def attempt() -> None:
            try:
                await work
            except PerdureError as error:
                refused = "" if isinstance(error, Unavailable) else "That was not sent. "
                self._screen.note(refused + error.message, "red")

        self._errands.add(task := asyncio.create_task(attempt()))
        task.add_done_callback(self._errands.discard)

    async def _next_line(self) -> str | Key:
        """A decision can be given at any prompt."""
        while isinstance(line := await self.lines.get(), str) and is_decision(line):
            await self._decisions.take(line)
        return line

    async def hold(self, attach: bool) -> None:
        """Until the input ends."""
        if attach:
            self._shown.update(await self._waiting.ended_runs())
            self._waiting.expect()
            events = self._api.events("GET", path("threads", self._thread_id, "events"))
            if not await self._turn(await self._watch(events, with_history=True)):
                return
        while await self._catch_up():
            try:
                async with asyncio.timeout(LOOK_SECONDS if self._waiting.expected else None):
                    line = await self.lines.get()
            except TimeoutError:
                continue
            if line is Key.END:
                if self._waiting.expected:
                    self._screen.note(f"A call still waits: use --thread {self._thread_id}")
                return
            if line is Key.INTERRUPT:
                self._screen.note("Nothing is running. Ctrl-D leaves.")
            elif is_decision(line):
                await self._decisions.take(line)
            elif line.strip():
                said = {"id": new_id(), "role": "user", "content": line}
                if not await self._turn(await self._watch(self._start([said], []))):
                    return

    async def _catch_up(self) -> bool:
        """Show what has become of the calls that wait. False if the input ended at a question."""
        while self._waiting.expected:
            with suppress(Unavailable):  # The next look may find the server back.
                self._posted += await self._waiting.look(self._shown)
            if not self._posted:
                break
            if not await self._turn([]):
                return False
        return True

    def _start(self, messages: list[Json], resume: list[Json]) -> AsyncIterator[Json]:
        body = {
            "threadId": self._thread_id,
            "runId": new_id(),
            "messages": messages,
            "resume": resume,
        }
        return self._api.events("POST", path("agents", self._agent, "ag-ui"), body)

    async def _turn(self, interrupts: list[Json]) -> bool:
        """All that follows from a run. False if the input ended at a question."""
        while True:
            await asyncio.gather(*self._errands)
            if self._posted:
                # The id leads to whichever run took the message, which may have been shown.
                run_id = (await self._api.call("GET", path("runs", self._posted.pop(0))))["id"]
                if run_id not in self._shown:
                    self._shown.add(run_id)
                    events = self._api.events("GET", path("runs", run_id, "events"))
                    interrupts = await self._watch(events)
                continue
            if not interrupts or await self._waits_for_another(interrupts):
                return True
            answers = []
            for interrupt in interrupts:
                if (answer := await self._ask(interrupt)) is None:
                    return False
                answers.append({"interruptId": interrupt["id"], **answer})
            interrupts = await self._watch(self._start([], answers))

    async def _waits_for_another(self, interrupts: list[Json]) -> bool:
        """On a shared thread, people answer their own requests, and an admin answers any."""
        if not (requester := interrupts[0].get("metadata", {}).get("requester")):
            return False
        me = await self._api.call("GET", path("me"))
        if me["admin"] or me["id"] == requester:
            return False
        for interrupt in interrupts:
            self._screen.note(f"Waiting for {requester} to answer: {interrupt['message']}")
        return True

    async def _watch(self, events: AsyncIterator[Json], with_history: bool = False) -> list[Json]:
        event: Json = {}
        may_be_unknown = with_history
        try:
            async for event in events:
                if event["type"] == EventType.RUN_STARTED:
                    self._live = event["runId"]
                    self._shown.add(event["runId"])
                elif event["type"] == EventType.MESSAGES_SNAPSHOT and with_history:
                    with_history = False
                    self._screen.history(event["messages"])
                elif event["type"] == EventType.TOOL_CALL_RESULT:
                    may_be_unknown |= event.get("metadata", {}).get("outcome") == "unknown"
                elif event["type"] == EventType.CUSTOM and event["name"] == "perdure.waiting":
                    self._waiting.expect()
                self._screen.show(event)
        finally:
            self._live = None
        self.failed |= event["type"] == EventType.RUN_ERROR
        interrupts = list(event.get("outcome", {}).get("interrupts", ()))
        if may_be_unknown or interrupts:
            await self._decisions.show_unknown_outcomes()
        return interrupts

    async def _ask(self, interrupt: Json) -> Json | None:
        about, is_approval = interrupt.get("metadata", {}), interrupt["reason"] == "tool_call"
        asked = interrupt.get("responseSchema", {}).get("properties", {}).get("answer", {})
        if asked.get("type") == "object":
            self._screen.note(interrupt["message"], "yellow")
            return await self._fill_in(asked)
        hint = " / ".join(about.get("choices", ()))
        if "url" in about:
            hint = "\nPress Enter when you have been there."
        if is_approval:
            hint = f"{dumps(about.get('arguments', {}))}\n{APPROVAL_HINT}"
        while interrupt["expiresAt"] > iso_time(now_ms()):
            self._screen.note(f"{interrupt['message']} {hint}", "yellow")
            line = await self._next_line()
            if line is Key.END:
                self._screen.note(f"Still waiting for an answer: use --thread {self._thread_id}")
                return None
            if line is Key.INTERRUPT:
                break
            line = line.strip() or (about["choices"][0] if "url" in about else "")
            if line and is_approval:
                denial = {"approved": False, "reason": line}
                return {"status": "resolved", "payload": APPROVALS.get(line.lower(), denial)}
            if line and line in (about.get("choices") or [line]):
                return {"status": "resolved", "payload": {"answer": line}}
        return {"status": "cancelled"}

    async def _fill_in(self, form: Json) -> Json | None:
        answer: Json = {}
        for name, field in (form["properties"] or {"": {"type": "string"}}).items():
            required = name in form["required"]
            while name not in answer:
                prompt = prompt_for(name, field, required) if name else "Press Enter to agree."
                self._screen.note(prompt, "yellow")
                if (line := await self._next_line()) is Key.END:
                    self._screen.note(
                        f"Still waiting for an answer: use --thread {self._thread_id}"
                    )
                    return None
                if line is Key.INTERRUPT or (line.strip() and not name):
                    return {"status": "cancelled"}
                if not (line.strip() or required):
                    break
                try:
                    answer |= {name: read_field(line.strip(), field)} if line.strip() else {}
                except ValueError as error:
                    self._screen.note(str(error), "red")
        return {"status": "resolved", "payload": {"answer": answer}}
