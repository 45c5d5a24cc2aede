"""What a call's stream holds: progress, questions, and last the result."""

from contextlib import aclosing

from perdure.core.errors import PerdureError
from perdure.core.events import Event, EventType
from perdure.core.values import Json, now_ms
from perdure.faces.mcp import forms
from perdure.faces.mcp.calls import Call, Joined
from perdure.faces.mcp.errors import failure
from perdure.faces.mcp.tools import result_of
from perdure.web import jsonrpc
from perdure.web.addresses import base_url
from perdure.web.callers import Caller
from perdure.web.pieces import Frame
from perdure.web.retelling import Reteller
from perdure.web.sse import Outgoing, data_frames
from perdure.web.turns import Turn

FIRST_STATELESS = "2026-07-28"  # From then on a question ends the request, and a new one answers.
RESUMABLE = "2025-11-25"  # Earlier clients cannot read an event that has only an id.
RETRY_MS = 5000  # The SDKs try twice, and a server may have to start again meanwhile.
REPEAT_MS = 5000  # Clients put off their timeouts while progress comes.


def is_stateless(version: str) -> bool:
    return version >= FIRST_STATELESS


def response(call: Call, result: Json) -> Json:
    kind = {"resultType": "complete"} if is_stateless(call.version) else {}
    return jsonrpc.result(call.id, kind | result)


class Answer:
    def __init__(self, caller: Caller, call: Call, joined: Joined) -> None:
        self._caller, self._call, self._joined = caller, call, joined
        self._asks_in_stream = call.shows_forms and not is_stateless(call.version)
        self._asked = set[str]()
        self._progress, self._progress_at = "", 0

    async def frames(self, reteller: Reteller) -> Outgoing:
        call, first = self._call, self._joined.first
        if call.version == RESUMABLE:
            yield [Frame(f"{call.event_id(first.id)}\nretry: {RETRY_MS}", "", "")]
        followed = reteller.followed(
            self._caller,
            first.thread_key,
            first.key,
            self._joined.latest.key,
            self._waits_for_reply,
        )
        try:
            async with aclosing(followed):
                async for told in followed:
                    if isinstance(told, Turn):
                        yield data_frames(self._questions(turn := told))
                    elif isinstance(told, list) and call.progress_token is not None:
                        yield data_frames(filter(None, map(self._notice, told)))
            last = response(call, self._result(turn))
        except PerdureError as error:
            error.details |= {"runId": first.id, "threadId": first.thread_id}
            last = failure(error, call.id)
        yield data_frames([last])  # Nothing may wait after it: a client that leaves cancels.

    def _waits_for_reply(self, turn: Turn) -> bool:
        return self._asks_in_stream and turn.state == "interrupted"

    def _questions(self, turn: Turn) -> list[Json]:
        """Those that are new, and word of those that need no reply any more."""
        if not self._asks_in_stream:
            return []
        earlier, self._asked = self._asked, {each["id"] for each in turn.questions}
        gone = [
            {"method": "notifications/cancelled", "params": {"requestId": name}}
            for name in earlier - self._asked
        ]
        new = [
            {"id": each["id"], **forms.elicitation(each)}
            for each in turn.questions
            if each["id"] not in earlier
        ]
        return [{"jsonrpc": "2.0", **each} for each in (*gone, *new)]

    def _result(self, turn: Turn) -> Json:
        if turn.questions and self._call.shows_forms:
            return {
                "resultType": "input_required",
                "inputRequests": {each["id"]: forms.elicitation(each) for each in turn.questions},
                "requestState": self._joined.first.id,
            }
        url = base_url(self._caller.request)
        return result_of(turn, self._joined.latest.agent, url, self._call.version)

    def _notice(self, event: Event) -> Json | None:
        doing, now = _doing(event), now_ms()
        if not doing or (doing == self._progress and now < self._progress_at + REPEAT_MS):
            return None
        # It must always rise, even in a stream that another replica resumes.
        self._progress, self._progress_at = doing, max(now, self._progress_at + 1)
        seconds = (self._progress_at - self._call.began_at) / 1000
        params = {"progressToken": self._call.progress_token, "progress": seconds, "message": doing}
        return {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}


def _doing(event: Event) -> str | None:
    match event["type"]:
        case EventType.STEP_STARTED | EventType.REASONING_MESSAGE_CONTENT:
            return "Thinking"
        case EventType.TEXT_MESSAGE_CONTENT:
            return "Writing"
        case EventType.TOOL_CALL_START:
            return f"Calling {event['toolCallName']}"
        case EventType.ACTIVITY_SNAPSHOT:
            return event["content"].get("message")
    return None
