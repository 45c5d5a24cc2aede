"""Real traffic, read in place. What an answer should give is worked out from its raw JSON."""

import base64
import json

import pytest

from perdure.core.errors import ModelError
from perdure.core.messages import Message
from perdure.core.model import SystemPart
from tests.models.wire.provider import RECORDINGS, Answer, Provider, answered, found

APIS = {"anthropic": "anthropic", "gemini": "google", "openai-responses": "openai-responses"}
ERRORS = {
    "anthropic/error-400-effort/1": "does not support effort level",
    "anthropic/error-404-model/1": "Check the model's name",
    "gemini/error-404-model/1": "is not found",
    "openai-chat/error-400-unsupported-role/1": "does not support 'system'",
    "openai-chat/error-404-model/1": "does not exist",
    "openai-compatible/openrouter-error-429/1": "rate-limited upstream",
    "openai-responses/error-400-edited-reasoning-history/2": "required following item",
    "openai-responses/error-400-parameter/1": "below minimum value",
}
REJECTED_CALLS = {
    "openai-compatible/groq-error-400-tool-use-failed/1": {"foo": "bar"},
    "openai-compatible/groq-error-inside-stream/1": {"invalid_param": "value"},
}
STOPS = {"max-tokens": "length", "max-tokens-empty": "length", "refusal-safety": "refusal"}
PAUSED = "anthropic/pause-turn-stream/1"
EXCHANGES = {
    f"{meta.parent.relative_to(RECORDINGS)}/{number}": (meta.parent, exchange)
    for meta in sorted(RECORDINGS.glob("*/*/meta.json"))
    for number, exchange in enumerate(json.loads(meta.read_bytes())["exchanges"], 1)
}
ANSWERS = [name for name in EXCHANGES if name not in {*ERRORS, *REJECTED_CALLS, PAUSED}]


def playing(*names):
    provider = Provider(APIS.get(names[0].split("/")[0], "openai-chat"))
    for folder, exchange in map(EXCHANGES.get, names):
        raw = (folder / exchange["response"]).read_bytes()
        chunks = [raw[start : start + 997] for start in range(0, len(raw), 997)]
        provider.play(Answer(chunks, exchange["status"], exchange["content_type"]))
    return provider


def request_of(name):
    folder, exchange = EXCHANGES[name]
    return json.loads((folder / exchange["request"]).read_bytes())


def documents(name):
    folder, exchange = EXCHANGES[name]
    raw = (folder / exchange["response"]).read_bytes()
    if exchange["response"].endswith(".json"):
        return [json.loads(raw)]
    return [json.loads(line[5:]) for line in raw.splitlines() if line.startswith(b"data: {")]


def joined(items, *keys):
    return "".join(item.get(key) or "" for item in items for key in keys)


def expected_of_chat(events):
    deltas = found(events, "delta", "message")
    functions = found(deltas, "function")
    calls = []
    for function in functions:
        calls += [[function["name"], ""]] if function.get("name") else []
        calls[-1][1] += function["arguments"]
    usage = [event["usage"] for event in events if event.get("usage")][-1]
    return (
        joined(deltas, "content"),
        joined(deltas, "reasoning", "reasoning_content"),
        [(name, json.loads(arguments)) for name, arguments in calls],
        (usage["prompt_tokens"], usage["total_tokens"]),
    )


def expected_of_responses(events):
    final = events[-1].get("response", events[-1])
    items, usage = final["output"], final["usage"]
    return (
        "".join(found([item for item in items if item["type"] == "message"], "text")),
        "\n\n".join(found(found(items, "summary"), "text")),
        [(item["name"], json.loads(item["arguments"])) for item in items if "call_id" in item],
        (usage["input_tokens"], usage["total_tokens"]),
    )


def expected_of_anthropic(events):
    blocks = events[0].get("content") or found(events, "delta")
    usage = found(events, "usage")[-1]
    read = sum(count for name, count in usage.items() if name.endswith("input_tokens"))
    return (
        joined(blocks, "text"),
        joined(blocks, "thinking"),
        [(block["name"], block["input"]) for block in blocks if block.get("type") == "tool_use"],
        (read, read + usage["output_tokens"]),
    )


def expected_of_gemini(events):
    parts = [part for each in found(events, "parts") for part in each]
    usage = events[-1]["usageMetadata"]
    read = usage["promptTokenCount"] + usage.get("toolUsePromptTokenCount", 0)
    return (
        joined([part for part in parts if not part.get("thought")], "text"),
        joined([part for part in parts if part.get("thought")], "text"),
        [(call["name"], call["args"]) for call in found(parts, "functionCall")],
        (read, usage["totalTokenCount"]),
    )


EXPECTED = {
    "openai-chat": expected_of_chat,
    "openai-responses": expected_of_responses,
    "anthropic": expected_of_anthropic,
    "google": expected_of_gemini,
}


@pytest.mark.parametrize("name", ANSWERS)
async def test_an_answer_gives_its_message_and_can_be_sent_back(name):
    async with playing(name, name) as provider:
        got = await provider.ask()
        await provider.ask(*answered(got.message))
    message, usage = got.message, got.reply.usage
    calls = [(call.name, json.loads(call.arguments)) for call in message.tool_calls]
    parsed = message.text, message.reasoning, calls, (usage.input_tokens, usage.total_tokens)
    assert parsed == EXPECTED[provider.api](documents(name))
    assert got.reply.stop == STOPS.get(name.split("/")[1], "end")
    assert all(call.id for call in message.tool_calls)


@pytest.mark.parametrize("name", ERRORS)
async def test_an_error_gives_its_cause(name):
    async with playing(name) as provider:
        provider.connect(retries=0)
        with pytest.raises(ModelError, match=ERRORS[name]) as raised:
            await provider.ask()
    assert raised.value.code == ("model_unavailable" if "429" in name else "model_error")


@pytest.mark.parametrize("name", REJECTED_CALLS)
async def test_a_call_that_the_server_rejects_is_still_a_call(name):
    async with playing(name) as provider:
        (call,) = (await provider.ask()).message.tool_calls
    assert (call.name, json.loads(call.arguments)) == (
        "get_something_by_name",
        REJECTED_CALLS[name],
    )


async def sent_back(case):
    async with playing(f"{case}/1", f"{case}/1") as provider:
        await provider.ask(*answered((await provider.ask()).message))
    return provider.body


@pytest.mark.parametrize(
    "case", ["thinking-tool-roundtrip", "redacted-thinking-roundtrip", "parallel-tool-calls"]
)
async def test_anthropic_gets_its_blocks_back_unchanged(case):
    sent = await sent_back(f"anthropic/{case}")
    assert sent["messages"][1] == request_of(f"anthropic/{case}/2")["messages"][1]


async def test_a_paused_turn_is_sent_again_and_reads_as_one_answer():
    rest = "anthropic/pause-turn-stream/2"
    async with playing(PAUSED, rest) as provider:
        got = await provider.ask(provider_tools=["web_search"])
    first, second = expected_of_anthropic(documents(PAUSED)), expected_of_anthropic(documents(rest))
    assert got.message.text == first[0] + second[0]
    assert got.reply.usage.total_tokens == first[3][1] + second[3][1]
    sent, wanted = provider.body["messages"][1], request_of(rest)["messages"][1]
    for key in ("id", "tool_use_id", "input", "signature", "encrypted_content", "text", "url"):
        assert found(sent, key) == found(wanted, key)
    assert [b["type"] for b in sent["content"]] == [b["type"] for b in wanted["content"]]
    # The recorded request has its titles in ASCII, so those are compared with the answer's.
    assert found(sent, "title") == found(documents(PAUSED), "title")


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ("openai-responses/reasoning-tool-roundtrip", ["encrypted_content", "summary", "id"]),
        ("openai-responses/web-search-stream", ["encrypted_content", "id", "action"]),
        ("openai-compatible/deepseek-reasoning-tool-roundtrip", ["reasoning_content"]),
    ],
)
async def test_reasoning_goes_back_as_the_provider_got_it(case, keys):
    bodies = await sent_back(case), request_of(f"{case}/2")
    sent, wanted = (body.get("input") or body["messages"] for body in bodies)
    for key in keys:
        assert found(sent, key) == [value for value in found(wanted, key) if value != ""] != []


async def test_encrypted_content_comes_from_the_finished_item():
    case = "openai-responses/reasoning-tool-call-stream"
    done = [e for e in documents(f"{case}/1") if e["type"] == "response.output_item.done"]
    assert found(await sent_back(case), "encrypted_content") == found(done, "encrypted_content")


async def test_a_thought_signature_goes_back_on_its_part():
    case = "gemini/thought-signature-roundtrip-stream"
    (sent,) = (await sent_back(case))["contents"][1]["parts"]
    (wanted,) = request_of(f"{case}/2")["contents"][1]["parts"]
    signatures = [base64.urlsafe_b64decode(part["thoughtSignature"]) for part in (sent, wanted)]
    assert signatures[0] == signatures[1]
    assert sent["functionCall"]["name"] == wanted["functionCall"]["name"]


@pytest.mark.parametrize(
    ("case", "key"),
    [("openrouter-signed-reasoning-stream", "signature"), ("gemini-empty-tool-call-id", "google")],
)
async def test_a_compatible_server_gets_its_signature_back(case, key):
    case = f"openai-compatible/{case}"
    (signed,) = filter(None, found(documents(f"{case}/1"), key))
    assert found(await sent_back(case), key) == [signed]


@pytest.mark.parametrize(
    "case",
    [
        "anthropic/web-search-thinking-stream",
        "gemini/web-search-stream",
        "openai-responses/web-search-stream",
    ],
)
async def test_a_web_search_gives_its_sources_and_no_call(case):
    async with playing(f"{case}/1") as provider:
        got = await provider.ask(provider_tools=["web_search"])
    urls = set(found(documents(f"{case}/1"), "url", "uri"))
    assert sorted(source["url"] for source in got.reply.sources) == sorted(urls)
    assert not got.message.tool_calls


async def test_a_refused_effort_falls_to_the_nearest():
    async with playing("anthropic/error-400-effort/1", "anthropic/text-stream/1") as provider:
        got = await provider.ask(reasoning="xhigh")
    assert provider.body["output_config"] == {"effort": "high"}
    assert "`high` was used" in got.reply.warnings[0]


async def test_a_refused_system_role_moves_the_prompt_into_the_first_message():
    names = "openai-chat/error-400-unsupported-role/1", "openai-chat/tool-call-then-text-stream/2"
    async with playing(*names) as provider:
        await provider.ask(Message("user", "Hello"), system=[SystemPart("Be brief.")])
    assert provider.body["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]
