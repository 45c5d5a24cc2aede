"""An answer counts as whole only if the provider says so, in words that are known."""

import json
from typing import get_args

import pytest
from anthropic.types.beta import BetaStopReason
from google.genai.types import FinishReason
from openai.types.chat.chat_completion import Choice
from openai.types.responses import ResponseStatus
from openai.types.responses.response import IncompleteDetails

from tests.models.wire.dialects import Call, error_event, events, frame, stream
from tests.models.wire.provider import Answer

PAY = Call("pay", ['{"amount":1}'], "call_1")
REASONS = {
    "openai-chat": {
        "end": "stop tool_calls function_call tool_call eos eos_token end_turn STOP",
        "length": "length model_length",
        "refusal": "content_filter",
        "unknown": "abort",
    },
    "openai-responses": {
        "length": "max_output_tokens",
        "refusal": "content_filter",
        "unknown": "max_messages steered reasoning_deadline_exceeded",
    },
    "anthropic": {
        "end": "end_turn tool_use stop_sequence",
        "length": "max_tokens model_context_window_exceeded",
        "refusal": "refusal",
        "unknown": "schema_enforcement_failed server_timeout compaction",
    },
    "google": {
        "end": "STOP",
        "length": "MAX_TOKENS CONTINUATION",
        "refusal": "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR "
        "IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION ESCALATION PUP_LIMITED_DISABLED",
        "unknown": "FINISH_REASON_UNSPECIFIED OTHER MALFORMED_FUNCTION_CALL IMAGE_OTHER NO_IMAGE "
        "UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS MISSING_THOUGHT_SIGNATURE MALFORMED_RESPONSE",
    },
}
OFFICIAL = {
    "openai-chat": get_args(Choice.model_fields["finish_reason"].annotation),
    "openai-responses": get_args(get_args(IncompleteDetails.model_fields["reason"].annotation)[0]),
    "anthropic": set(get_args(BetaStopReason)) - {"pause_turn"},  # A pause is continued.
    "google": [reason.value for reason in FinishReason],
}


def as_json(body):
    return Answer([json.dumps(body).encode()], 200, "application/json")


def whole(api, reason):
    if api == "openai-chat":
        message = {"tool_calls": [{"id": "a", "function": {"name": "pay", "arguments": "{}"}}]}
        return as_json({"choices": [{"message": message, "finish_reason": reason}]})
    if api == "openai-responses":
        details = reason and {"reason": reason}
        return as_json({"output": [response_call()], "incomplete_details": details})
    if api == "anthropic":
        block = {"type": "tool_use", "id": "a", "name": "pay", "input": {}}
        return as_json({"content": [block], "stop_reason": reason})
    content = {"parts": [{"functionCall": {"name": "pay"}}]}
    return as_json({"candidates": [{"content": content, "finishReason": reason}]})


def response_call(**fields):
    return {"type": "function_call", "call_id": "a", "name": "pay", "arguments": "{}", **fields}


async def stop_of(provider, *answers):
    provider.play(*answers)
    got = await provider.ask()
    assert got.message.tool_calls[0].name == "pay"
    return got.reply.stop


async def test_every_official_reason_has_its_meaning_streamed_and_whole(provider, api):
    meanings = {word: stop for stop, words in REASONS[api].items() for word in words.split()}
    assert set(OFFICIAL[api]) <= meanings.keys()
    for reason, stop in (meanings | {"invented_next_year": "unknown"}).items():
        assert await stop_of(provider, stream(api, PAY, stop=reason)) == stop, reason
        assert await stop_of(provider, whole(api, reason)) == stop, reason


@pytest.mark.parametrize("api", ["openai-chat", "anthropic"])
async def test_a_stream_that_closes_without_a_reason_is_not_known_to_be_whole(provider, api):
    assert await stop_of(provider, stream(api, PAY, stop=None)) == "unknown"


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
async def test_a_body_without_a_reason_is_not_known_to_be_whole(provider, api):
    assert await stop_of(provider, whole(api, None)) == "unknown"


@pytest.mark.parametrize("api", ["openai-responses"])
async def test_only_a_completed_response_with_completed_calls_is_whole(provider, api):
    for status in set(get_args(ResponseStatus)) - {"failed"}:
        body = {"status": status, "output": [response_call()]}
        stop = "end" if status == "completed" else "unknown"
        assert await stop_of(provider, as_json(body)) == stop
        ending = frame({"type": "response.completed", "response": body})
        assert await stop_of(provider, [ending]) == stop
    cut = {"status": "completed", "output": [response_call(status="incomplete")]}
    assert await stop_of(provider, as_json(cut)) == "unknown"


@pytest.mark.parametrize("api", ["openai-chat"])
async def test_a_gateway_s_own_ending_does_not_undo_an_early_stop(provider, api):
    cut = stream(api, PAY, stop="length")[:-1]
    assert await stop_of(provider, cut + stream(api)) == "length"


@pytest.mark.parametrize("api", ["openai-chat"])
async def test_the_ending_of_one_call_does_not_cover_the_next(provider, api):
    first, named = stream(api, PAY)[:-1], events(api, "", Call("wipe", [], "call_2"))[:-3]
    assert await stop_of(provider, [*first, *map(frame, named), frame("[DONE]")]) == "unknown"


@pytest.mark.parametrize("api", ["openai-chat"])
async def test_a_retry_forgets_how_the_failed_attempt_stopped(provider, api):
    failed = [*stream(api, stop="refusal")[:-2], error_event(api, "Overloaded")]
    assert await stop_of(provider, failed, stream(api, PAY)) == "end"
