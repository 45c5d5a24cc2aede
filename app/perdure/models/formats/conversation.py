"""A history in the shape that the strictest servers and chat templates take."""

from collections.abc import Sequence
from dataclasses import replace

from perdure.core.messages import Message
from perdure.core.reply import PORTABLE_CALL_ID
from perdure.core.values import digest

# A filler is added, and nothing is merged, so that a request still begins with the one before.
NO_ANSWER = "(No answer yet.)"
NO_QUESTION = "(Go on.)"
SHORT_ID_LENGTH = 9


def alternating(messages: Sequence[Message]) -> list[Message]:
    """The user speaks first, and never straight after the user or a tool."""
    shaped: list[Message] = []
    for message in messages:
        if message.role == "assistant" and not (message.tool_calls or message.text.strip()):
            continue
        previous = shaped[-1].role if shaped else "assistant"
        if message.role == "user" and previous != "assistant":
            shaped.append(Message("assistant", NO_ANSWER, id=""))
        elif message.role == previous == "assistant":
            shaped.append(Message("user", NO_QUESTION, id=""))
        shaped.append(message)
    return shaped


def with_fitting_ids(messages: Sequence[Message], *, short: bool) -> list[Message]:
    """Another model or a client may have written them. Each gets the same id in every request."""
    fitted, taken, renamed = [], set[str](), dict[str | None, str]()

    def fit(call_id: str) -> str:
        new = call_id
        while new in taken or not _fits(new, short):
            new = digest(new)[:SHORT_ID_LENGTH]
        taken.add(new)
        return new

    for message in messages:
        if message.tool_calls:
            ids = [(call, fit(call.id)) for call in message.tool_calls]
            if renamed := {call.id: new for call, new in ids if new != call.id}:
                message = replace(message, tool_calls=tuple(replace(c, id=new) for c, new in ids))
        elif message.tool_call_id in renamed:
            message = replace(message, tool_call_id=renamed[message.tool_call_id])
        fitted.append(message)
    return fitted


def _fits(call_id: str, short: bool) -> bool:
    if short:
        return len(call_id) == SHORT_ID_LENGTH and call_id.isascii() and call_id.isalnum()
    return bool(PORTABLE_CALL_ID.fullmatch(call_id))


def notes_of(message: Message) -> str:
    return "\n\n".join(note.text for note in message.notes)


def with_notes_inside(message: Message) -> Message:
    """For a model that takes no system message here. A person's own words still come last."""
    if not (notes := notes_of(message)):
        return message
    content, first = message.content, message.role == "user"
    if isinstance(content, str):
        content = f"{notes}\n\n{content}" if first else f"{content}\n\n{notes}"
    else:
        part = {"type": "text", "text": notes}
        content = [part, *content] if first else [*content, part]
    return replace(message, content=content, notes=())
