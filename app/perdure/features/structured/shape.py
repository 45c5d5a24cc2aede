"""Judging a text by a run's output schema."""

import json
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from perdure.core.errors import RunFailed
from perdure.core.schemas import LISTED_ERRORS, UnusableSchema, schema_errors
from perdure.core.values import Json, dumps, parse_untrusted, well_formed
from perdure.run.options import OUTPUT_SCHEMA
from perdure.run.run import Run
from perdure.toolkit.execution.job import TIMED_OUT, Job

CHECK_SECONDS = 10
# With these a short schema can take years to check, and nothing interrupts a thread.
UNBOUNDED = re.compile(
    r'"(pattern|patternProperties|\$ref|\$dynamicRef|\$recursiveRef|unevaluated\w+)":'
)
CHECK = """
import json, sys
from perdure.core.schemas import UnusableSchema, schema_errors
try:
    print(json.dumps(schema_errors(*json.load(open("input", "rb")))))
except UnusableSchema as error:
    sys.exit(str(error))
"""
# A JSON string holds no line break, so a fence that starts a line is never inside the value.
FENCED = re.compile(
    r"```[\w-]*[ \t]*\r?\n(.*?)\n[ \t]*```|\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL
)


@dataclass(frozen=True, slots=True)
class Reading:
    value: Any = None  # JSON data.
    errors: str = ""


@dataclass(frozen=True)
class Shape:
    schema: Json
    type: Any  # What Python gave, which may be the schema again. None if a takeover lost it.
    trusted: bool  # Written by the project's developer, and not sent in a request.
    prompted: bool
    max_nesting: int

    @staticmethod
    def of(run: Run) -> "Shape | None":
        schema, kind = OUTPUT_SCHEMA.get(run), run.local.get("output_type")
        trusted = kind is not None
        if schema is None:
            schema, kind = run.agent.output_json_schema, run.agent.output_schema
            trusted = "agent" in run.local or run.agent.id in run.project.agents
        if schema is None:
            return None
        prompted = run.agent.output_mode == "prompted"
        return Shape(schema, kind, trusted, prompted, run.settings.max_nesting)

    @cached_property
    def adapter(self) -> TypeAdapter[Any] | None:
        return None if self.type is None or isinstance(self.type, dict) else TypeAdapter(self.type)

    async def read(self, text: str) -> Reading:
        if blocks := FENCED.findall(text):
            text = "".join(blocks[-1])
        try:
            value = parse_untrusted(text, self.max_nesting)
        except ValueError as error:
            return Reading(errors=f"it is not valid JSON ({error})")
        if self.adapter:
            return _read_as(self.adapter, value)
        try:
            if self.trusted or not UNBOUNDED.search(dumps(self.schema)):
                errors = schema_errors(value, self.schema)
            else:
                errors = await _errors_in_a_process(value, self.schema)
        except UnusableSchema as error:
            raise RunFailed(f"output-schema: {error}", code="invalid_output_schema") from None
        return Reading(errors="; ".join(errors)) if errors else Reading(value)


async def _errors_in_a_process(value: object, schema: Json) -> list[str]:
    from perdure.toolkit.execution.local import run_locally

    files = {"input": dumps([value, schema]).encode()}
    done = await run_locally(Job([sys.executable, "-c", CHECK], files, timeout=CHECK_SECONDS))
    if done.exit_code == TIMED_OUT:
        raise UnusableSchema(
            f"checking the answer took over {CHECK_SECONDS} s. Simplify the schema."
        )
    if done.exit_code:
        raise UnusableSchema(done.stderr.strip().rpartition("\n")[2])
    errors: list[str] = json.loads(done.stdout)
    return errors


def _read_as(adapter: TypeAdapter[Any], value: Any) -> Reading:
    try:
        typed = adapter.validate_json(dumps(value))
    except ValidationError as error:
        faults = error.errors()[:LISTED_ERRORS]
        errors = (f"{'.'.join(['$', *map(str, f['loc'])])}: {f['msg']}" for f in faults)
        return Reading(errors=well_formed("; ".join(errors)))
    # The caller rebuilds the object from this data, so it is tidied only if nothing is lost.
    try:
        tidy = adapter.dump_json(typed, by_alias=True, round_trip=True, warnings=False)
        return Reading(parse_untrusted(tidy) if adapter.validate_json(tidy) == typed else value)
    except (ValueError, PydanticSerializationError):
        return Reading(value)


def invalid_output(errors: str) -> RunFailed:
    return RunFailed(f"The answer does not fit the output schema: {errors}", code="invalid_output")
