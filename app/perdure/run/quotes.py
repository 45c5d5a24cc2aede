"""What a model call is expected to use, and the most that it can, before it is made."""

from dataclasses import dataclass

from perdure.core.messages import Message
from perdure.core.model import ModelInfo, ModelRequest, Tariff
from perdure.core.usage import Usage
from perdure.core.values import dumps, estimate_tokens

MESSAGE_TOKENS = 4  # Its role and markers.
ATTACHMENT_TOKENS = 1000
BYTES_PER_TOKEN = 3  # In an estimate. No token is less than one byte.
UNSEEN_TOKENS = 2000  # A provider adds words of its own, to explain tools for one.
LONGEST_ANSWER = 128_000  # In tokens, where a model's own limit is not stated.
THOUSAND = 1000


@dataclass(frozen=True, slots=True)
class Quote:
    model: str
    expected: Usage  # Its input. It stands for the call if that is lost.
    most_usd: float | None  # None where the price is not known.
    most_output_tokens: int = 0
    output_price: float | None = None  # Of one token.


def quote(request: ModelRequest, info: ModelInfo) -> Quote:
    read = input_tokens(request)
    if not info.tariffs:
        return Quote(info.name, Usage(read), None, request.max_output_tokens or LONGEST_ANSWER)
    cost = info.tariffs[0].cost
    reading = cost(Usage(read))
    # An answer that must fit a schema may be drafted with tools, then asked for again.
    requests = 2 if request.output_schema is not None and request.tools else 1
    return Quote(
        info.name,
        Usage(read, cost_usd=reading),
        requests * max(_dearest(request, read, each) for each in info.tariffs),
        max(_longest(request, each) for each in info.tariffs),
        (cost(Usage(read, THOUSAND)) - reading) / THOUSAND,
    )


def input_tokens(request: ModelRequest) -> int:
    messages = request.messages
    return (
        fixed_tokens(request) + sum(map(message_tokens, messages)) + sum(map(note_tokens, messages))
    )


def fixed_tokens(request: ModelRequest) -> int:
    """All but its messages and their notes."""
    tools = [[tool.name, tool.description, tool.parameters] for tool in request.tools]
    fixed = estimate_tokens(dumps([tools, request.output_schema]))
    return fixed + sum(estimate_tokens(part.text) for part in request.system)


def note_tokens(message: Message) -> int:
    return sum(estimate_tokens(note.text) for note in message.notes)


def message_tokens(message: Message) -> int:
    tokens = MESSAGE_TOKENS + estimate_tokens(message.text)
    for call in message.tool_calls:
        tokens += MESSAGE_TOKENS + estimate_tokens(call.name + call.arguments)
    return tokens + ATTACHMENT_TOKENS * _attachments(message)


def _attachments(message: Message) -> int:
    parts = () if isinstance(message.content, str) else message.content
    return sum(part["type"] != "text" for part in parts)


def _longest(request: ModelRequest, tariff: Tariff) -> int:
    assumed = min(tariff.context_window, LONGEST_ANSWER)
    own = tariff.max_output_tokens or assumed or LONGEST_ANSWER
    return min(own, request.max_output_tokens or own)


def _dearest(request: ModelRequest, estimate: int, tariff: Tariff) -> float:
    read = min(estimate * BYTES_PER_TOKEN + UNSEEN_TOKENS, tariff.context_window)
    # What a provider makes of these cannot be told from their size.
    if request.provider_tools or any(m.opaque or _attachments(m) for m in request.messages):
        read = tariff.context_window
    written = _longest(request, tariff)
    cached = Usage(read, written, cache_write_input_tokens=read, cache_write_1h_input_tokens=read)
    return max(tariff.cost(Usage(read, written)), tariff.cost(cached))
