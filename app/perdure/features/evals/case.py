"""What a case's file may say."""

import re
from typing import Annotated, Any, Self

from jsonschema import Draft202012Validator, SchemaError, validators
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictBool,
    model_validator,
)

from perdure.core.errors import InvalidRequest
from perdure.core.identity import DEFAULT_TENANT, LOCAL_USER, User
from perdure.core.messages import Content, Message, ToolCall
from perdure.core.section import Names, Section, split_names, switch
from perdure.core.tools import ToolResult
from perdure.core.values import Json, dumps, new_id
from perdure.web.inputs import RunMetadata, TimeZone, said_in_python


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None


def _schema(schema: Json) -> Json:
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is not a JSON Schema: {error.message}") from None
    return schema


def _content(value: object) -> Content:
    try:
        return said_in_python(_filled(value) if isinstance(value, str) else value).content
    except InvalidRequest:
        raise ValueError("must be text, or a list of AG-UI content parts") from None


Text = Annotated[str, AfterValidator(_filled)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Said = Annotated[Content, BeforeValidator(_content)]
Schema = Annotated[Json, AfterValidator(_schema)]
Switch = Annotated[StrictBool, BeforeValidator(switch)]


class Call(Section):
    """It stands for any call of that tool which has these arguments, among others."""

    name: Text
    arguments: Json = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, data: object) -> object:
        return {"name": data} if isinstance(data, str) else data

    def __str__(self) -> str:
        return f"{self.name} {dumps(self.arguments)}" if self.arguments else self.name


class Stated(Call):
    result: Any = None
    error: Text | None = None

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if (self.result is None) == (self.error is None):
            raise ValueError("needs either a `result` or an `error`")
        return self

    @property
    def outcome(self) -> ToolResult:
        if self.error is not None:
            return ToolResult(self.error, failed=True)
        return ToolResult(self.result if isinstance(self.result, str) else dumps(self.result))


Calls = Annotated[list[Call], BeforeValidator(lambda value: _listed(split_names(value)))]


class Earlier(Section):
    user: Said | None = None
    assistant: Text | None = None
    call: Stated | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("needs one of `user`, `assistant` and `call`, each after its own dash")
        return self

    def messages(self) -> list[Message]:
        if self.call is None:
            return [
                Message("user" if self.user else "assistant", self.user or self.assistant or "")
            ]
        made = ToolCall(f"call_{new_id()[:8]}", self.call.name, dumps(self.call.arguments))
        outcome = self.call.outcome
        return [
            Message("assistant", tool_calls=(made,)),
            Message("tool", outcome.content, tool_call_id=made.id, failed=outcome.failed),
        ]


class Expect(Section):
    contains: Texts = Field(default_factory=list)
    not_contains: Texts = Field(default_factory=list)
    matches: Annotated[
        list[Annotated[Text, AfterValidator(_pattern)]], BeforeValidator(_listed)
    ] = Field(default_factory=list)
    calls: Calls | None = None  # An empty list means no call at all.
    not_calls: Calls = Field(default_factory=list)
    approval: Annotated[StrictBool | Text | None, BeforeValidator(switch)] = None
    object: Any = None
    json_schema: Schema | None = Field(default=None, alias="schema")
    max_cost_usd: float | None = Field(default=None, ge=0)
    max_seconds: float | None = Field(default=None, gt=0)
    rubric: Texts = Field(default_factory=list)

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not self.model_dump(exclude_defaults=True):
            raise ValueError("is empty, so the case could never fail")
        return self


class Person(Section):
    id: Text = LOCAL_USER.id
    tenant: Text = DEFAULT_TENANT
    admin: Switch | None = None  # By default, only the local user is one.
    roles: Names = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _from_an_id(cls, data: object) -> object:
        return {"id": data} if isinstance(data, str) else data

    @property
    def as_user(self) -> User:
        admin = self.id == LOCAL_USER.id if self.admin is None else self.admin
        return User(self.id, self.tenant, admin, self.roles)


class ContextEntry(Section):
    description: str
    value: str


class ClientTool(Section):
    name: Text
    description: str = ""
    parameters: Schema = Field(default_factory=lambda: {"type": "object"})


class Case(Section):
    description: str = ""
    agent: Text
    history: list[Earlier] = Field(default_factory=list)
    input: Said
    tools: Annotated[list[Stated], BeforeValidator(_listed)] = Field(default_factory=list)
    real_tools: Names = Field(default_factory=list)
    approve: Switch | None = None  # None ends the try at the question.
    expect: Expect
    user: Person = Person()
    now: AwareDatetime | None = None
    # The rest are a run's options, under the same names.
    time_zone: TimeZone | None = None
    project: str | None = None
    context: list[ContextEntry] | None = None
    state: Json | None = None
    metadata: RunMetadata | None = None
    client_tools: list[ClientTool] | None = None
    output_schema: Schema | None = None

    _name: str = PrivateAttr("")

    @property
    def name(self) -> str:
        return self._name

    def named(self, name: str) -> Self:
        self._name = name
        return self

    def messages(self) -> list[Message]:
        earlier = (message for each in self.history for message in each.messages())
        return [*earlier, Message("user", self.input)]

    def options(self) -> Json:
        return {name: value for name, value in self.model_dump(include={*OPTIONS}).items() if value}


OPTIONS = ("time_zone", "project", "context", "state", "metadata", "client_tools", "output_schema")
