"""The one place where a model's deltas become AG-UI events and a message."""

import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from perdure.core import message_events
from perdure.core.events import Event, EventType
from perdure.core.messages import Message, Source, ToolCall
from perdure.core.usage import Usage
from perdure.core.values import Json, new_id, well_formed

Emit = Callable[[Event], None]
# Only "end" is a whole answer. After any other, a call may hold less than the model meant.
Stop = Literal["end", "length", "refusal", "unknown"]

PORTABLE_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")  # What every provider accepts back.
RANDOM_ID_LENGTH = 16  # A shorter one may be a counter that starts again with each request.


@dataclass(slots=True)
class _Stream:
    """One growing text. Half a surrogate pair waits here for the delta that completes it."""

    event: Callable[[str], Event]  # Of a delta.
    pieces: list[str] = field(default_factory=list)
    held: str = ""

    def add(self, delta: str, emit: Emit) -> None:
        if self.held or not delta.isascii():
            delta, self.held = self.held + delta, ""
            if "\ud800" <= delta[-1] <= "\udbff":
                delta, self.held = delta[:-1], delta[-1]
            delta = well_formed(delta)
        if delta:
            self.pieces.append(delta)
            emit(self.event(delta))

    def finish(self, emit: Emit) -> str:
        if self.held:
            self.held = ""
            self.add("\ufffd", emit)
        return "".join(self.pieces)


class Reply:
    """Adapters write into this as a response arrives."""

    def __init__(
        self,
        emit: Emit = lambda event: None,
        taken_ids: Collection[str] = (),
        more_taken: bool = False,
    ) -> None:
        """With `more_taken`, the thread may hold call ids besides `taken_ids`."""
        self.model = ""  # provider/model of whichever model answered.
        self.response_model = ""  # As its provider named it, which may resolve an alias or a route.
        self.usage = Usage()
        self.stop: Stop = "end"
        self.opaque: Json | None = None
        self.warnings: list[str] = []  # What was asked for and could not be honoured.
        self.sources: list[Source] = []  # From a provider's own tools.
        self._emit, self._taken_ids = emit, set(taken_ids)
        self._shortest_id = RANDOM_ID_LENGTH if more_taken else 1
        self._blank = Message("assistant")
        self._text: _Stream | None = None
        self._reasoning: _Stream | None = None
        self._reasoning_open = False
        self._calls: dict[Hashable, tuple[ToolCall, _Stream]] = {}
        self._message: Message | None = None

    @property
    def started(self) -> bool:
        """Whether anything was written. A request may be sent again only while nothing was."""
        return bool(self._text or self._reasoning or self._calls)

    @property
    def has_text(self) -> bool:
        return self._text is not None

    @property
    def written(self) -> str:
        """All that the model has written so far."""
        streams = [self._text, self._reasoning, *(stream for _, stream in self._calls.values())]
        return "".join(piece for stream in streams if stream for piece in stream.pieces)

    def text(self, delta: str) -> None:
        if not delta:
            return
        if self._reasoning_open:
            self._end_reasoning()
        if self._text is None:
            self._emit(message_events.text_start(self._blank.id, "assistant"))
            self._text = _Stream(partial(message_events.text_delta, self._blank.id))
        self._text.add(delta, self._emit)

    def reasoning(self, delta: str) -> None:
        if not delta:
            return
        if not self._reasoning_open:
            self._reasoning_open = True
            for event in message_events.reasoning_starts(self._blank.reasoning_id):
                self._emit(event)
        if self._reasoning is None:
            self._reasoning = _Stream(
                partial(message_events.reasoning_delta, self._blank.reasoning_id)
            )
        self._reasoning.add(delta, self._emit)

    def call(self, key: Hashable, call_id: str | None, name: str) -> str:
        """Open a call, which the adapter knows as `key`. Returns the unique id that it got."""
        if self._reasoning_open:
            self._end_reasoning()
        call_id = call_id or ""
        may_repeat = call_id in self._taken_ids or len(call_id) < self._shortest_id
        if may_repeat or not PORTABLE_CALL_ID.fullmatch(call_id):
            call_id = f"call_{new_id().replace('-', '')}"
        self._taken_ids.add(call_id)
        call = ToolCall(call_id, well_formed(name), "")
        self._calls[key] = call, _Stream(partial(message_events.arguments_delta, call_id))
        self._emit(message_events.call_start(call, self._blank.id))
        return call_id

    def arguments(self, key: Hashable, delta: str) -> None:
        if delta:
            self._calls[key][1].add(delta, self._emit)

    def close(self) -> Message:
        """End whatever is open, and return the message as it stands."""
        if self._message is None:
            if self._reasoning_open:
                self._end_reasoning()
            self._message = Message(
                "assistant",
                self._end_text(),
                self._blank.id,
                tuple(self._end_call(call, stream) for call, stream in self._calls.values()),
                reasoning="".join(self._reasoning.pieces) if self._reasoning else "",
                sources=tuple(self.sources),
                opaque=self.opaque,
            )
        return self._message

    def _end_text(self) -> str:
        if self._text is None:
            return ""
        text = self._text.finish(self._emit)
        self._emit({"type": EventType.TEXT_MESSAGE_END, "messageId": self._blank.id})
        return text

    def _end_call(self, call: ToolCall, stream: _Stream) -> ToolCall:
        if not stream.pieces:
            stream.add("{}", self._emit)
        arguments = stream.finish(self._emit)
        self._emit({"type": EventType.TOOL_CALL_END, "toolCallId": call.id})
        return ToolCall(call.id, call.name, arguments)

    def _end_reasoning(self) -> None:
        assert self._reasoning is not None
        self._reasoning.finish(self._emit)
        self._reasoning_open = False
        for event in message_events.reasoning_ends(self._blank.reasoning_id):
            self._emit(event)
