"""AG-UI's forms of messages, and the closing of whatever a stream has left open."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from perdure.core import message_events
from perdure.core.events import Event, EventType, RunFinished, RunOutcome
from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Content, Message
from perdure.core.values import Json

PROTOCOL_VERSION = "1.0"

_Item = tuple[EventType, str, str | None]  # What closes it, its name, and its delegate's run.


def _closer(event: Event) -> Event | None:
    """What closes the thing that this event opens."""
    match event["type"]:
        case EventType.TEXT_MESSAGE_START:
            return {"type": EventType.TEXT_MESSAGE_END, "messageId": event["messageId"]}
        case EventType.REASONING_START:
            return {"type": EventType.REASONING_END, "messageId": event["messageId"]}
        case EventType.REASONING_MESSAGE_START:
            return {"type": EventType.REASONING_MESSAGE_END, "messageId": event["messageId"]}
        case EventType.TOOL_CALL_START:
            return {"type": EventType.TOOL_CALL_END, "toolCallId": event["toolCallId"]}
        case EventType.STEP_STARTED:
            return {"type": EventType.STEP_FINISHED, "stepName": event["stepName"]}
        case EventType.SUBAGENT_STARTED:
            return delegate_stopped()
    return None


def _item(event: Event) -> _Item:
    """The thing that this event would close."""
    kind = event["type"]
    name = event.get("messageId") or event.get("toolCallId") or event.get("stepName")
    kind = EventType.SUBAGENT_ERROR if kind == EventType.SUBAGENT_FINISHED else kind
    return kind, str(name), event.get("subagentRunId")


class OpenItems:
    """Clients refuse an ending, even a cancellation, while anything is open."""

    def __init__(self) -> None:
        self._closers: dict[_Item, Event] = {}

    def see(self, event: Event) -> None:
        if (closer := _closer(event)) is None:
            self._closers.pop(_item(event), None)
            return
        if "subagentRunId" in event:
            closer["subagentRunId"] = event["subagentRunId"]
        self._closers[_item(closer)] = closer

    def step_details(self) -> Json:
        """The `metadata` with which the run's own open step will finish, to be added to."""
        for closer in self._closers.values():
            if closer["type"] == EventType.STEP_FINISHED and "subagentRunId" not in closer:
                return closer.setdefault("metadata", {})
        return {}

    def closers(self) -> list[Event]:
        """The events that close it all, innermost first."""
        return list(reversed(self._closers.values()))


def run_started(thread_id: str, run_id: str) -> Event:
    return {
        "type": EventType.RUN_STARTED,
        "threadId": thread_id,
        "runId": run_id,
        "protocolVersion": PROTOCOL_VERSION,
    }


def run_finished(thread_id: str, run_id: str, outcome: RunOutcome) -> RunFinished:
    return {
        "type": EventType.RUN_FINISHED,
        "threadId": thread_id,
        "runId": run_id,
        "outcome": outcome,
    }


def delegate_stopped() -> Event:
    message = "The delegate was stopped before it had finished."
    return {"type": EventType.SUBAGENT_ERROR, "code": "cancelled", "message": message}


def snapshot_at(head: int, extra: Sequence[Json] = ()) -> Event:
    return {"type": EventType.MESSAGES_SNAPSHOT, "head": head, "extra": extra}


def custom(name: str, value: object) -> Event:
    return {"type": EventType.CUSTOM, "name": f"perdure.{name}", "value": value}


def whole_message(message: Message) -> list[Event]:
    """The events of a message that was not streamed."""
    whole: list[Event] = []
    if message.reasoning:
        whole += [
            *message_events.reasoning_starts(message.reasoning_id),
            message_events.reasoning_delta(message.reasoning_id, message.reasoning),
            *message_events.reasoning_ends(message.reasoning_id),
        ]
    if message.text:
        start = message_events.text_start(message.id, message.role)
        if signed := _signed(message):
            start["metadata"] = signed["metadata"]
        whole += [
            start,
            message_events.text_delta(message.id, message.text),
            {"type": EventType.TEXT_MESSAGE_END, "messageId": message.id},
        ]
    for call in message.tool_calls:
        whole += [
            message_events.call_start(call, message.id),
            message_events.arguments_delta(call.id, call.arguments),
            {"type": EventType.TOOL_CALL_END, "toolCallId": call.id},
        ]
    return whole


def tool_result(message: Message, **metadata: object) -> Event:
    assert message.tool_call_id is not None
    return {
        "type": EventType.TOOL_CALL_RESULT,
        "messageId": message.id,
        "toolCallId": message.tool_call_id,
        "role": "tool",
        "content": message.content,
        "metadata": outcome_of(message) | metadata,
    }


def outcome_of(result: Message) -> Json:
    outcome = "unknown" if result.unknown else "waiting" if result.waiting else None
    optional = {"outcome": outcome, "editedArgs": result.edited}
    return {"failed": result.failed} | {k: v for k, v in optional.items() if v is not None}


def _signed(message: Message) -> Json:
    """In `metadata`, since clients drop fields that they do not know."""
    author = message.origin and message.origin.author
    named = message.role == "user" and author not in (None, LOCAL_USER.id)
    return {"metadata": {"author": author}} if named else {}


def to_agui(history: Iterable[Message], thread_url: str | None = None) -> list[Json]:
    """With `thread_url`, attachments are links below it, since clients cap a frame's size."""
    shown: list[Json] = []
    for message in history:
        if message.hidden:
            continue
        if message.reasoning:
            shown.append(
                {"id": message.reasoning_id, "role": "reasoning", "content": message.reasoning}
            )
        entry: Json = {"id": message.id, "role": message.role}
        if message.content or message.role != "assistant":
            entry["content"] = _linked(message, thread_url) if thread_url else message.content
        if message.tool_calls:
            entry["toolCalls"] = [
                {
                    "id": c.id,
                    "type": "function",
                    "function": {"name": c.name, "arguments": c.arguments},
                }
                for c in message.tool_calls
            ]
        if message.role == "tool":
            entry |= {"toolCallId": message.tool_call_id, "metadata": outcome_of(message)}
            if message.failed:
                entry["error"] = message.text or "The tool failed."
        if len(entry) > 2:
            entry |= _signed(message)
            if message.role == "assistant" and message.sources:
                entry["metadata"] = entry.get("metadata", {}) | {"sources": list(message.sources)}
            shown.append(entry)
    return shown


def thread_url(base_url: str, thread_id: str) -> str:
    return f"{base_url.rstrip('/')}/api/threads/{quote(thread_id, safe='')}"


def _linked(message: Message, thread_url: str) -> Content:
    if isinstance(message.content, str):
        return message.content
    parts = list(message.content)
    for index, part in enumerate(parts):
        source = part.get("source", {})
        if source.get("type") == "data":
            url = f"{thread_url}/attachments/{message.seq}/{index}"
            parts[index] = {**part, "source": {**source, "type": "url", "value": url}}
    return parts
