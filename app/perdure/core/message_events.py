"""The events in which a message arrives."""

from perdure.core.events import Event, EventType, TextMessageStart
from perdure.core.messages import ToolCall


def text_start(message_id: str, role: str) -> TextMessageStart:
    return {"type": EventType.TEXT_MESSAGE_START, "messageId": message_id, "role": role}


def text_delta(message_id: str, delta: str) -> Event:
    return {"type": EventType.TEXT_MESSAGE_CONTENT, "messageId": message_id, "delta": delta}


def reasoning_starts(message_id: str) -> list[Event]:
    return [
        {"type": EventType.REASONING_START, "messageId": message_id},
        {"type": EventType.REASONING_MESSAGE_START, "messageId": message_id, "role": "reasoning"},
    ]


def reasoning_delta(message_id: str, delta: str) -> Event:
    return {"type": EventType.REASONING_MESSAGE_CONTENT, "messageId": message_id, "delta": delta}


def reasoning_ends(message_id: str) -> list[Event]:
    return [
        {"type": EventType.REASONING_MESSAGE_END, "messageId": message_id},
        {"type": EventType.REASONING_END, "messageId": message_id},
    ]


def call_start(call: ToolCall, message_id: str) -> Event:
    return {
        "type": EventType.TOOL_CALL_START,
        "toolCallId": call.id,
        "toolCallName": call.name,
        "parentMessageId": message_id,
    }


def arguments_delta(call_id: str, delta: str) -> Event:
    return {"type": EventType.TOOL_CALL_ARGS, "toolCallId": call_id, "delta": delta}
