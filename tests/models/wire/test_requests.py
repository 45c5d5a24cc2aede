"""What each provider is sent. The official SDKs' types check every request here too."""

import base64
import json

import pytest

from perdure.core.errors import ModelError
from perdure.core.messages import Message, ToolCall
from perdure.core.model import ModelRequest, SystemPart
from perdure.core.server_words import Note
from perdure.core.tools import Tool
from perdure.models.endpoint import Endpoint
from perdure.models.wire import WRITERS
from tests.models.wire.dialects import SIGNATURE, Call, Thought, refusal, stream
from tests.models.wire.provider import KEY, MODELS, answered, found
from tests.models.wire.sdk_types import check_request

OPENAI = "https://api.openai.com/v1"  # Only ever written into a request that is not sent.
TOOL = Tool("weather", "The weather.", {"type": "object", "properties": {}})
STEP = Message("assistant", tool_calls=(ToolCall("call_1", "weather", "{}"),))
THREAD = [
    Message("user", "First question"),
    Message("assistant", "First answer"),
    Message("user", "Second question", notes=(Note("runtime_context", "It is noon."),)),
    STEP,
    Message("tool", "Cold", tool_call_id="call_1"),
]
PROMPT = {"system": [SystemPart("Be brief.")], "cache_key": "a-thread"}
MARK = {"type": "ephemeral"}


def written(api, model=None, *messages, url="http://127.0.0.1", **fields):
    """The body of a request, and the warnings that writing it gave."""
    request = ModelRequest(messages or [Message("user", "Hello")], **fields)
    writer = WRITERS[api](Endpoint(api, "acme", model or MODELS[api], url), request)
    body = writer.body()
    check_request(api, body)
    return body, list(writer.warnings)


def texts(body):
    """All texts, in the order in which the model reads them."""
    head = [body.get(key) for key in ("instructions", "system", "systemInstruction")]
    turns = [body.get(key) for key in ("messages", "input", "contents")]

    def walk(value, key="text"):
        if isinstance(value, dict):
            return [text for name, item in value.items() for text in walk(item, name)]
        if isinstance(value, list):
            return [text for item in value for text in walk(item, key)]
        return value.split("\n\n") if value and key in ("text", "content", "output") else []

    return walk(head + turns)


@pytest.mark.parametrize(
    ("api", "base", "path", "header"),
    [
        ("openai-chat", "/v1/", "/v1/chat/completions", "Authorization"),
        ("openai-chat", "/ai?version=1", "/ai/chat/completions?version=1", "Authorization"),
        ("openai-responses", "/v1", "/v1/responses", "Authorization"),
        ("anthropic", "", "/v1/messages", "x-api-key"),
        ("anthropic", "/v1", "/v1/messages", "x-api-key"),
        ("google", "", "/v1beta/models/%s:streamGenerateContent?alt=sse", "x-goog-api-key"),
        ("google", "/v1", "/v1/models/%s:streamGenerateContent?alt=sse", "x-goog-api-key"),
    ],
)
async def test_the_path_and_the_key(provider, api, base, path, header):
    provider.connect(base_url=provider.url + base)
    provider.play(stream(api, "OK"))
    await provider.ask()
    (request,) = provider.requests
    assert request.path == path.replace("%s", MODELS[api])
    assert [name for name, value in request.headers.items() if KEY in value] == [header]


@pytest.mark.parametrize(
    ("api", "path"),
    [
        ("anthropic-vertex", "anthropic/models/claude-sonnet-4-6:streamRawPredict"),
        ("google-vertex", "google/models/gemini-3-flash:streamGenerateContent?alt=sse"),
    ],
)
async def test_vertex_takes_a_token_and_the_model_in_the_path(provider, api, path):
    async def token():
        return "a-token"

    place = "/v1/projects/p/locations/global"
    provider.connect(
        base_url=provider.url + place,
        api_key=None,
        token=token,
        sign_in_advice="Check the Google Cloud credentials.",
    )
    provider.play(stream(api, Thought(["Hm."]), Call("weather", ["{}"])), refusal(api, 403))
    message = (await provider.ask(tools=[TOOL], reasoning="low")).message
    with pytest.raises(ModelError, match="Google Cloud credentials"):
        await provider.ask(*answered(message), tools=[TOOL], reasoning="low")
    assert provider.requests[0].path == f"{place}/publishers/{path}"
    assert provider.requests[0].headers["Authorization"] == "Bearer a-token"
    assert SIGNATURE in json.dumps(provider.body)
    assert bool(found(provider.body, "id")) == (api == "anthropic-vertex")


@pytest.mark.parametrize(
    ("api", "names", "role"),
    [
        ("openai-chat", "gpt-6-luna openai/o3", "system"),
        ("openai-responses", "gpt-6-luna", "developer"),
        (
            "anthropic",
            "claude-opus-4-8 claude-sonnet-5-5 claude-haiku-5-5 claude-fable-5",
            "system",
        ),
        ("openai-chat", "gpt-oss-20b gemma-3", "user"),
        ("openai-responses", "qwen3", "user"),
        ("anthropic", "claude-sonnet-4-6 claude-sonnet-5 claude-opus-4-7 glm-5", "user"),
        ("google", "gemini-3-flash", "user"),
    ],
)
def test_a_note_is_a_system_message_only_where_the_model_heeds_one(api, names, role):
    for name in names.split():
        body, _ = written(api, name, *THREAD, **PROMPT)
        turns = body.get("messages") or body.get("input") or body["contents"]
        assert [turn["role"] for turn in turns if "It is noon." in str(turn)] == [role], name


@pytest.mark.parametrize("api", ["anthropic", "openai-chat", "openai-responses"])
@pytest.mark.parametrize("words", ["role 'system' is not supported", "Computer says no."])
async def test_a_note_whose_role_is_refused_moves_into_the_users_turn(provider, api, words):
    provider.connect(model="claude-haiku-5-5" if api == "anthropic" else "gpt-6-luna")
    provider.play(refusal(api, 400, words), stream(api, "OK"))
    await provider.ask(*THREAD, **PROMPT)
    assert "It is noon.\\n\\nSecond question" in json.dumps(provider.body)


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses"])
async def test_openais_models_get_a_cache_key_unless_a_gateway_refuses_it(provider, api):
    provider.play(refusal(api, 400, "Unknown field prompt_cache_key"), stream(api, "OK"))
    await provider.ask(**PROMPT)
    assert [each.body.get("prompt_cache_key") for each in provider.requests] == ["a-thread", None]
    assert "prompt_cache_key" not in written(api, "qwen3", **PROMPT)[0]


def marked(body):
    blocks = body["system"] + [block for turn in body["messages"] for block in turn["content"]]
    return [texts({"system": block})[0] for block in blocks if "cache_control" in block]


@pytest.mark.parametrize(
    ("key", "wanted"), [(None, ["Be brief."]), ("k", ["Be brief.", "Second question", "Cold"])]
)
def test_anthropic_is_asked_to_cache_what_will_be_read_again(key, wanted):
    body, _ = written("anthropic", "claude-opus-4-8", *THREAD, **PROMPT | {"cache_key": key})
    assert marked(body) == wanted


def test_a_part_keeps_its_own_cache_mark_and_four_is_the_most():
    own = {"anthropic": {"cache_control": MARK | {"ttl": "1h"}}, "other": {"x": 1}}
    system = [SystemPart(text, own) for text in "abc"] + [SystemPart("d")]
    body, _ = written("anthropic", "claude-opus-4-8", *THREAD, cache_key="k", system=system)
    assert marked(body) == ["a", "b", "c", "Cold"]
    assert found(body, "ttl") == ["1h"] * 3


def test_claude_behind_a_gateway_is_asked_to_cache_too():
    endpoint = Endpoint("openai-chat", "r", "anthropic/claude-opus-4-8", "https://openrouter.ai/v1")
    body = WRITERS["openai-chat"](endpoint, ModelRequest(THREAD, **PROMPT)).body()
    first, *_, last = body["messages"]
    assert first["content"] == [{"type": "text", "text": "Be brief.", "cache_control": MARK}]
    assert last["content"] == [{"type": "text", "text": "Cold", "cache_control": MARK}]


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("api", "model", "level", "wanted"),
    [
        ("openai-chat", None, "off", ["none"]),
        ("openai-chat", None, "xhigh", ["xhigh"]),
        ("openai-responses", None, "off", [{"effort": "none"}]),
        ("openai-responses", None, "low", [{"effort": "low", "summary": "auto"}]),
        ("anthropic", None, "off", [{"type": "disabled"}]),
        ("anthropic", "claude-haiku-4-5", "medium", [{"type": "enabled", "budget_tokens": 8192}]),
        ("anthropic", "claude-opus-4-6", "xhigh", [ADAPTIVE, {"effort": "max"}]),
        ("anthropic", "claude-sonnet-5-5", "xhigh", [ADAPTIVE, {"effort": "xhigh"}]),
        ("anthropic", "claude-sonnet-5", "minimal", [ADAPTIVE, {"effort": "low"}]),
        ("google", "gemini-2.5-flash", "off", [{"thinkingBudget": 0, "includeThoughts": False}]),
        ("google", "gemini-2.5-pro", "low", [{"thinkingBudget": 2048, "includeThoughts": True}]),
        ("google", None, "off", [{"thinkingLevel": "MINIMAL", "includeThoughts": False}]),
        ("google", None, "high", [{"thinkingLevel": "HIGH", "includeThoughts": True}]),
    ],
)
def test_reasoning_maps_to_the_providers_own_control(api, model, level, wanted):
    controls = "reasoning_effort", "reasoning", "thinking", "output_config", "thinkingConfig"
    assert found(written(api, model, reasoning=level)[0], *controls) == wanted
    assert not found(written(api, model)[0], *controls)


def test_a_thinking_budget_leaves_room_for_the_answer():
    body, _ = written("anthropic", "claude-haiku-4-5", reasoning="high", max_output_tokens=4000)
    assert body["thinking"]["budget_tokens"] == 3000
    body, (warning,) = written(
        "anthropic", "claude-haiku-4-5", reasoning="low", max_output_tokens=9
    )
    assert ("thinking" in body, "no room to reason" in warning) == (False, True)


async def test_a_model_that_cannot_reason_answers_without_and_says_so(provider, api):
    provider.play(*[refusal(api, 400, "This model does not support thinking.")] * 2)
    provider.play(stream(api, "OK"))
    (warning,) = (await provider.ask(reasoning="xhigh")).reply.warnings
    assert "`reasoning: xhigh`, so its own default" in warning
    assert provider.body == written(api)[0]


@pytest.mark.parametrize("api", ["anthropic"])
async def test_a_turn_begun_by_another_model_does_not_turn_thinking_off_for_good(provider, api):
    said = (
        "When `thinking` is enabled, a final `assistant` message must start with a thinking block"
    )
    provider.play(refusal(api, 400, said), stream(api, "OK"), stream(api, "OK"))
    assert (await provider.ask(*THREAD, reasoning="high")).reply.warnings
    await provider.ask(reasoning="high")
    assert ["thinking" in request.body for request in provider.requests] == [True, False, True]


@pytest.mark.parametrize("api", ["anthropic"])
async def test_thinking_bound_to_an_earlier_prompt_is_dropped_by_the_provider(provider, api):
    provider.play(refusal(api, 400, "The block is bound to a different conversation."))
    provider.play(stream(api, "OK"))
    await provider.ask(reasoning="high")
    assert provider.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding" in provider.requests[1].headers["anthropic-beta"]


@pytest.mark.parametrize(
    ("api", "model", "level", "sent"),
    [
        ("openai-chat", "gpt-4.1", None, [1.5]),
        ("openai-chat", "gpt-5.4", "off", [1.5]),
        ("openai-chat", "gpt-5.4", "low", []),
        ("openai-responses", "gpt-5-mini", None, []),
        ("openai-responses", "o3", None, []),
        ("anthropic", "claude-sonnet-4-6", None, [1]),
        ("anthropic", "claude-sonnet-4-20250514", None, [1]),
        ("anthropic", "claude-sonnet-4-6", "low", []),
        ("anthropic", "claude-opus-4-7", None, []),
        ("google", None, "high", [1.5]),
    ],
)
def test_a_temperature_that_is_left_out_or_lowered_is_reported(api, model, level, sent):
    body, warnings = written(api, model, reasoning=level, temperature=1.5)
    assert (found(body, "temperature"), len(warnings)) == (sent, sent != [1.5])
    body, warnings = written(api, model, reasoning=level)
    assert (found(body, "temperature"), warnings) == ([0] * len(sent), [])


@pytest.mark.parametrize(
    ("api", "said", "gone"),
    [
        ("openai-chat", "Unknown field: stream_options", "stream_options"),
        ("openai-chat", "Use 'max_completion_tokens' instead.", "max_tokens"),
        ("openai-responses", "You must be verified to generate reasoning summaries.", "summary"),
        ("openai-responses", "Encrypted content is not supported.", "encrypted_content"),
    ],
)
async def test_a_refused_extra_is_left_out_from_then_on(provider, api, said, gone):
    provider.play(refusal(api, 400, said), stream(api, "OK"), stream(api, "OK"))
    for _ in range(2):
        await provider.ask(reasoning="high", max_output_tokens=99)
    assert [f'{gone}"' in json.dumps(r.body) for r in provider.requests] == [True, False, False]
    assert all(value in json.dumps(provider.body) for value in ("high", "99"))


async def test_a_refusal_that_leaving_out_does_not_cure_is_not_remembered(provider, api):
    provider.play(*[refusal(api, 400, "temperature is not supported")] * 2, stream(api, "OK"))
    with pytest.raises(ModelError):
        await provider.ask()
    await provider.ask()
    assert found(provider.body, "temperature") == [0]


@pytest.mark.parametrize(
    ("api", "declared"),
    [
        ("openai-responses", {"type": "web_search"}),
        ("anthropic", {"type": "web_search_20250305", "name": "web_search"}),
        ("google", {"googleSearch": {}}),
    ],
)
def test_web_search_is_declared_beside_other_tools(api, declared):
    assert written(api, provider_tools=["web_search"])[0]["tools"] == [declared]
    assert written(api, tools=[TOOL], provider_tools=["web_search"])[0]["tools"][1:] == [declared]


def test_an_unknown_provider_tool_is_an_error(api):
    with pytest.raises(ModelError, match="no provider tool 'mind_reading'"):
        written(api, provider_tools=["mind_reading"])


@pytest.mark.parametrize("api", ["google"])
async def test_a_gemini_that_cannot_mix_search_and_tools_keeps_the_tools(provider, api):
    provider.play(refusal(api, 400, "Tool use with function calling is unsupported"))
    provider.play(stream(api, "OK"), stream(api, "OK"))
    got = await provider.ask(tools=[TOOL], provider_tools=["web_search"])
    assert "web_search was left out" in got.reply.warnings[0]
    assert [list(tool) for tool in provider.body["tools"]] == [["functionDeclarations"]]
    await provider.ask(provider_tools=["web_search"])
    assert provider.body["tools"] == [{"googleSearch": {}}]


def attachment(kind, mime_type, data):
    source = {"type": "data", "value": base64.b64encode(data).decode(), "mimeType": mime_type}
    return {"type": kind, "source": source}


@pytest.mark.parametrize("role", ["user", "tool"])
def test_images_and_documents_reach_the_model(api, role):
    image = attachment("image", "image/png", b"pixels")
    pdf = attachment("document", "application/pdf", b"%PDF")
    link = {"type": "image", "source": {"type": "url", "value": "https://example.com/a.jpg"}}
    parts = [image, pdf, link, attachment("document", "text/csv", b"\xef\xbb\xbfa,b")]
    message = Message(role, parts, tool_call_id="call_1")
    body, warnings = written(api, None, *THREAD[:4] * (role == "tool"), message)
    assert all(part["source"]["value"] in json.dumps(body) for part in (image, pdf, link))
    assert ("a,b" in texts(body), warnings) == (True, [])


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
def test_what_a_format_cannot_carry_is_named_to_the_model_and_the_caller(api):
    body, (warning,) = written(api, None, Message("user", [attachment("video", "video/mp4", b"v")]))
    assert all("video/mp4" in text and "left out" in text for text in (warning, texts(body)[0]))


@pytest.mark.parametrize("api", ["anthropic", "google"])
def test_no_empty_text_or_turn_is_sent_where_it_would_be_refused(api):
    history = [Message("user", " "), Message("assistant"), Message("user", []), STEP]
    body, _ = written(api, None, *history, Message("tool", "", tool_call_id="call_1"))
    assert all(text.strip() for text in found(body, "text"))
    assert len(found(body, "role")) == 5  # The empty answer has become a filler.


def test_the_sdk_types_can_fail_a_request(api):
    body, _ = written(api)
    turns = next(body[key] for key in ("messages", "input", "contents") if key in body)
    turns[0]["colour"] = "red"
    with pytest.raises((AssertionError, ValueError)):
        check_request(api, body)
