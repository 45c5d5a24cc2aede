"""A turn as the chunks of one UI message."""

from collections.abc import Collection, Iterable, Sequence

from perdure.core.events import Event, EventType
from perdure.core.messages import Message
from perdure.core.values import Json
from perdure.faces.ai_sdk.history import outcome_of, source_part, value_of
from perdure.faces.ai_sdk.requests import UiPart
from perdure.run import events
from perdure.web.retelling import TakenBack, Told, message_begun_by
from perdure.web.turns import Turn, left_for_client

NAMES = {
    EventType.TEXT_MESSAGE_START: "text-start",
    EventType.TEXT_MESSAGE_CONTENT: "text-delta",
    EventType.TEXT_MESSAGE_END: "text-end",
    EventType.REASONING_MESSAGE_START: "reasoning-start",
    EventType.REASONING_MESSAGE_CONTENT: "reasoning-delta",
    EventType.REASONING_MESSAGE_END: "reasoning-end",
}
# The page merges metadata, so what has gone must be sent as empty.
CLEARED: Json = {"interrupts": [], "waiting": [], "unknownOutcomes": [], "warnings": []}
OURS = {"providerExecuted": True}  # Or the page would run the tool itself.
NEW_STEP: list[Json] = [{"type": "finish-step"}, {"type": "start-step"}]


class Chunks:
    """`held` are the parts that the page has of this message already."""

    def __init__(self, base_url: str, held: Sequence[UiPart] = ()) -> None:
        self._base_url = base_url
        self._known = {part.tool_call_id for part in held}  # A result for any other is an error.
        self._denied = {p.tool_call_id for p in held if p.approval and p.approval.approved is False}
        self._cited = {part.url for part in held if part.type == "source-url"}
        self._calls: dict[str, tuple[str, list[str]]] = {}  # Each one's tool and arguments.
        self._message_id: str | None = None
        self._step: list[Json] | None = None  # The last step's chunks, if this stream began it.
        self._unfinished = set[str]()  # That step's calls.

    def start(self, message_id: str, run_id: str, thread_id: str) -> Json:
        about = CLEARED | {"runId": run_id, "threadId": thread_id, "status": "working"}
        return {"type": "start", "messageId": message_id, "messageMetadata": {"perdure": about}}

    def stored(self, written: Iterable[Message]) -> list[Json]:
        told: list[Event] = []
        for each in written:
            told += (
                [events.tool_result(each)] if each.role == "tool" else events.whole_message(each)
            )
            if each.role == "assistant":
                told.append(events.custom("sources", {"sources": each.sources}))
        return self.of(told)

    def of(self, told: Told) -> list[Json]:
        if isinstance(told, Turn):
            return self._ending(told)
        if isinstance(told, TakenBack):
            self._known -= {chunk.get("toolCallId") for chunk in self._step or ()}
            self._step, self._unfinished = [], set()
            return [{"type": "reset-step"}]
        chunks: list[Json] = []
        for event in told:
            if (begun := message_begun_by(event)) and begun != self._message_id:
                chunks += NEW_STEP[1:] if self._step is None else NEW_STEP if self._step else []
                self._message_id, self._step, self._unfinished = begun, [], set()
            chunks += (made := self._translate(event))
            if self._step is not None:
                self._step += (each for each in made if not each.get("transient"))
        return chunks

    def _translate(self, event: Event) -> list[Json]:
        match event["type"]:
            case kind if kind in NAMES:
                chunk = {"type": NAMES[kind], "id": event.get("messageId")}
                return [chunk | ({"delta": event.get("delta")} if "delta" in event else {})]
            case EventType.TOOL_CALL_START:
                call, name = event["toolCallId"], event["toolCallName"]
                self._calls[call] = name, []
                self._known.add(call)
                self._unfinished.add(call)
                return [{"type": "tool-input-start", "toolCallId": call, "toolName": name, **OURS}]
            case EventType.TOOL_CALL_ARGS:
                call, delta = event["toolCallId"], event["delta"]
                self._calls[call][1].append(delta)
                return [{"type": "tool-input-delta", "toolCallId": call, "inputTextDelta": delta}]
            case EventType.TOOL_CALL_END:
                return [self._input(event["toolCallId"]) | OURS]
            case EventType.TOOL_CALL_RESULT if event["toolCallId"] in self._known:
                outcome = outcome_of(event["content"], event.get("metadata", {}))
                return [self._output(event["toolCallId"], outcome)]
            case EventType.ACTIVITY_SNAPSHOT if event["activityType"] == "progress":
                return [{"type": "data-progress", "data": event["content"], "transient": True}]
            case EventType.CUSTOM if event["name"] == "perdure.sources":
                parts = [source_part(each, self._base_url) for each in event["value"]["sources"]]
                new = [part for part in parts if part.get("url", part["title"]) not in self._cited]
                self._cited |= {part.get("url", part["title"]) for part in new}
                return new
        return []

    def _input(self, call: str) -> Json:
        name, pieces = self._calls[call]
        return _input(call, name, value_of("".join(pieces) or "{}"))

    def _output(self, call: str, outcome: Json) -> Json:
        if not outcome.get("preliminary"):
            self._unfinished.discard(call)
        if call in self._denied and outcome["state"] == "output-error":
            return {"type": "tool-output-denied", "toolCallId": call}
        return {"type": f"tool-{outcome.pop('state')}", "toolCallId": call, **outcome, **OURS}

    def _ending(self, turn: Turn) -> list[Json]:
        about = CLEARED | turn.summary()
        if turn.result["object"] is not None:
            about["object"] = turn.result["object"]
        metadata = {"messageMetadata": {"perdure": about}}
        if (failure := turn.failure or turn.missing_value) and turn.state != "cancelled":
            error = {"type": "error", "errorText": in_words(failure.message, failure.code)}
            return [{"type": "message-metadata", **metadata}, error]
        asked = [] if turn.state == "cancelled" else self._asked_of_page(turn)
        chunks = [*self._set_apart({each["toolCallId"] for each in asked}), *asked]
        reason = "length" if turn.is_cut_short else "stop"
        if asked or turn.state != "completed":
            reason = "tool-calls" if asked else "other"
        chunks += NEW_STEP[:1] if self._step is not None else ()
        chunks += [{"type": "abort"}] if turn.state == "cancelled" else ()
        return [*chunks, {"type": "finish", "finishReason": reason, **metadata}]

    def _asked_of_page(self, turn: Turn) -> list[Json]:
        """Its own tools are handed over last, since until then a call may be taken back."""
        own = {"providerExecuted": False}
        chunks = [self._input(id_) | own for id_ in left_for_client(turn.run) if id_ in self._calls]
        # A part holds one question. Any other of that call's comes after its answer.
        for call, question in {each["toolCallId"]: each for each in turn.questions}.items():
            shown = _input(call, question["metadata"]["tool"], question["metadata"]["arguments"])
            if question["reason"] != "tool_call":
                chunks.append(shown | own | {"toolMetadata": {"question": question}})
                continue
            approval = {"approvalId": question["id"], "reason": question["message"]}
            chunks += (
                shown | OURS,
                {"type": "tool-approval-request", "toolCallId": call, **approval},
            )
        return chunks

    def _set_apart(self, asked: Collection[str]) -> list[Json]:
        """The SDK sends answers only if their step has no other call that is still to end."""
        if not asked or not self._step or self._unfinished.issubset(asked):
            return []
        others = [chunk for chunk in self._step if chunk.get("toolCallId") not in asked]
        return [{"type": "reset-step"}, *others, *NEW_STEP]


def _input(call: str, tool: str, arguments: object) -> Json:
    return {
        "type": "tool-input-available",
        "toolCallId": call,
        "toolName": tool,
        "input": arguments,
    }


def in_words(message: str, code: str) -> str:
    """The SDK's errors are only text."""
    return f"{message} ({code})"
