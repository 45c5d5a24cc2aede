"""A large tool result: the model gets its start, and `read_result` for the rest."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from perdure.core.calling import call_user
from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.messages import Message
from perdure.core.tools import ToolContext
from perdure.core.values import estimate_tokens
from perdure.features.history.window import clip
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.store import messages
from perdure.toolkit.searching import compile_pattern

MOST_TOKENS = 18_000  # Above what the built-in tools cut themselves to.
START_TOKENS = 3000
STEP_SHARE = 0.3  # Of the window, for all the results of one step.
NOTE_TOKENS = 70
AROUND_A_MATCH = 120
SEARCH_SECONDS = 2


def window_of(run: Run) -> int:
    memory, window = run.agent.memory, run.model.info.context_window
    return min(window, memory.max_tokens) if memory and memory.max_tokens else window


def _allowance(window: int, asking: Message) -> float:
    """It depends on nothing that comes later, so a provider's cache of the prompt stays good."""
    return max(min(window * STEP_SHARE / len(asking.tool_calls), MOST_TOKENS), NOTE_TOKENS * 2)


def large_results(history: Sequence[Message], window: int) -> Iterator[tuple[int, float]]:
    """The index of each, and how many tokens it may have."""
    allowed = float(MOST_TOKENS)
    for index, message in enumerate(history):
        if message.tool_calls:
            allowed = _allowance(window, message)
        elif message.role == "tool":
            text = message.text
            if len(text) > allowed * 3 or estimate_tokens(text) > allowed:
                yield index, allowed


def shortened(history: Sequence[Message], window: int) -> list[Message]:
    shown = list(history)
    for index, allowed in large_results(history, window):
        whole = history[index]
        start = clip(whole.text, min(allowed - NOTE_TOKENS, START_TOKENS))
        text = (
            f"{start}\n[The first {len(start)} of {len(whole.text)} characters. To read on or "
            f'search, call read_result with handle "{whole.id}" and an offset or a pattern.]'
        )
        parts = [] if isinstance(whole.content, str) else whole.content
        attached = [part for part in parts if part["type"] != "text"]
        content = [{"type": "text", "text": text}, *attached] if attached else text
        shown[index] = replace(whole, content=content)
    return shown


@tool(effect="read")
async def read_result(
    call: Annotated[Call, ToolContext],
    handle: str,
    offset: Annotated[int, Field(ge=0)] = 0,
    pattern: str | None = None,
) -> str:
    """Read on in a tool result that was shown only in part, or search it.

    Args:
        offset: The character to start from.
        pattern: A regular expression. Each match comes with its offset and the text around it.
    """
    run = call.run
    found = next((message for message in run.record.history if message.id == handle), None)
    found = found or await run.database.read(messages.by_id, run.thread.key, handle)
    if found is None or found.role != "tool":
        raise ToolError(f"No tool result in this conversation has the handle {handle!r:.80}.")
    text = found.text
    if offset >= len(text):
        raise ToolError(f"The result has only {len(text)} characters.")
    asking = next(message for message in reversed(run.record.history) if message.tool_calls)
    tokens = _allowance(window_of(run), asking) - NOTE_TOKENS
    if pattern:
        matches: str = await call_user(_search, text, pattern, offset, tokens)
        return matches
    page = clip(text[offset : offset + int(tokens) * 3], tokens)
    if (end := offset + len(page)) < len(text):
        return f"{page}\n[Read on from offset {end}, of {len(text)} characters.]"
    return page


def _search(text: str, pattern: str, offset: int, tokens: float) -> str:
    expression, lines = compile_pattern(f"(?m){pattern}"), list[str]()
    deadline = time.monotonic() + SEARCH_SECONDS
    try:
        while offset < len(text):
            left = max(deadline - time.monotonic(), 0)
            if not (match := expression.search(text, offset, timeout=left, concurrent=True)):
                break
            at = match.start()
            near = max(at - AROUND_A_MATCH, 0)
            start = max(text.rfind("\n", near, at) + 1, near)
            end = at + len(text[at : at + 2 * AROUND_A_MATCH].partition("\n")[0])
            line = f"{start}: {text[start:end]}"
            if lines and estimate_tokens(line) > tokens:
                return "\n".join([*lines, f"[There are more matches from offset {at}.]"])
            lines.append(clip(line, tokens))
            tokens, offset = tokens - estimate_tokens(line), max(end, at + 1)
    except TimeoutError:
        raise ToolError("The search took too long. Try a simpler pattern.") from None
    return "\n".join(lines) or "[no match]"
