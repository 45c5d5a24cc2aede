"""What every wire format must do, through a real socket."""

import asyncio
import json
from dataclasses import replace

import pytest

from perdure.core.errors import ModelError
from perdure.core.messages import Message
from perdure.core.model import SystemPart
from perdure.core.server_words import Note
from perdure.core.tools import Tool
from perdure.core.usage import Usage
from tests.models.wire.dialects import (
    CACHED,
    FORMATS,
    INPUT,
    OUTPUT,
    SIGNATURE,
    Call,
    Thought,
    error_event,
    refusal,
    stream,
    unfinished,
)
from tests.models.wire.provider import CUT, HANG, KEY, Answer, Provider, answered, found, result

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = Tool("weather", "The weather in a city.", CITY)
OSLO = Call("weather", ['{"city"', ':"Oslo"}'], "call_1")
ROME = Call("weather", ['{"city":"Rome"}'], "call_2")


async def failure_of(provider, **fields):
    with pytest.raises(ModelError) as raised:
        await provider.ask(**fields)
    return raised.value


async def test_text_streams_with_its_usage(provider, api):
    apart = [part for event in stream(api, ["Hello", " wörld 🌍"]) for part in (event, 0.02)]
    provider.play(Answer(apart))
    noted = Message("user", "Hello", notes=(Note("runtime_context", "It is noon."),))
    got = await provider.ask(noted, system=[SystemPart("Be brief.")])
    assert got.deltas() == ["Hello", " wörld 🌍"]
    assert (got.message.text, got.message.opaque) == ("Hello wörld 🌍", None)
    assert got.reply.usage == Usage(INPUT, OUTPUT, cached_input_tokens=CACHED)
    assert (got.reply.stop, got.reply.warnings) == ("end", [])
    sent = json.dumps(provider.body)
    assert sent.index("Be brief.") < sent.index("It is noon.")
    assert found(provider.body, "temperature") == [0]


@pytest.mark.parametrize("stop", ["length", "refusal"])
async def test_an_early_stop_is_named(provider, api, stop):
    provider.play(stream(api, "So", stop=stop))
    got = await provider.ask(max_output_tokens=50)
    assert (got.message.text, got.reply.stop) == ("So", stop)
    assert found(provider.body, "max_tokens", "max_output_tokens", "maxOutputTokens") == [50]


async def test_parallel_calls_keep_their_order_and_get_their_results(provider, api):
    provider.play(stream(api, "Looking.", OSLO, ROME), stream(api, "Cold, and warm."))
    message = (await provider.ask(tools=[WEATHER])).message
    assert [(call.id, call.name, call.arguments) for call in message.tool_calls] == [
        ("call_1", "weather", '{"city":"Oslo"}'),
        ("call_2", "weather", '{"city":"Rome"}'),
    ]
    await provider.ask(*answered(message), tools=[WEATHER])
    ids = found(provider.body, "id", "call_id", "tool_call_id", "tool_use_id")
    assert ids == ["call_1", "call_2", "call_1", "call_2"]


@pytest.mark.parametrize("given", ["", "call_1", "functions.weather:0"])
async def test_empty_repeated_and_unportable_call_ids_are_replaced(provider, api, given):
    provider.play(stream(api, replace(OSLO, id=given), replace(ROME, id=given)), stream(api, "OK"))
    message = (await provider.ask(tools=[WEATHER], into=result(["call_1"]))).message
    ids = [call.id for call in message.tool_calls]
    assert len({*ids, given}) == 3
    assert [json.loads(call.arguments)["city"] for call in message.tool_calls] == ["Oslo", "Rome"]
    await provider.ask(*answered(message), tools=[WEATHER])
    assert found(provider.body, "id", "call_id", "tool_call_id", "tool_use_id") == ids * 2


async def test_a_huge_integer_keeps_its_value_both_ways(provider, api):
    provider.play(stream(api, Call("weather", [f'{{"n":{2**70 + 1}}}'])), stream(api, "OK"))
    message = (await provider.ask(tools=[WEATHER])).message
    assert json.loads(message.tool_calls[0].arguments) == {"n": 2**70 + 1}
    await provider.ask(*answered(message))
    assert str(2**70 + 1) in json.dumps(provider.body)


async def test_split_and_lone_surrogates_spoil_nothing(provider, api):
    provider.play(stream(api, ["a\ud83c", "\udf0d", "b\ud83c", "c\0"]))
    got = await provider.ask(Message("user", "half \udf0d \0"))
    assert got.message.text == "a🌍b\ufffdc\0"
    assert "half \ufffd \0" in found(provider.body, "text") + found(provider.body, "content")


@pytest.mark.parametrize("then", [OSLO, "Cold."])
async def test_reasoning_streams_and_its_signature_goes_back_unserved(provider, api, then):
    provider.play(stream(api, Thought(["Let me ", "see."]), then), stream(api, "OK"))
    got = await provider.ask(tools=[WEATHER], reasoning="high")
    assert got.deltas("REASONING_MESSAGE_CONTENT") == ["Let me ", "see."]
    assert SIGNATURE not in json.dumps(got.events) + repr(got.message)
    provider.connect()  # As after a restart: all that is left is the message's JSON.
    stored = replace(got.message, opaque=json.loads(json.dumps(got.message.opaque)))
    await provider.ask(*answered(stored), tools=[WEATHER], reasoning="high")
    assert json.dumps(provider.body).count(SIGNATURE) == 1


async def test_a_thread_changes_provider_without_its_signed_blocks(provider, api):
    provider.play(stream(api, Thought(["Hm."]), "Looking.", OSLO))
    message = (await provider.ask(tools=[WEATHER])).message
    for other in [*FORMATS, "anthropic-vertex", "google-vertex"]:
        async with Provider(other) as successor:
            successor.connect(provider="other")
            successor.play(stream(other, "Cold."))
            got = await successor.ask(*answered(message, "3 degrees"), tools=[WEATHER])
        sent = json.dumps(successor.body)
        assert got.message.text == "Cold."
        assert all(text in sent for text in ("Looking.", "Oslo", "3 degrees"))
        assert SIGNATURE not in sent


async def test_a_refused_signature_is_left_out_once_and_reported(provider, api):
    provider.play(stream(api, Thought(["Hm."]), "So."), refusal(api, 400, "Invalid signature."))
    provider.play(stream(api, "OK"), stream(api, "OK"))
    history = answered((await provider.ask()).message)
    assert "earlier reasoning" in (await provider.ask(*history)).reply.warnings[0]
    await provider.ask(*history)
    assert [SIGNATURE in json.dumps(r.body) for r in provider.requests[1:]] == [True, False, True]


async def test_an_output_schema_goes_unchanged_in_the_native_field(provider, api):
    provider.play(stream(api, ['{"city":', '"Oslo"}']))
    got = await provider.ask(output_schema=CITY)
    assert json.loads(got.message.text) == {"city": "Oslo"}
    assert found(provider.body, "schema", "responseJsonSchema") == [CITY]


async def test_tools_are_still_called_under_an_output_schema(provider, api):
    provider.play(stream(api, OSLO), stream(api, '{"city":"Oslo"}'))
    message = (await provider.ask(tools=[WEATHER], output_schema=CITY)).message
    assert [call.arguments for call in message.tool_calls] == ['{"city":"Oslo"}']

    async def fits(text):
        return text == '{"city":"Oslo"}'

    got = await provider.ask(*answered(message), tools=[WEATHER], output_schema=CITY, fits=fits)
    assert got.message.text == '{"city":"Oslo"}'


@pytest.mark.parametrize("wanted", [None, 0.5])
async def test_a_refused_temperature_is_left_out_from_then_on(provider, api, wanted):
    said = "Unsupported parameter: 'temperature' is not supported with this model."
    provider.play(refusal(api, 400, said), stream(api, "OK"), stream(api, "OK"))
    for _ in range(2):
        got = await provider.ask(temperature=wanted)
        assert not found(provider.body, "temperature")
        assert ["0.5 was left out" in text for text in got.reply.warnings] == [True] * bool(wanted)
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("status", "said", "code", "advice"),
    [
        (400, "Bad field.", "model_error", "HTTP 400"),
        (404, "No such model.", "model_error", "Check the model's name"),
        (401, f"Wrong key {KEY}.", "model_auth", "ACME_API_KEY"),
        (400, "prompt is too long: 300000 tokens", "context_overflow", "this long"),
        (429, "insufficient_quota", "model_unavailable", "HTTP 429"),
    ],
)
async def test_a_lasting_error_is_explained_and_not_retried(
    provider, api, status, said, code, advice
):
    provider.play(refusal(api, status, said))
    error = await failure_of(provider)
    assert (error.code, len(provider.requests)) == (code, 1)
    assert said.replace(KEY, "[key]").rstrip(".") in error.message
    assert advice in error.message


async def test_passing_errors_are_retried_within_a_bound(provider, api):
    provider.play(refusal(api, 429), [error_event(api, "Overloaded")], stream(api, "OK"))
    assert (await provider.ask()).deltas() == ["OK"]
    provider.play(*[refusal(api, 503, "Down for repairs.")] * 4)
    error = await failure_of(provider)
    assert (error.code, len(provider.requests)) == ("model_unavailable", 6)
    assert "Down for repairs" in error.message


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("error", "Overloaded"), (CUT, "broke"), (b"", "ended before"), (HANG, "sent nothing")],
    ids=["error", "cut", "ended", "silent"],
)
async def test_partial_text_is_neither_a_success_nor_repeated(provider, api, ending, cause):
    provider.connect(idle_seconds=0.4 if ending is HANG else 30)
    ending = error_event(api, "Overloaded") if ending == "error" else ending
    provider.play([*unfinished(api, "Half"), 0.02, ending], stream(api, "Half and half"))
    got = result()
    assert cause in (await failure_of(provider, into=got)).message
    assert (got.deltas(), len(provider.requests)) == (["Half"], 1)


async def test_a_connection_lost_after_the_last_word_spoils_nothing(provider, api):
    whole = stream(api, "All")[: len(unfinished(api, "All")) + 1]
    provider.play([*whole, 0.02, CUT])
    assert (await provider.ask()).message.text == "All"


@pytest.mark.parametrize(
    "answer",
    [
        Answer([b"<html>Welcome</html>"], content_type="text/html"),
        Answer([b'{"hello": 1}'], content_type="application/json"),
        Answer([b"data: [1]\n\n"]),
        Answer([b"data: {oops\n\n"]),
    ],
    ids=["page", "other-json", "list", "broken"],
)
async def test_an_answer_in_no_known_format_is_an_error(provider, answer):
    provider.play(answer)
    assert (await failure_of(provider)).code == "model_error"


async def test_cancelling_aborts_the_request_and_keeps_the_text(provider, api):
    provider.play([*unfinished(api, "Half"), HANG], stream(api, "Next"))
    got = result()
    asking = asyncio.create_task(provider.ask(into=got))
    while not got.deltas():
        await asyncio.sleep(0.005)
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    await asyncio.wait_for(provider.hung_up.wait(), 10)
    assert (got.message.text, got.events[-1]["type"]) == ("Half", "TEXT_MESSAGE_END")
    assert (await provider.ask()).message.text == "Next"
