"""What a Python caller gets from a run."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import TypeAdapter

from perdure.core.messages import Content
from perdure.core.section import snake_case
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, slots=True)
class CallResult:
    id: str
    name: str
    arguments: Any
    result: Content | None  # None while the call waits for an answer.
    failed: bool
    outcome: Literal["unknown", "waiting"] | None = None  # If it may have acted, or has yet to end.


@dataclass(frozen=True, slots=True)
class Result(Generic[T_co]):
    text: str
    object: T_co
    tool_calls: list[CallResult]
    usage: Usage
    messages: list[Json]  # What the run added to its thread, as AG-UI messages.
    metadata: Json
    status: Literal["completed", "interrupted", "waiting", "cancelled"]
    interrupts: list[Json]
    run_id: str
    thread_id: str

    @staticmethod
    def of(answer: Json, schema: Any) -> "Result[Any]":
        fields = {snake_case(name): value for name, value in answer.items()}
        usage = {snake_case(k): v for k, v in answer["usage"].items() if k != "totalTokens"}
        fields |= {
            "usage": Usage(**usage),
            "tool_calls": [CallResult(**c) for c in answer["toolCalls"]],
        }
        if answer["object"] is not None and schema is not None and not isinstance(schema, dict):
            fields["object"] = TypeAdapter(schema).validate_json(dumps(answer["object"]))
        return Result(**fields)
