"""Measuring messages, and finding where a history can be cut."""

from collections.abc import Sequence
from dataclasses import dataclass

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.values import dumps, estimate_tokens

FILL = 0.8  # Of the window. The rest is for the answer.
MESSAGE_TOKENS = 4  # Its role and markers.
ATTACHMENT_TOKENS = 1000


@dataclass(frozen=True, slots=True)
class Room:
    tokens: float  # Of the model's window, which the server's notes fill too.
    messages: float = float("inf")
    said_tokens: float = float("inf")  # The agent's own limit, which counts only the messages.

    def holds(self, messages: Sequence[Message]) -> bool:
        return self.admits(len(messages), sum(map(size, messages)), sum(map(noted, messages)))

    def admits(self, count: int, said: int, notes: int) -> bool:
        return count <= self.messages and said <= self.said_tokens and said + notes <= self.tokens

    def half(self) -> "Room":
        return Room(self.tokens / 2, self.messages / 2, self.said_tokens / 2)

    def less(self, tokens: int) -> "Room":
        return Room(self.tokens - tokens, self.messages, self.said_tokens - tokens)


def noted(message: Message) -> int:
    return sum(estimate_tokens(note.text) for note in message.notes)


def size(message: Message) -> int:
    tokens = MESSAGE_TOKENS + estimate_tokens(message.text)
    for call in message.tool_calls:
        tokens += MESSAGE_TOKENS + estimate_tokens(call.name + call.arguments)
    if not isinstance(message.content, str):
        tokens += ATTACHMENT_TOKENS * sum(part["type"] != "text" for part in message.content)
    return tokens


def tokens_left(request: ModelRequest, window: int) -> float:
    """For messages. Never none: the estimate is cautious, and the provider has the last word."""
    tools = [[tool.name, tool.description, tool.parameters] for tool in request.tools]
    fixed = estimate_tokens(dumps([tools, request.output_schema]))
    fixed += sum(estimate_tokens(each.block) for each in request.context)
    fixed += sum(estimate_tokens(part.text) for part in request.system)
    return max(window * FILL - fixed, window / 10)


def clip(text: str, tokens: float) -> str:
    """The longest start of the text that is estimated at no more than this."""
    most = max(int(tokens) - 1, 1) * 3
    return text[:most].encode()[:most].decode(errors="ignore")


def is_said(message: Message) -> bool:
    return message.role == "user" and not message.hidden


def task_index(messages: Sequence[Message]) -> int:
    """Where the request that is being worked on stands, or -1."""
    return next((i for i in reversed(range(len(messages))) if is_said(messages[i])), -1)


def from_cut(messages: Sequence[Message], cut: int) -> list[Message]:
    """The messages from the one numbered `cut`. A turn that is cut keeps its request."""
    start = next((i for i, message in enumerate(messages) if message.seq >= cut), 0)
    task = task_index(messages[: start + 1])
    return [*(messages[task : task + 1] if 0 <= task < start else ()), *messages[start:]]


def find_cut(messages: Sequence[Message], room: Room) -> int:
    """The index from which as much as fits is kept, and at least the last step.

    Earlier turns go whole, since providers want a user to speak first. The present turn goes
    step by step, so no call is parted from its result.
    """
    task = task_index(messages)
    count, tokens, notes = (
        (1, size(messages[task]), noted(messages[task])) if task >= 0 else (0, 0, 0)
    )
    cut = None
    for index in reversed(range(len(messages))):
        message = messages[index]
        if index != task:
            count, tokens, notes = count + 1, tokens + size(message), notes + noted(message)
        if cut is not None and not room.admits(count, tokens, notes):
            break
        if is_said(message) or (index > task and message.role == "assistant"):
            cut = index
    return cut or 0
