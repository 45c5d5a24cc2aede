"""Ordinary things that providers say, each of which could be misread."""

import json

import pytest

from perdure.core.errors import ModelError
from perdure.core.model import ModelDown, RequestBlocked
from perdure.core.tools import Tool
from perdure.models.routing import Fallback
from tests.models.wire.dialects import Call, events, frame, refusal, stream
from tests.models.wire.provider import Answer, Provider, answered, found

TOOL = Tool("weather", "The weather.", {"type": "object"}, None)
NEEDS_RESPONSES = (
    "Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions."
    " To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def error(status, **fields):
    return Answer([json.dumps({"error": fields}).encode()], status, "application/json")


@pytest.mark.parametrize(
    ("written", "reasoning", "text"),
    [
        ("<think>1 < 2</think>\n\nYes.", "1 < 2", "Yes."),
        ("\n<think>\n\n</think>\n\nYes.", "", "Yes."),
        ("[THINK]Hm[/THINK]Yes.", "Hm", "Yes."),
        ("<think>Cut off </th", "Cut off </th", ""),
        ("Write <think>a</think>.", "", "Write <think>a</think>."),
        (" <th>Head</th>", "", " <th>Head</th>"),
        ("<thi", "", "<thi"),
        ("[]", "", "[]"),
    ],
)
async def test_leading_think_tags_hold_reasoning_however_they_are_cut(
    provider, api, written, reasoning, text
):
    for size in (1, 3, 100):
        provider.play(stream(api, [written[i : i + size] for i in range(0, len(written), size)]))
        got = await provider.ask()
        assert (got.message.reasoning, "".join(got.deltas())) == (reasoning, text)


async def test_a_keep_alive_sent_as_data_is_skipped(provider, api):
    noise = b'data: : still working\n\ndata: null\n\ndata: ping\n\ndata: "hi"\n\ndata: :a\n'
    provider.play([noise + chunk for chunk in stream(api, ["A", "B"])])
    assert (await provider.ask()).message.text == "AB"


async def test_the_server_says_whether_to_retry(provider, api):
    provider.play(refusal(api, 503, x_should_retry="false"))
    with pytest.raises(ModelError) as failed:
        await provider.ask()
    assert not isinstance(failed.value, ModelDown)
    provider.play(refusal(api, 400, x_should_retry="true"), stream(api, "OK"))
    assert (await provider.ask()).message.text == "OK"
    assert len(provider.requests) == 3


def failed_response(code):
    failed = {"status": "failed", "error": {"code": code, "message": "No reasoning here."}}
    return [frame({"type": "response.failed", "response": failed})]


@pytest.mark.parametrize("api", ["openai-responses"])
@pytest.mark.parametrize(
    "answer",
    [
        failed_response("bio_policy"),
        failed_response("misalignment_policy_violation"),
        failed_response("image_content_policy_violation"),
        [frame({"type": "error", "code": "cyber_policy", "message": "No."})],
        error(400, code="content_filter", message="Filtered."),
        error(403, code=403, message="It requires moderation. Your input was flagged."),
        error(500, message="litellm.ContentPolicyViolationError: no"),
    ],
)
async def test_a_policy_block_is_sent_once_and_to_no_other_model(provider, api, answer):
    provider.play(answer)
    provider.model = Fallback([provider.model, provider.model])
    with pytest.raises(RequestBlocked, match="policy"):
        await provider.ask(reasoning="low")
    assert len(provider.requests) == 1


@pytest.mark.parametrize("api", ["anthropic"])
@pytest.mark.parametrize(
    "answer",
    [
        error(400, message="You have reached your specified API usage limits."),
        error(429, message="No.", details={"error_code": "enforced_spend_limit_reached"}),
        error(429, message="No.", code="project_spend_limit_exceeded"),
        error(403, message="Key limit exceeded (total limit)."),
        error(400, message="Budget has been exceeded! Current cost: 3"),
    ],
)
async def test_a_spend_limit_goes_to_the_next_model_at_once(provider, api, answer):
    async with Provider("google") as other:
        provider.play(answer)
        other.play(stream("google", "OK"))
        provider.model = Fallback([provider.model, other.model])
        assert (await provider.ask()).message.text == "OK"
    assert len(provider.requests) == 1


@pytest.mark.parametrize("api", ["google", "google-vertex"])
async def test_gemini_is_asked_for_the_rest_of_an_answer(provider, api):
    first = events(api, "One, ", Call("weather", ["{}"]), stop="CONTINUATION")
    first[-1]["candidates"][0]["continuationToken"] = "bW9yZQ=="
    provider.play([frame(event) for event in first], stream(api, "two.", Call("weather", ["{}"])))
    got = await provider.ask(tools=[TOOL])
    assert (got.message.text, len(got.message.tool_calls), got.reply.stop) == (
        "One, two.",
        2,
        "end",
    )
    assert provider.body == provider.requests[0].body | {"continuationToken": "bW9yZQ=="}
    assert got.reply.usage.output_tokens == 14
    provider.play(stream(api, "OK"))
    await provider.ask(*answered(got.message))
    assert len(found(provider.body, "functionCall")) == 2


@pytest.mark.parametrize("api", ["openai-chat"])
async def test_a_model_that_takes_no_tools_while_it_reasons_works_or_says_what_to_set(
    provider, api
):
    setting = 'set api = "openai-responses" under [providers.acme]'
    provider.connect(model="gpt-6-luna")
    provider.play(refusal(api, 400, NEEDS_RESPONSES), *[stream(api, "OK")] * 3)
    assert setting in (await provider.ask(tools=[TOOL])).reply.warnings[0]
    await provider.ask(tools=[TOOL], reasoning="high")
    await provider.ask(reasoning="high")
    efforts = [request.body.get("reasoning_effort") for request in provider.requests]
    assert efforts == [None, "none", "none", "high"]
    provider.play(refusal(api, 400, "reasoning_effort does not support 'none' with this model."))
    with pytest.raises(ModelError) as failed:
        await provider.ask(tools=[TOOL])
    assert setting in failed.value.message


@pytest.mark.parametrize("api", ["anthropic"])
async def test_each_claude_family_is_told_to_stop_reasoning_in_a_way_that_it_takes(provider, api):
    for kind, names in {
        "disabled": "haiku-4-5 haiku-5-5 sonnet-4-6 sonnet-5 opus-4-8 opus-5",
        "between_tools": "sonnet-5-5",
        "adaptive": "sonnet-5-6 opus-5-5 opus-5-6 fable-5 fable-5-2 mythos-5-1",
    }.items():
        for name in names.split():
            provider.connect(model=f"claude-{name}")
            provider.play(stream(api, "OK"))
            got = await provider.ask(reasoning="off")
            assert provider.body["thinking"]["type"] == kind, name
            assert bool(got.reply.warnings) == (kind == "adaptive")
