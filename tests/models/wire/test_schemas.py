"""Tool and output schemas, in the forms that providers accept."""

import json
from typing import Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from perdure.core.errors import ModelError
from perdure.core.tools import Tool
from perdure.models.formats.schemas import is_strict, portable
from tests.models.wire.dialects import INPUT, Call, Thought, refusal, stream
from tests.models.wire.provider import answered, found


class Address(BaseModel):
    city: str
    kind: Literal["home", "work"]


class Person(BaseModel):
    home: Address = Field(description="Where they live.")
    others: list[Address]
    age: int = Field(ge=0)


class Tree(BaseModel):
    children: list["Tree"]


def declared(provider):
    return found(provider.body, "parameters", "input_schema", "parametersJsonSchema")


async def test_references_are_inlined_and_mean_the_same(provider, api):
    provider.play(stream(api, "OK"))
    got = await provider.ask(tools=[Tool("add", "Add.", Person.model_json_schema())])
    (schema,) = declared(provider)
    assert (found(schema, "$ref", "$defs"), got.reply.warnings) == ([], [])
    assert schema["properties"]["home"]["description"] == "Where they live."
    fits, home = Draft202012Validator(schema).is_valid, {"city": "Oslo", "kind": "home"}
    assert fits({"home": home, "others": [home], "age": 1})
    assert not fits({"home": home, "others": [home | {"kind": "tent"}], "age": 1})


async def test_a_recursive_schema_is_cut_and_reported_only_where_it_is_refused(provider, api):
    provider.play(refusal(api, 400, "$ref is not supported"), stream(api, "OK"))
    got = await provider.ask(tools=[Tool("plant", "Plant.", Tree.model_json_schema())])
    assert found(provider.requests[0].body, "$ref")
    assert declared(provider)[0]["properties"]["children"]["items"] == {"type": "object"}
    assert "schema of plant was left open" in got.reply.warnings[0]


async def test_a_refused_top_level_union_is_merged_and_reported(provider, api):
    kinds = [{"properties": {"kind": {"const": k}, k: {"type": "string"}}} for k in ("cat", "dog")]
    provider.play(refusal(api, 400, "oneOf is not supported at the top level"), stream(api, "OK"))
    got = await provider.ask(tools=[Tool("pet", "Pet.", {"oneOf": kinds})])
    (schema,) = declared(provider)
    assert (list(schema), list(schema["properties"])) == (
        ["type", "properties"],
        ["kind", "cat", "dog"],
    )
    assert found(schema, "const") == ["cat", "dog"]
    assert "pet were merged" in got.reply.warnings[0]


def test_a_bare_schema_gains_what_openai_demands_and_data_is_not_taken_for_a_schema():
    assert portable("{}") == ({"type": "object", "properties": {}}, True)
    odd = {"$ref": {"type": "array", "default": [{"$ref": "#/x"}]}}
    schema, exact = portable(json.dumps({"properties": odd}))
    assert (schema["properties"], exact) == ({"$ref": odd["$ref"] | {"items": {}}}, True)


def test_references_that_double_at_each_level_stay_small():
    def level(n):
        return {"properties": dict.fromkeys("ab", {"$ref": f"#/$defs/{n + 1}"})}  # noqa: RUF024

    schema, exact = portable(json.dumps(level(0) | {"$defs": {n: level(n) for n in range(60)}}))
    assert (len(json.dumps(schema)) < 50_000, exact) == (True, False)


async def test_a_name_that_providers_refuse_is_changed_on_the_wire_only(provider, api):
    names = ["files/read", "files.read", "9lives", "x" * 80]
    tools = [Tool(name, "A tool.", {}) for name in names]
    provider.play(stream(api, "OK"))
    await provider.ask(tools=tools)
    sent = found(provider.body, "name")
    assert len({name for name in sent if name.isidentifier() and len(name) <= 64}) == 4
    provider.play(stream(api, *(Call(name, ["{}"]) for name in sent)), stream(api, "OK"))
    message = (await provider.ask(tools=tools)).message
    assert [call.name for call in message.tool_calls] == names
    await provider.ask(*answered(message))
    assert set(found(provider.body, "name")) == set(sent)


def test_only_a_closed_schema_without_optional_fields_is_strict():
    closed = {"type": "object", "properties": {"a": {}}, "additionalProperties": False}
    strict = closed | {"required": ["a"]}
    nested = strict | {"properties": {"a": {"type": "array", "items": closed}}}
    schemas = [strict, closed, nested, {"type": "array"}, Person.model_json_schema()]
    assert list(map(is_strict, schemas)) == [True, False, False, False, False]


@pytest.mark.parametrize("api", ["anthropic"])
async def test_an_output_schema_that_anthropic_refuses_is_closed_and_keeps_its_bounds(
    provider, api
):
    said = "output_config.format.schema: 'additionalProperties' must be explicitly set to false"
    provider.play(refusal(api, 400, said), stream(api, "{}"), stream(api, "{}"))
    for _ in range(2):
        await provider.ask(output_schema=Person.model_json_schema())
    first, second, third = (found(request.body, "schema")[0] for request in provider.requests)
    assert (first, second) == (Person.model_json_schema(), third)
    assert found(second, "additionalProperties") == [False, False]
    assert second["properties"]["age"]["description"] == '{"minimum":0}'


async def test_an_output_schema_is_never_dropped(provider, api):
    provider.play(refusal(api, 400, "This response_format type is unavailable now"))
    with pytest.raises(ModelError, match="output-mode: prompted"):
        await provider.ask(output_schema=Person.model_json_schema())
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("api", "name"),
    [("openai-chat", "qwen3"), ("openai-responses", "qwen3"), ("google", "gemini-2.5-flash")],
)
async def test_where_a_format_suppresses_calls_it_only_redoes_a_bad_answer(provider, api, name):
    schema, answer = Address.model_json_schema(), '{"city":"Oslo","kind":"home"}'

    async def fits(text):
        return text == answer

    fields = {"tools": [Tool("find", "Find.", {})], "output_schema": schema, "fits": fits}
    provider.connect(model=name)
    provider.play(stream(api, Thought(["Hm."]), Call("find", ["{}"])))
    provider.play(stream(api, "It is in Oslo."), stream(api, answer), stream(api, answer))
    message = (await provider.ask(**fields)).message
    assert (message.tool_calls[0].name, bool(message.opaque)) == ("find", True)
    redone = await provider.ask(*answered(message), **fields)
    assert (redone.deltas(), redone.reply.usage.input_tokens) == ([answer], 2 * INPUT)
    assert (await provider.ask(**fields)).message.text == answer
    formats = [found(r.body, "schema", "responseJsonSchema") for r in provider.requests]
    assert formats == [[], [], [schema], []]
    assert ["tools" in request.body for request in provider.requests] == [True, True, False, True]
