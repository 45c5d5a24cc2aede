"""The messages of a thread."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict

from perdure.core.server_words import Note
from perdure.core.values import Json, new_id

# Parts are AG-UI's: {type: "text", text} or {type: "image" | "audio" | "video" | "document",
# source: {type: "data" | "url" | "file", value, mimeType?}}.
Content = str | list[Json]


def text_of(content: Content) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


class Source(TypedDict):
    url: str  # One that starts with `/api/` is this server's, below wherever it is mounted.
    title: NotRequired[str]


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # As the model wrote them, so not always valid JSON.


@dataclass(frozen=True, slots=True)
class Origin:
    author: str | None  # The person's id on a user message, and the agent's on any other.
    run_id: str | None
    created_at: int | None


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: Content = ""
    id: str = field(default_factory=new_id)
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    failed: bool = False  # A tool result that reports a failure.
    reasoning: str = ""
    hidden: bool = False  # The model sees it and clients do not.
    seq: int = 0  # Its number in its thread, once it has joined one.
    unknown: bool = False  # A failed result whose call may have taken effect.
    waiting: bool = False  # It stands in for the result of a call that has yet to end.
    late: str = ""  # On news of a call that waited: that call, in words.
    edited: Json | None = None  # On a result: the arguments that an approver gave its call.
    sources: tuple[Source, ...] = ()  # What a call cited, or what an answer rests on.
    notes: tuple[Note, ...] = ()  # Only in a request: what the server said along with it.
    origin: Origin | None = field(default=None, compare=False)  # Once it has joined a thread.
    # Signed or encrypted blocks that only the adapter which wrote them understands. Never served.
    opaque: Json | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        return text_of(self.content)

    @property
    def reasoning_id(self) -> str:
        """Clients fuse reasoning and text that share an id."""
        return f"{self.id}-reasoning"


def unanswered_calls(history: Sequence[Message]) -> list[ToolCall]:
    """The calls of the last assistant message that have no result yet."""
    answered = set()
    for message in reversed(history):
        if message.role == "assistant":
            return [call for call in message.tool_calls if call.id not in answered]
        answered.add(message.tool_call_id)
    return []
