"""An answer that must fit a schema. It is held back until it does, and sent back if it does not."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from perdure.core.errors import ConfigError, RunFailed
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.schemas import LISTED_ERRORS, UnusableSchema, schema_errors
from perdure.core.values import Json, dumps, parse_untrusted, well_formed
from perdure.runs.capability import Capability, Outcome
from perdure.runs.run import Run

# A JSON string holds no line break, so a fence that starts a line is never inside the value.
FENCED = re.compile(
    r"```[\w-]*[ \t]*\r?\n(.*?)\n[ \t]*```|\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL
)
INSTRUCTION = "Your final answer must be only JSON, with no other text, that fits this schema:\n"


@dataclass(frozen=True, slots=True)
class Verdict:
    value: Any = None  # JSON data.
    errors: str = ""


@dataclass(frozen=True)
class Shape:
    schema: Json
    type: Any  # What Python gave, which may be the schema again. None if a takeover lost it.
    prompted: bool
    max_nesting: int

    @staticmethod
    def of(run: Run) -> "Shape | None":
        schema, kind = run.options.get("output_schema"), run.local.get("output_type")
        if schema is None:
            schema, kind = run.agent.output_json_schema, run.agent.output_schema
        if schema is None:
            return None
        prompted = run.agent.output_mode == "prompted"
        return Shape(schema, kind, prompted, run.runtime.settings.max_nesting)

    @cached_property
    def adapter(self) -> TypeAdapter[Any] | None:
        return None if self.type is None or isinstance(self.type, dict) else TypeAdapter(self.type)

    def read(self, text: str) -> Verdict:
        if self.prompted and (blocks := FENCED.findall(text)):
            text = "".join(blocks[-1])
        try:
            value = parse_untrusted(text, self.max_nesting)
        except ValueError as error:
            return Verdict(errors=f"it is not valid JSON ({error})")
        if self.adapter:
            return _read_as(self.adapter, value)
        try:
            errors = schema_errors(value, self.schema)
        except UnusableSchema as error:
            raise ConfigError(f"output-schema: {error}", code="invalid_output_schema") from None
        return Verdict(errors="; ".join(errors)) if errors else Verdict(value)


def _read_as(adapter: TypeAdapter[Any], value: Any) -> Verdict:
    try:
        typed = adapter.validate_json(dumps(value))
    except ValidationError as error:
        faults = error.errors()[:LISTED_ERRORS]
        errors = (f"{'.'.join(['$', *map(str, f['loc'])])}: {f['msg']}" for f in faults)
        return Verdict(errors=well_formed("; ".join(errors)))
    # The caller rebuilds the object from this data, so it is tidied only if nothing is lost.
    try:
        tidy = adapter.dump_json(typed, by_alias=True, round_trip=True, warnings=False)
        return Verdict(parse_untrusted(tidy) if adapter.validate_json(tidy) == typed else value)
    except (ValueError, PydanticSerializationError):
        return Verdict(value)


def invalid_output(errors: str) -> RunFailed:
    return RunFailed(f"The answer does not fit the output schema: {errors}", code="invalid_output")


async def structured_output(run: Run) -> Capability | None:
    if (shape := Shape.of(run)) is None:
        return None
    if not shape.prompted and not run.model.info.structured_output:
        raise ConfigError(
            f"The model {run.model.info.name} has no field for an output schema. "
            "Choose another model, or set output-mode: prompted.",
            code="output_schema_unsupported",
        )
    run.holds_text = True
    return StructuredOutput(run, shape)


class StructuredOutput(Capability):
    def __init__(self, run: Run, shape: Shape) -> None:
        self._run, self._shape = run, shape
        self._verdicts: dict[str, Verdict] = {}

    def _judge(self, message: Message) -> Verdict:
        if message.id not in self._verdicts:
            self._verdicts[message.id] = self._shape.read(message.text)
        return self._verdicts[message.id]

    def sections(self) -> Iterable[str]:
        return [INSTRUCTION + dumps(self._shape.schema)] if self._shape.prompted else ()

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        if not self._shape.prompted:
            request = replace(request, output_schema=self._shape.schema)
        message = await proceed(request)
        if not message.tool_calls and self._judge(message).errors:
            return replace(message, hidden=True)
        return message

    async def review(self, answer: Message) -> bool:
        run = self._run
        if not (errors := self._judge(answer).errors):
            return True
        retries = run.private.get("output_retries", 0)
        if retries >= run.agent.output_retries or run.checkpoint.step >= run.agent.max_steps:
            raise invalid_output(errors)
        run.private["output_retries"] = retries + 1
        again = f"Your answer does not fit the schema: {errors}\nAnswer again, with only the JSON."
        run.add_message(Message("user", again, hidden=True))
        run.save()
        return False

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        outcome, run = await proceed(), self._run
        if outcome.status != "completed" or outcome.pending_calls:
            return outcome
        reason = run.metadata.get("stopReason")
        if reason == "max_steps":
            verdict = self._last_text()
            if verdict.errors:
                run.metadata["outputSchemaError"] = invalid_output(verdict.errors).message
        elif (last := run.history[-1]).role != "assistant" or last.tool_calls:
            raise invalid_output(f"the run stopped at {reason} before it had one")
        elif (verdict := self._judge(last)).errors:
            raise invalid_output(verdict.errors)
        return replace(outcome, result=verdict.value)

    def _last_text(self) -> Verdict:
        run = self._run
        own = [m for m in run.history if m.role == "assistant"][-run.checkpoint.step :]
        last = next((message for message in reversed(own) if message.text), None)
        return self._judge(last) if last else Verdict(errors="the model wrote no text")
