"""Holding a try to what its case expects, but for rubrics."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from perdure.core.schemas import UnusableSchema, schema_errors
from perdure.core.values import dumps, parse_untrusted
from perdure.features.evals.case import Call, Expect
from perdure.features.evals.matching import MadeCall, fits, has_text, missing

FENCE = re.compile(r"\A\s*```\w*\n|\n```\s*\Z")


@dataclass(slots=True)
class Seen:
    """What a try came to."""

    texts: list[str] = field(default_factory=list)  # All that the agent said, the answer last.
    object: Any = None
    calls: list[MadeCall] = field(default_factory=list)
    approvals: list[MadeCall] = field(default_factory=list)  # The calls that asked for one.
    cost_usd: float | None = None
    seconds: float = 0

    @property
    def answer(self) -> str:
        return self.texts[-1] if self.texts else ""


def failures(expect: Expect, seen: Seen) -> Iterator[str]:
    for text in expect.contains:
        if not has_text(seen.answer, text):
            yield f"The answer does not contain {text!r}."
    for text in expect.not_contains:
        if any(has_text(said, text) for said in seen.texts):
            yield f"It said {text!r}."
    for pattern in expect.matches:
        if not re.search(pattern, seen.answer):
            yield f"The answer does not match /{pattern}/."
    yield from _of_calls(expect, seen)
    if expect.object is not None or expect.json_schema is not None:
        yield from _of_data(expect, seen)
    if (most := expect.max_cost_usd) is not None:
        if seen.cost_usd is None:
            yield "Its cost is not known. State the model's prices in perdure.toml."
        elif round(seen.cost_usd - most, 9) > 0:
            yield f"It cost ${seen.cost_usd:.4g}, and may cost ${most:g}."
    if expect.max_seconds is not None and seen.seconds > expect.max_seconds:
        yield f"It took {seen.seconds:.1f} s, and may take {expect.max_seconds:g} s."


def _of_calls(expect: Expect, seen: Seen) -> Iterator[str]:
    if expect.calls == [] and seen.calls:
        yield f"It called {seen.calls[0].name}, and should call nothing."
    for call in missing(expect.calls or (), [made for made in seen.calls if made.valid]):
        refused = any(made.is_a(call) and not made.valid for made in seen.calls)
        yield f"Its call of {call} was refused." if refused else f"It did not call {call}."
    for call in expect.not_calls:
        if any(made.is_a(call) for made in seen.calls):
            yield f"It called {call}."
    if expect.approval is False and seen.approvals:
        yield f"It needed approval for {seen.approvals[0].name}."
    elif expect.approval is True and not seen.approvals:
        yield "No call needed approval."
    elif isinstance(expect.approval, str) and missing([Call(name=expect.approval)], seen.approvals):
        yield f"No call of {expect.approval} needed approval."


def _of_data(expect: Expect, seen: Seen) -> Iterator[str]:
    try:
        data = parse_untrusted(FENCE.sub("", seen.answer)) if seen.object is None else seen.object
    except ValueError:
        yield "The answer is not JSON."
        return
    if expect.object is not None and not fits(data, expect.object):
        yield f"The answer does not have {dumps(expect.object)}."
    try:
        if errors := schema_errors(data, expect.json_schema or {}):
            yield f"The answer does not fit the schema. {'; '.join(errors)}"
    except UnusableSchema as error:
        yield f"The schema cannot be used: {error}"
