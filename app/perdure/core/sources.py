"""What an answer rests on: only what a tool or a provider reported, and never the model's word."""

from collections.abc import Iterable, Sequence

from perdure.core.messages import Message, Source

MAX_SOURCES = 100  # Of one call, and of one answer.
MAX_TITLE = 300


def distinct(sources: Iterable[Source]) -> tuple[Source, ...]:
    """In the order in which they were first given."""
    found: dict[str, Source] = {}
    for source in sources:
        found.setdefault(source["url"] or source.get("title", ""), source)
    return tuple(found.values())[:MAX_SOURCES]


def since_last_answer(history: Sequence[Message]) -> list[Source]:
    """Those of the tool results that the next answer follows."""
    found: list[Source] = []
    asked: Message | None = None
    for message in reversed(history):
        # A person may add a message while a run works. What an earlier run left is not this one's.
        if asked and _run_of(message) != _run_of(asked):
            break
        if message.role == "tool":
            found[:0] = message.sources
        elif message.hidden:
            continue
        elif message.role == "user":
            asked = message
        elif not message.tool_calls:
            break
    return found


def _run_of(message: Message) -> str | None:
    return message.origin.run_id if message.origin else None


def absolute(source: Source, base_url: str) -> Source:
    """For a client that does not know where this server is mounted."""
    if not source["url"].startswith("/api/"):
        return source
    return {**source, "url": base_url.rstrip("/") + source["url"]}
