import json
from datetime import date
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from perdure import Agent, PerdureError, RunFailed, generate
from perdure.features.structured import shape
from tests.support import Hold, call

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
OSLO = '{"city": "Oslo"}'
SETTINGS = '[models."scripted/plain"]\ncapabilities = ["tools"]\n'


class Invoice(BaseModel):
    total: float = Field(gt=0)
    due: date | None = None


def weather(city: str) -> str:
    """The weather in a city."""
    return "Snow"


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project({"perdure.toml": SETTINGS}))


def sent_schema(request):
    return request.body.get("response_format", {}).get("json_schema", {}).get("schema")


async def test_a_type_gives_an_object_and_a_calls_schema_replaces_the_agents(here, model):
    agent = Agent(output_schema=Invoice)
    model.reply('{"total": 12.5, "due": "2030-01-02"}').reply(OSLO)

    assert (await agent.generate("Read it")).object == Invoice(total=12.5, due=date(2030, 1, 2))
    assert (await agent.generate("Where?", output_schema=CITY)).object == {"city": "Oslo"}
    assert [*map(sent_schema, model.requests)] == [Invoice.model_json_schema(), CITY]


async def test_a_types_own_validators_judge_and_change_the_value_once(here, model):
    def doubled(number):
        assert number != 13, "is unlucky"
        return number * 2

    class Odd(BaseModel):
        number: Annotated[int, AfterValidator(doubled), Field(validation_alias="n")]

    model.reply('{"n": 13}').reply('{"n": 4}')

    assert (await Agent(output_schema=Odd).generate("Pick")).object.number == 8
    assert "$.n: Assertion failed, is unlucky" in model.last.prompt


async def test_the_value_arrives_once_and_no_invalid_or_partial_one_is_sent(here, model):
    model.reply('{"total"', ": -1}").reply('{"total"', ': "3"}')

    events = [event async for event in Agent().stream("Read it", output_schema=Invoice)]

    assert [e.delta for e in events if e.type == "TEXT_MESSAGE_CONTENT"] == ['{"total": "3"}']
    assert events[-1].result == {"total": 3.0, "due": None}
    assert model.last.texts("assistant") == ['{"total": -1}']
    assert "$.total: Input should be greater than 0" in model.last.prompt


@pytest.mark.parametrize(
    ("keys", "requests"),
    [({}, 3), ({"output_retries": 0}, 1), ({"output_retries": 9, "max_steps": 2}, 2)],
)
async def test_retries_end_at_their_number_or_the_step_limit(here, model, keys, requests):
    model.script = lambda request: '{"city": 5}'
    with pytest.raises(RunFailed, match=r"\$\.city: 5 is not of type 'string'") as failed:
        await Agent(output_schema=CITY, **keys).generate("Where?")
    assert (failed.value.code, len(model.requests)) == ("invalid_output", requests)


async def test_the_one_shot_call_has_one_step_and_its_retries(here, model, monkeypatch):
    monkeypatch.setenv("PERDURE_OUTPUT_RETRIES", "1")
    model.reply('{"total": 2}')
    assert (await generate("Read it", output_schema=Invoice)).object == Invoice(total=2)

    for answer, reason in [("Two.", "not valid JSON"), (call("weather"), "limit of 2 steps")]:
        model.reply(answer).reply(answer)
        with pytest.raises(RunFailed, match=reason):
            await generate("Read it", output_schema=Invoice)
    assert len(model.requests) == 5


async def test_tools_are_called_where_a_response_format_would_suppress_them(here, model):
    def server(request):
        if sent_schema(request):
            return OSLO
        return "It snows in Oslo." if request.results else call("weather", city="Oslo")

    model.script = server

    result = await Agent(output_schema=CITY, tools=[weather]).generate("Where does it snow?")

    assert ([c.result for c in result.tool_calls], result.object) == (["Snow"], {"city": "Oslo"})


async def test_native_refuses_a_model_with_no_field_for_a_schema(here, model):
    with pytest.raises(RunFailed, match="output-mode: prompted"):
        await Agent(output_schema=CITY, model="scripted/plain").generate("Where?")
    assert not model.requests


@pytest.mark.parametrize(
    "answer",
    [
        "VALUE",
        "```json\nVALUE\n```",
        "Here it is:\r\n```\r\nVALUE\r\n```\r\nAnything else?",
        "```json VALUE```",
    ],
)
async def test_prompted_works_on_any_model_and_takes_a_fenced_answer(here, model, answer):
    model.reply(answer.replace("VALUE", '{"city": "```Oslo```"}'))
    agent = Agent(output_schema=CITY, model="scripted/plain", output_mode="prompted")

    assert (await agent.generate("Where?")).object == {"city": "```Oslo```"}
    assert json.dumps(CITY, separators=(",", ":")) in model.last.system
    assert sent_schema(model.last) is None


@pytest.mark.parametrize(("text", "value"), [(OSLO, {"city": "Oslo"}), ("Hm", None), ("", None)])
async def test_at_the_step_limit_the_last_text_is_parsed_if_it_can_be(here, model, text, value):
    agent = Agent(output_schema=CITY, tools=[weather], max_steps=1)
    model.reply('{"city": "Rome"}').reply(text, call("weather", city="Oslo"))
    earlier = await agent.generate("Where?")

    result = await agent.generate("And now?", thread_id=earlier.thread_id)

    assert (result.object, "outputSchemaError" in result.metadata) == (value, value is None)
    assert "limit of 1 step" in result.metadata["warnings"][0]


async def test_another_limit_fails_a_run_that_has_no_answer(here, model):
    model.reply(OSLO, call("weather", city="Oslo"))
    with pytest.raises(RunFailed, match="stopped at max_tool_calls"):
        await Agent(output_schema=CITY, tools=[weather], limits={"tool_calls": 0}).generate("Hi")


@pytest.mark.parametrize("schema", [{}, {"type": "integer"}])
async def test_an_empty_schema_binds_too_and_a_false_value_is_kept(here, model, schema):
    model.reply("Nought").reply("0")
    assert (await Agent(output_schema=CITY).generate("Count", output_schema=schema)).object == 0


@pytest.mark.parametrize(
    ("ref", "cause"), [("#/$defs/gone", "leads nowhere"), ("#", "without end")]
)
async def test_a_schema_that_cannot_judge_says_why(here, model, ref, cause):
    model.reply(OSLO)
    with pytest.raises(PerdureError, match=cause):
        await generate("Where?", output_schema={"$ref": ref})


def test_over_http_a_schema_outlasts_a_restart_and_cannot_stall_the_server(
    project, host, model, monkeypatch
):
    files = {"agents/assistant.md": f"---\noutput-schema: {json.dumps(CITY)}\n---\nFind it."}
    server = host(project(files), shutdown_grace_seconds=0)
    model.reply("Oslo").reply(OSLO)
    events = server.chat("Where?")
    assert (events[-1]["result"], events.text) == ({"city": "Oslo"}, OSLO)
    stored = server.json("GET", f"/api/threads/{events.thread_id}/messages")["items"]
    assert sorted(message["content"] for message in stored) == ["Where?", OSLO]

    word = {"type": "string", "pattern": "^(a+)+$"}
    model.reply('"b"').reply(hold := Hold()).reply('"aa"')
    run_id = server.submit(outputSchema=word)["runId"]
    hold.wait()
    server.stop()
    server.start().wait_for_run(run_id, "completed")
    assert server.events(run_id)[-1]["result"] == "aa"
    assert "does not match" in model.last.prompt

    monkeypatch.setattr(shape, "CHECK_SECONDS", 1)
    model.reply(json.dumps("a" * 60 + "!"))
    error = server.wait_for_run(server.submit(outputSchema=word)["runId"])["error"]
    assert (error["code"], "took over" in error["message"]) == ("invalid_output_schema", True)
