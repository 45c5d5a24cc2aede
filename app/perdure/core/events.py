"""The events of a run's log. They are AG-UI's, so that face sends them as they are stored."""

import json
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict, TypeIs

from perdure.core.messages import Content
from perdure.core.values import Json


class EventType(StrEnum):
    RUN_STARTED = "RUN_STARTED"
    RUN_FINISHED = "RUN_FINISHED"
    RUN_ERROR = "RUN_ERROR"
    STEP_STARTED = "STEP_STARTED"
    STEP_FINISHED = "STEP_FINISHED"
    TEXT_MESSAGE_START = "TEXT_MESSAGE_START"
    TEXT_MESSAGE_CONTENT = "TEXT_MESSAGE_CONTENT"
    TEXT_MESSAGE_END = "TEXT_MESSAGE_END"
    REASONING_START = "REASONING_START"
    REASONING_MESSAGE_START = "REASONING_MESSAGE_START"
    REASONING_MESSAGE_CONTENT = "REASONING_MESSAGE_CONTENT"
    REASONING_MESSAGE_END = "REASONING_MESSAGE_END"
    REASONING_END = "REASONING_END"
    TOOL_CALL_START = "TOOL_CALL_START"
    TOOL_CALL_ARGS = "TOOL_CALL_ARGS"
    TOOL_CALL_END = "TOOL_CALL_END"
    TOOL_CALL_RESULT = "TOOL_CALL_RESULT"
    STATE_SNAPSHOT = "STATE_SNAPSHOT"
    STATE_DELTA = "STATE_DELTA"
    MESSAGES_SNAPSHOT = "MESSAGES_SNAPSHOT"
    ACTIVITY_SNAPSHOT = "ACTIVITY_SNAPSHOT"
    SUBAGENT_STARTED = "SUBAGENT_STARTED"
    SUBAGENT_FINISHED = "SUBAGENT_FINISHED"
    SUBAGENT_ERROR = "SUBAGENT_ERROR"
    CUSTOM = "CUSTOM"


ENDINGS = frozenset({EventType.RUN_FINISHED, EventType.RUN_ERROR})
DELTAS = frozenset(
    {EventType.TEXT_MESSAGE_CONTENT, EventType.REASONING_MESSAGE_CONTENT, EventType.TOOL_CALL_ARGS}
)


class RunOutcome(TypedDict):
    type: Literal["success", "interrupt", "cancelled"]
    interrupts: NotRequired[list[Json]]
    pendingToolCallIds: NotRequired[list[str]]


class _Event(TypedDict, total=False):
    timestamp: int
    metadata: Json
    subagentRunId: str  # On a delegate's events, as its caller's log has them.


class RunStarted(_Event):
    type: Literal[EventType.RUN_STARTED]
    threadId: str
    runId: str
    protocolVersion: str


class RunFinished(_Event):
    type: Literal[EventType.RUN_FINISHED]
    threadId: str
    runId: str
    outcome: RunOutcome
    result: NotRequired[Any]
    usage: NotRequired[list[Json]]


class RunError(_Event):
    type: Literal[EventType.RUN_ERROR]
    code: str
    message: str
    usage: NotRequired[list[Json]]


class StepStarted(_Event):
    type: Literal[EventType.STEP_STARTED]
    stepName: str


class StepFinished(_Event):
    type: Literal[EventType.STEP_FINISHED]
    stepName: str


class TextMessageStart(_Event):
    type: Literal[EventType.TEXT_MESSAGE_START]
    messageId: str
    role: str


class TextMessageContent(_Event):
    type: Literal[EventType.TEXT_MESSAGE_CONTENT]
    messageId: str
    delta: str


class TextMessageEnd(_Event):
    type: Literal[EventType.TEXT_MESSAGE_END]
    messageId: str


class ReasoningStart(_Event):
    type: Literal[EventType.REASONING_START]
    messageId: str


class ReasoningMessageStart(_Event):
    type: Literal[EventType.REASONING_MESSAGE_START]
    messageId: str
    role: Literal["reasoning"]


class ReasoningMessageContent(_Event):
    type: Literal[EventType.REASONING_MESSAGE_CONTENT]
    messageId: str
    delta: str


class ReasoningMessageEnd(_Event):
    type: Literal[EventType.REASONING_MESSAGE_END]
    messageId: str


class ReasoningEnd(_Event):
    type: Literal[EventType.REASONING_END]
    messageId: str


class ToolCallStart(_Event):
    type: Literal[EventType.TOOL_CALL_START]
    toolCallId: str
    toolCallName: str
    parentMessageId: str


class ToolCallArgs(_Event):
    type: Literal[EventType.TOOL_CALL_ARGS]
    toolCallId: str
    delta: str


class ToolCallEnd(_Event):
    type: Literal[EventType.TOOL_CALL_END]
    toolCallId: str


class ToolCallResult(_Event):
    type: Literal[EventType.TOOL_CALL_RESULT]
    messageId: str
    toolCallId: str
    role: Literal["tool"]
    content: Content


class StateSnapshot(_Event):
    type: Literal[EventType.STATE_SNAPSHOT]
    snapshot: Json


class StateDelta(_Event):
    type: Literal[EventType.STATE_DELTA]
    delta: list[Json]


class MessagesSnapshot(_Event):
    """The log keeps only where the history ends. A stream fills in `messages` as it sends."""

    type: Literal[EventType.MESSAGES_SNAPSHOT]
    head: int
    extra: Sequence[Json]  # What the client should keep besides.


class ActivitySnapshot(_Event):
    type: Literal[EventType.ACTIVITY_SNAPSHOT]
    messageId: str
    activityType: str
    content: Json


class SubagentStarted(_Event):
    type: Literal[EventType.SUBAGENT_STARTED]
    name: str
    parentToolCallId: str
    parentSubagentRunId: NotRequired[str]


class SubagentFinished(_Event):
    type: Literal[EventType.SUBAGENT_FINISHED]
    outcome: Json
    result: NotRequired[Any]


class SubagentError(_Event):
    type: Literal[EventType.SUBAGENT_ERROR]
    code: str
    message: str


class Custom(_Event):
    type: Literal[EventType.CUSTOM]
    name: str
    value: Any


Delta = TextMessageContent | ReasoningMessageContent | ToolCallArgs
Event = (
    RunStarted
    | RunFinished
    | RunError
    | StepStarted
    | StepFinished
    | TextMessageStart
    | TextMessageContent
    | TextMessageEnd
    | ReasoningStart
    | ReasoningMessageStart
    | ReasoningMessageContent
    | ReasoningMessageEnd
    | ReasoningEnd
    | ToolCallStart
    | ToolCallArgs
    | ToolCallEnd
    | ToolCallResult
    | StateSnapshot
    | StateDelta
    | MessagesSnapshot
    | ActivitySnapshot
    | SubagentStarted
    | SubagentFinished
    | SubagentError
    | Custom
)


def is_delta(event: Event) -> TypeIs[Delta]:
    return event["type"] in DELTAS


def read_event(body: str) -> Event:
    """One from the log. Its `type` is plain text, so compare it with `==` or `match`."""
    event: Event = json.loads(body)
    return event
