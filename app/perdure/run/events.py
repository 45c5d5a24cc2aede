"""AG-UI's forms of messages, and the closing of whatever a stream has left open."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Content, Message
from perdure.core.values import Json

PROTOCOL_VERSION = "1.0"
ENDINGS = frozenset({"RUN_FINISHED", "RUN_ERROR"})

# For each event that opens something: the event that closes it, and the field that names it.
OPENERS = {
    "TEXT_MESSAGE_START": ("TEXT_MESSAGE_END", "messageId"),
    "TOOL_CALL_START": ("TOOL_CALL_END", "toolCallId"),
    "REASONING_START": ("REASONING_END", "messageId"),
    "REASONING_MESSAGE_START": ("REASONING_MESSAGE_END", "messageId"),
    "STEP_STARTED": ("STEP_FINISHED", "stepName"),
    "SUBAGENT_STARTED": ("SUBAGENT_FINISHED", "subagentRunId"),
}
CLOSERS = dict(OPENERS.values()) | {"SUBAGENT_ERROR": "subagentRunId"}
SUBAGENT_STOPPED: Json = {
    "type": "SUBAGENT_ERROR",
    "code": "cancelled",
    "message": "The delegate was stopped before it had finished.",
}


class OpenItems:
    """Clients refuse an ending, even a cancellation, while anything is open."""

    def __init__(self) -> None:
        self._closers: dict[tuple[str, str, str | None], Json] = {}

    def see(self, event: Json) -> None:
        kind, tag = event["type"], event.get("subagentRunId")
        if kind in OPENERS:
            closer, field = OPENERS[kind]
            tagged = {"subagentRunId": tag} if tag else {}
            self._closers[closer, event[field], tag] = {
                **(SUBAGENT_STOPPED if kind == "SUBAGENT_STARTED" else {"type": closer}),
                field: event[field],
                **tagged,
            }
        elif kind in CLOSERS:
            closer = "SUBAGENT_FINISHED" if kind == "SUBAGENT_ERROR" else kind
            self._closers.pop((closer, event[CLOSERS[kind]], tag), None)

    def annotate(self, kind: str, metadata: Json) -> None:
        for closer in self._closers.values():
            if closer["type"] == kind and "subagentRunId" not in closer:
                closer["metadata"] = metadata

    def closers(self) -> list[Json]:
        """The events that close it all, innermost first."""
        return list(reversed(self._closers.values()))


def run_started(thread_id: str, run_id: str) -> Json:
    ids = {"threadId": thread_id, "runId": run_id}
    return {"type": "RUN_STARTED", **ids, "protocolVersion": PROTOCOL_VERSION}


def run_finished(thread_id: str, run_id: str, outcome: Json) -> Json:
    return {"type": "RUN_FINISHED", "threadId": thread_id, "runId": run_id, "outcome": outcome}


def snapshot_at(head: int, extra: Sequence[Json] = ()) -> Json:
    """Filled in when it is sent. `extra` is messages that the client should keep besides."""
    return {"type": "MESSAGES_SNAPSHOT", "head": head, "extra": extra}


def custom(name: str, value: object) -> Json:
    return {"type": "CUSTOM", "name": f"perdure.{name}", "value": value}


def whole_message(message: Message) -> list[Json]:
    """The events of a message that was not streamed."""
    whole: list[Json] = []
    if message.reasoning:
        named = {"messageId": message.reasoning_id}
        whole += [
            {"type": "REASONING_START", **named},
            {"type": "REASONING_MESSAGE_START", **named, "role": "reasoning"},
            {"type": "REASONING_MESSAGE_CONTENT", **named, "delta": message.reasoning},
            {"type": "REASONING_MESSAGE_END", **named},
            {"type": "REASONING_END", **named},
        ]
    if message.text:
        named = {"messageId": message.id}
        whole += [
            {"type": "TEXT_MESSAGE_START", **named, "role": message.role, **_signed(message)},
            {"type": "TEXT_MESSAGE_CONTENT", **named, "delta": message.text},
            {"type": "TEXT_MESSAGE_END", **named},
        ]
    for call in message.tool_calls:
        named = {"toolCallId": call.id}
        parent = {"parentMessageId": message.id}
        whole += [
            {"type": "TOOL_CALL_START", **named, "toolCallName": call.name, **parent},
            {"type": "TOOL_CALL_ARGS", **named, "delta": call.arguments},
            {"type": "TOOL_CALL_END", **named},
        ]
    return whole


def tool_result(message: Message, **metadata: object) -> Json:
    return {
        "type": "TOOL_CALL_RESULT",
        "messageId": message.id,
        "toolCallId": message.tool_call_id,
        "role": "tool",
        "content": message.content,
        "metadata": outcome_of(message) | metadata,
    }


def outcome_of(result: Message) -> Json:
    return {"failed": result.failed} | ({"outcome": "unknown"} if result.unknown else {})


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
        if len(entry) > 2:
            shown.append(entry | _signed(message))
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
