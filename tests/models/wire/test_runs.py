"""Whole runs over each format: the real loop and log, and a new runtime for every turn."""

import json

import pytest

from perdure import assembly, process
from perdure.core.host import Host
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.run.submission import Submission
from perdure.store.schema import open_database
from perdure.web import views
from tests.models.wire.dialects import (
    SIGNATURE,
    Call,
    Thought,
    error_event,
    frame,
    refusal,
    stream,
    unfinished,
)
from tests.models.wire.provider import MODELS, found
from tests.support import write_files
from tests.support.client import Events

WEATHER = '''
    from perdure import tool

    @tool(approval=lambda arguments: arguments["city"] == "Rome")
    def weather(city: str) -> str:
        """The weather in a city."""
        return f"Cold in {city}"
'''
OSLO = Call("weather", ['{"city":"Oslo"}'], "call_1")
ROME = Call("weather", ['{"city":"Rome"}'], "call_1")
SEARCHING = ["openai-responses", "anthropic", "google"]


@pytest.fixture
def turn(provider, api, tmp_path):
    async def take(frontmatter, text="Hello", resume=(), files=None):
        settings = f'api = "{api}"\nbase_url = "{provider.url}"\nmodel = "{MODELS[api]}"'
        agent = f"---\n{frontmatter}\n---\nBe brief."
        own = {"perdure.toml": f"[providers.acme]\n{settings}"}
        own |= {} if frontmatter is None else {"agents/assistant.md": agent}
        write_files(tmp_path, own | {"tools/weather.py": WEATHER} | (files or {}))
        loaded = process.load(tmp_path)
        messages = [] if resume else [Message("user", text)]
        submission = Submission("assistant", User("alice"), messages, "thread", resume=resume)
        async with (
            open_database(tmp_path, loaded.settings) as database,
            assembly.build(loaded, database, Host()).running(durable=False) as runtime,
        ):
            key = (await runtime.submit(submission)).key
            entries = [entry async for batch in runtime.following.entries(key) for entry in batch]
            events = Events(json.loads(entry.body) for entry in entries)
            events.result = await database.read(views.result, key)
        return events

    return take


def warnings(events):
    return [warning["message"] for warning in events.custom("perdure.warning")]


def searches(request):
    return "web_search" in str(request.body.get("tools")) or "googleSearch" in str(request.body)


async def test_signed_reasoning_outlasts_an_approval_and_a_restart_unserved(provider, api, turn):
    provider.play(stream(api, Thought(["Hm."]), ROME), stream(api, "Cold."))
    asked = await turn("tools: [weather]\nreasoning: high")
    (interrupt,) = asked.interrupts
    answer = {"interruptId": interrupt["id"], "status": "resolved", "payload": {"approved": True}}
    resumed = await turn("tools: [weather]\nreasoning: high", resume=[answer])
    assert (resumed.results, resumed.text) == (["Cold in Rome"], "Cold.")
    assert [event["delta"] for event in asked.of("REASONING_MESSAGE_CONTENT")] == ["Hm."]
    assert json.dumps(provider.body).count(SIGNATURE) == 1
    assert SIGNATURE not in json.dumps([asked, asked.result, resumed, resumed.result])


async def test_a_call_id_that_repeats_between_steps_runs_each_time(provider, api, turn):
    bergen = Call("weather", ['{"city":"Bergen"}'], OSLO.id)
    provider.play(stream(api, OSLO), stream(api, bergen), stream(api, "Cold."))
    events = await turn("tools: [weather]")
    first, second = (event["toolCallId"] for event in events.of("TOOL_CALL_START"))
    results = {event["toolCallId"]: event["content"] for event in events.of("TOOL_CALL_RESULT")}
    assert results == {first: "Cold in Oslo", second: "Cold in Bergen"}
    ids = found(provider.body, "id", "call_id", "tool_call_id", "tool_use_id")
    assert ids == [first, first, second, second]


async def test_a_step_that_breaks_off_is_taken_back_and_redone(provider, api, turn, monkeypatch):
    monkeypatch.setattr("perdure.run.outages.FIRST_WAIT_SECONDS", 0.001)
    broken = [*unfinished(api, Thought(["Hm."]), "It is", OSLO), error_event(api, "Overloaded")]
    provider.play(broken, stream(api, OSLO), stream(api, "Cold."))
    events = await turn("tools: [weather]")
    assert (events.result["text"], events.results) == ("Cold.", ["Abandoned.", "Cold in Oslo"])
    assert len({event["toolCallId"] for event in events.of("TOOL_CALL_START")}) == 2
    assert provider.requests[0].body == provider.requests[1].body
    assert "Overloaded" in events.custom("perdure.retry")[0]["message"]

    provider.play(*[broken] * 4, stream(api, "OK"))
    failed = await turn("tools: [weather]")
    assert (failed.outcome, "Overloaded" in failed[-1]["message"]) == ("error", True)
    assert (await turn("tools: [weather]", "Again")).text == "OK"


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
async def test_cut_off_arguments_go_back_as_valid_json(provider, api, turn):
    provider.play(stream(api, Call("weather", ['{"city":"Os']), stop="length"), stream(api, "OK"))
    events = await turn("tools: [weather]")
    assert events.results[0].startswith("The tool did not run. The model's answer was cut off")
    history = provider.body.get("messages") or provider.body["input"]
    assert found(history, "arguments", "input") in (["{}"], [{}])


@pytest.mark.parametrize(
    ("stop", "why"), [("length", "cut off"), ("refusal", "refused"), ("novel", "not known")]
)
async def test_a_call_runs_only_if_its_answer_ended_properly(provider, api, turn, stop, why):
    again = Call("weather", ['{"city":"Bergen"}'], "call_3")
    provider.play(stream(api, OSLO, Call("weather", ROME.deltas, "call_2"), stop=stop))
    provider.play(stream(api, again), stream(api, "Cold."))
    events = await turn("tools: [weather]")
    *refused, ran = events.results
    assert [text.startswith("The tool did not run") and why in text for text in refused] == [
        True
    ] * 2
    assert (ran, events.text, events.outcome) == ("Cold in Bergen", "Cold.", "success")
    assert why in warnings(events)[0]


@pytest.mark.parametrize("api", ["openai-chat"])
async def test_a_step_that_is_delivered_whole_keeps_how_it_stopped(provider, api, turn):
    provider.play(stream(api, OSLO, stop="novel"), stream(api, '{"cold":true}'))
    events = await turn("tools: [weather]\noutput-schema: {type: object}")
    assert "response_format" not in provider.requests[0].body
    assert events.results[0].startswith("The tool did not run")


async def test_a_refused_temperature_that_the_agent_set_is_reported(provider, api, turn):
    provider.play(refusal(api, 400, "temperature is not supported"), stream(api, "OK"))
    events = await turn("temperature: 0.5")
    assert events.text == "OK"
    assert "0.5 was left out" in warnings(events)[0]


@pytest.mark.parametrize("api", ["google"])
async def test_the_client_sees_the_sources_of_a_search(provider, api, turn):
    page = {"uri": "https://example.com/oslo", "title": "Oslo"}
    grounding = {"candidates": [{"groundingMetadata": {"groundingChunks": [{"web": page}]}}]}
    provider.play([frame(grounding), *stream(api, "Cold.")])
    events = await turn("provider-tools: [web_search]")
    sources = [{"url": page["uri"], "title": "Oslo"}]
    message_id = events.of("TEXT_MESSAGE_START")[0]["messageId"]
    assert events.custom("perdure.sources") == [{"messageId": message_id, "sources": sources}]
    assert events.result["metadata"]["sources"] == sources


async def test_a_provider_tool_is_sent_only_where_it_is_supported(provider, api, turn):
    provider.play(stream(api, "OK"))
    events = await turn("provider-tools: [web_search]")
    assert (events.text, searches(provider.requests[0])) == ("OK", api in SEARCHING)
    assert not found(provider.body, "parameters", "input_schema", "parametersJsonSchema")
    lacks = f"The model acme/{MODELS[api]} has no provider tool 'web_search', so it was left out."
    assert warnings(events) == ([] if api in SEARCHING else [lacks])


@pytest.mark.parametrize("api", ["anthropic"])
@pytest.mark.parametrize(
    ("more", "sent"),
    [
        ("denied-tools: [web_search]", False),
        ("tools: true", False),
        ("tools: true\ntool-policy: {preloaded: [web_search]}", True),
    ],
)
async def test_a_provider_tool_follows_the_rules_for_tools(provider, api, turn, more, sent):
    provider.play(stream(api, "OK"))
    assert warnings(await turn(f"provider-tools: [web_search]\n{more}")) == []
    assert searches(provider.requests[0]) == sent


@pytest.mark.parametrize("api", ["anthropic"])
async def test_a_provider_tool_with_approvers_is_left_out(provider, api, turn):
    provider.play(stream(api, "OK"))
    (warning,) = warnings(await turn("provider-tools: [web_search]\napprovers: {'web_*': manager}"))
    assert "cannot ask its approvers" in warning and not searches(provider.requests[0])


async def test_a_search_brings_tools_of_both_kinds_for_this_run_and_the_next(provider, api, turn):
    queries = [
        Call("tool_search", [f'{{"query":"{words}"}}'], f"call_{words[0]}")
        for words in ("weather", "current information")
    ]
    provider.play(stream(api, *queries), stream(api, OSLO), stream(api, "OK"), stream(api, "OK"))
    frontmatter = "tools: true\nprovider-tools: [web_search]"
    assert (await turn(frontmatter)).results[-1] == "Cold in Oslo"
    await turn(frontmatter, "Again")
    sent = [("weather" in str(found(r.body, "tools")), searches(r)) for r in provider.requests]
    assert sent == [(False, False), *[(True, api in SEARCHING)] * 3]


@pytest.mark.parametrize("api", ["anthropic"])
async def test_a_project_tool_keeps_its_name_from_a_provider_tool(provider, api, turn):
    provider.play(stream(api, Call("web_search", ['{"city":"Oslo"}'])), stream(api, "OK"))
    files = {"tools/weather.py": WEATHER.replace("def weather", "def web_search")}
    events = await turn("tools: [web_search]\nprovider-tools: [web_search]", files=files)
    assert (events.results, len(provider.body["tools"])) == (["Cold in Oslo"], 1)
    assert "a project tool has that name" in warnings(events)[0]


@pytest.mark.parametrize("api", ["anthropic"])
async def test_a_provider_tool_cannot_be_called_as_a_function(provider, api, turn):
    provider.play(stream(api, Call("web_search", ["{}"])), stream(api, "OK"))
    assert "not a function" in (await turn("provider-tools: [web_search]")).results[0]


@pytest.mark.parametrize("api", ["anthropic"])
@pytest.mark.parametrize(
    "changes",
    [
        '{"system": f"First.\\n\\n{state.system} Last."}',
        '{"parts": ["First.", *state.parts, "Last."]}',
    ],
)
async def test_a_system_part_keeps_its_metadata_through_runtime_state(provider, api, turn, changes):
    mark = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    agent = f"""
        from perdure import Agent
        part = {{"text": "The handbook.", "metadata": {{"anthropic": {mark}}}}}
        agent = Agent(system=[part], resolve_runtime_state=lambda state: {changes})
    """
    provider.play(stream(api, "OK"))
    assert (await turn(None, files={"agents/assistant.py": agent})).text == "OK"
    first, handbook, last = provider.body["system"][:3]
    assert (first["text"], last["text"]) == ("First.", "Last.")
    assert handbook == {"type": "text", "text": "The handbook.", **mark}
