"""The ways in which servers that imitate Chat Completions differ."""

import json

import pytest

from perdure.core.errors import ModelError
from perdure.core.messages import Message
from tests.models.wire.dialects import frame, refusal, stream
from tests.models.wire.provider import answered


@pytest.fixture
def api():
    return "openai-chat"


def deltas(*each):
    return [*(frame({"choices": [{"delta": delta}]}) for delta in each), frame("[DONE]")]


def piece(name=None, arguments=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


A, B = '{"a":{}}', '{"b":2}'
TWO_CALLS = {
    "one index": [piece("f", A, index=0, id="x"), piece("g", B, index=0, id="y")],
    "no index or id": [piece("f", A), piece("g", B[:3]), piece(None, B[3:])],
    "one index and id": [piece("f", A, index=0, id="x"), piece("g", B, index=0, id="x")],
    "name repeated": [piece("f", A[:-1]), piece("f", "}"), piece("f", ""), piece("g", B)],
    "name last": [piece(None, A, index=0), piece("f", index=0), piece("g", B, index=1)],
    "objects": [piece("f", json.loads(A), index=0), piece("g", json.loads(B), index=1)],
    "interleaved": [
        *(piece("f", A[:3], index=0), piece("g", B[:3], index=1)),
        *(piece("", A[3:], index=0), piece("", B[3:], index=1)),
    ],
}


@pytest.mark.parametrize("style", TWO_CALLS)
async def test_two_calls_are_two_calls(provider, style):
    provider.play(deltas(*TWO_CALLS[style]))
    calls = (await provider.ask()).message.tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("f", A), ("g", B)]


async def test_a_call_without_arguments_gets_an_empty_object_and_one_without_a_name_fails(provider):
    provider.play(deltas(piece("f")), deltas(piece(None, A)))
    assert (await provider.ask()).message.tool_calls[0].arguments == "{}"
    with pytest.raises(ModelError, match="without a name"):
        await provider.ask()


async def test_content_may_be_a_list_of_thoughts_and_texts(provider):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    provider.play(deltas({"content": [thought]}, {"content": [{"type": "text", "text": "So."}]}))
    message = (await provider.ask()).message
    assert (message.reasoning, message.text) == ("Hm.", "So.")


async def test_a_refusal_is_shown_and_named(provider):
    provider.play(deltas({"refusal": "I cannot."}))
    got = await provider.ask()
    assert (got.message.text, got.reply.stop) == ("I cannot.", "refusal")


async def test_citations_become_sources_once_each(provider):
    source = {"url": "https://example.com", "title": "Example"}
    provider.play(deltas(*[{"content": "So.", "annotations": [{"url_citation": source}]}] * 2))
    assert (await provider.ask()).reply.sources == [source]


async def test_an_error_as_the_finish_reason_is_not_a_success(provider):
    provider.play([frame({"choices": [{"delta": {"content": "Ha"}, "finish_reason": "error"}]})])
    with pytest.raises(ModelError, match="stopped with 'error'"):
        await provider.ask()


async def test_a_server_that_demands_reasoning_on_every_answer_gets_it(provider, api):
    provider.play(refusal(api, 400, "reasoning_content is missing in assistant message"))
    provider.play(stream(api, "OK"))
    await provider.ask(*answered(Message("assistant", "By another model.")))
    assert provider.body["messages"][1]["reasoning_content"] == ""
