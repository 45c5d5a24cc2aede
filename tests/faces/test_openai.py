"""Chat Completions, through the official SDK."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from pydantic import BaseModel

from tests.support import CUT, TIMEOUT, Hold, HttpError, call, think, usage, wait_for

ON_POSTGRES = True
HELLO = [{"role": "user", "content": "Hello"}]
FUNCTION = {"name": "locate", "parameters": {"type": "object"}, "strict": True}
LOCATE = [{"type": "function", "function": FUNCTION}]
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


class Invoice(BaseModel):
    total: float


def sdk(person, transport=None, **options):
    token = person.headers.get("authorization", "Bearer none").removeprefix("Bearer ")
    http = httpx2.Client(transport=transport, verify=False, timeout=TIMEOUT)
    return openai.OpenAI(base_url=f"{person.url}/v1", api_key=token, http_client=http, **options)


def complete(person, messages=HELLO, stream=False, model="assistant", **more):
    completions = sdk(person).chat.completions
    if not stream:
        return completions.create(model=model, messages=messages, **more)
    more["stream_options"] = {"include_usage": True}
    with completions.stream(model=model, messages=messages, **more) as chunks:
        return chunks.get_final_completion()


def text(completion):
    return completion.choices[0].message.content


def runs(person):
    return person.json("GET", "/api/runs")["items"]


def test_the_models_are_the_agents_that_the_caller_may_use(team):
    team.ann.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})

    assert "poet" in [model.id for model in sdk(team.ann).models.list()]
    assert [model.id for model in sdk(team.bob).models.list()] == ["assistant", "clerk", "invoices"]
    assert sdk(team.bob).models.retrieve("assistant").description == "Keeps the books."


@both_ways
def test_an_answer_has_its_text_usage_and_sources(team, stream):
    team.model.reply(call("cite"), usage(7, 3)).reply(think("Hm."), "It is ", "so.", usage(20, 4))

    done = complete(team.ann, stream=stream, metadata={"order": "17"})

    assert (text(done), done.choices[0].finish_reason) == ("It is so.", "stop")
    assert not done.choices[0].message.tool_calls
    assert (done.usage.prompt_tokens, done.usage.completion_tokens) == (27, 7)
    [source] = done.choices[0].message.annotations
    assert source.url_citation.url == f"{team.ann.url}/api/handbook"
    assert team.model.last.results == ["Found for {'order': '17'}."]


def test_text_streams_as_it_is_written_and_a_delegates_stays_out(team):
    hold = Hold()
    team.model.reply("Asking.", call("agent_clerk", input="Count")).reply("Clerk's words.")
    team.model.reply(think("Hm."), "It is", hold, " so.")
    seen = {"content": "", "reasoning_content": ""}

    for chunk in sdk(team.ann).chat.completions.create(
        model="assistant", messages=HELLO, stream=True
    ):
        for field in seen:
            seen[field] += getattr(chunk.choices[0].delta, field, None) or ""
        if seen["content"].endswith("It is"):
            hold.release()

    assert "Clerk's words." in team.model.last.results[0]
    assert seen == {"content": "Asking.\n\nIt is so.", "reasoning_content": "Hm."}


def test_history_instructions_and_images_reach_the_model(team):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    made = {"id": "call_x", "type": "function", "function": {"name": "old", "arguments": "{}"}}
    complete(
        team.ann,
        [
            {"role": "system", "content": "Speak Dutch."},
            *HELLO,
            {"role": "assistant", "content": None, "tool_calls": [made]},
            {"role": "tool", "tool_call_id": "call_x", "content": "Old result."},
            {"role": "assistant", "content": "Hallo."},
            {"role": "user", "content": [{"type": "text", "text": "And this?"}, image]},
        ],
    )

    seen = team.model.last
    assert "Speak Dutch." in json.dumps(seen.body["messages"]) and "Be brief." in seen.system
    assert seen.roles == ["user", "assistant", "tool", "assistant", "user"]
    assert image in seen.messages[-1]["content"]


def test_a_file_is_read_by_the_charset_that_its_url_states(team):
    url = "data:text/csv;charset=iso-8859-15;base64," + base64.b64encode(b"Tea;2 \xa4").decode()
    file = {"type": "file", "file": {"file_data": url, "filename": "a.csv"}}
    complete(team.ann, [{"role": "user", "content": [file]}])
    assert "Tea;2 €" in team.model.last.prompt


@both_ways
def test_a_response_format_gives_only_the_value(team, stream):
    team.model.reply("Looking.", call("look", to="a")).reply("Eighty.").reply('{"total": 80}')
    completions = sdk(team.ann).chat.completions
    asked = {"model": "assistant", "messages": HELLO, "response_format": Invoice}

    if stream:
        with completions.stream(**asked) as chunks:
            done = chunks.get_final_completion()
    else:
        done = completions.parse(**asked)

    assert done.choices[0].message.parsed == Invoice(total=80)


def test_json_mode_and_an_agents_own_schema(team):
    team.model.reply("[]").reply('{"a": 1}').reply('{"total": 2}').reply(call("refund", to="a"))

    assert text(complete(team.ann, response_format={"type": "json_object"})) == '{"a":1}'
    assert text(complete(team.ann, model="invoices")) == '{"total":2}'
    asking = complete(team.ann, model="invoices").choices[0].message
    assert asking.content is None and "needs approval" in asking.refusal


@both_ways
def test_the_callers_tools_go_on_with_the_thread_that_asked(team, stream):
    team.model.reply(call("pay", to="a")).reply(call("locate", near="x")).reply("In Oslo.")

    first = complete(team.ann, stream=stream, tools=LOCATE).choices[0]
    [asked] = first.message.tool_calls
    said = first.message.model_dump(include={"role", "content", "tool_calls"})
    messages = [*HELLO, said, {"role": "tool", "tool_call_id": asked.id, "content": "Oslo"}]
    second = complete(team.ann, messages, stream, tools=LOCATE)

    assert (first.finish_reason, asked.function.name) == ("tool_calls", "locate")
    assert json.loads(asked.function.arguments) == {"near": "x"} and len(asked.id) <= 40
    assert text(second) == "In Oslo."
    assert team.model.last.results == ["pay a: done", "Oslo"]

    assert text(complete(team.ann, messages, stream, tools=LOCATE)) == "In Oslo."
    with pytest.raises(openai.ConflictError, match="have had other results"):
        complete(team.ann, [*messages[:2], messages[2] | {"content": "Rome"}], tools=LOCATE)
    assert len(team.model.requests) == 3

    complete(team.bob, messages, tools=LOCATE)
    assert team.model.last.results == ["Oslo"]


def test_results_can_be_sent_again_after_a_failure(team):
    team.model.reply(call("locate")).reply(HttpError(400)).reply("In Oslo.")
    said = complete(team.ann, tools=LOCATE).choices[0].message
    result = {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": "Oslo"}

    with pytest.raises(openai.InternalServerError):
        complete(team.ann, [*HELLO, said, result], tools=LOCATE)

    assert text(complete(team.ann, [*HELLO, said, result], tools=LOCATE)) == "In Oslo."


def test_tool_choice_is_met_or_is_an_error(team):
    complete(team.ann, tools=LOCATE, tool_choice="none")
    assert "locate" not in team.model.last.tool_names

    with pytest.raises(openai.InternalServerError, match="without calling the tool"):
        complete(team.ann, tools=LOCATE, tool_choice="required")
    assert "Answer by calling locate." in json.dumps(team.model.last.body)


def test_a_header_names_a_thread_which_keeps_the_history(team):
    headers = {"X-Thread-Id": "books"}
    team.model.reply(call("look", to="a")).reply("One.").reply("Two.")
    resent = [*HELLO, {"role": "assistant", "content": "One."}, {"role": "user", "content": "B"}]

    complete(team.ann, extra_headers=headers)
    complete(team.ann, resent, extra_headers=headers)
    complete(team.ann, [{"role": "user", "content": "C"}], extra_headers=headers)

    assert team.model.last.texts("user", "tool") == ["Hello", "look a: done", "B", "C"]
    with pytest.raises(openai.NotFoundError, match="no thread"):
        complete(team.bob, extra_headers=headers)


@both_ways
def test_an_approval_is_told_and_its_key_later_gives_the_answer(team, stream):
    team.model.reply("One moment.", call("refund", to="a")).reply("Refunded.")
    key = {"Idempotency-Key": "k"}

    told = text(complete(team.ann, stream=stream, extra_headers=key))

    [need] = team.ann.json("GET", "/api/needs-you")["items"]
    assert told.startswith('One moment.\n\nThe call refund({"to":"a"}) needs approval.')
    assert f"/api/approvals/{need['id']}" in told and not team.bank.counts
    team.ann.json("POST", f"/api/approvals/{need['id']}", {"approved": True})
    assert text(complete(team.ann, stream=stream, extra_headers=key)) == "Refunded."
    assert team.bank.counts == {"refund a": 1}


def test_a_wait_and_an_unknown_outcome_are_told(team):
    team.model.reply(call("send"), call("settle", ref="r")).reply("Settled.")
    key = {"Idempotency-Key": "k"}

    waiting = complete(team.ann, extra_headers=key)

    assert "settle has not finished. It waits for the signal 'r'" in text(waiting)
    assert waiting.perdure["status"] == "waiting"
    assert [each["name"] for each in waiting.perdure["unknownOutcomes"]] == ["send"]
    team.root.json("POST", "/api/signals/r", "done")
    wait_for(lambda: text(complete(team.ann, extra_headers=key)) == "Settled.")


def test_a_key_is_one_persons_and_one_requests(team):
    team.model.script = lambda request: "Paid." if request.results else call("pay", to="a")
    key = {"Idempotency-Key": "k"}

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: complete(team.ann, extra_headers=key), range(3)))

    assert {(each.id, text(each)) for each in answers} == {(answers[0].id, "Paid.")}
    assert team.bank.counts == {"pay a": 1}
    with pytest.raises(openai.BadRequestError, match="different request"):
        complete(team.ann, [{"role": "user", "content": "Other"}], extra_headers=key)
    assert complete(team.bob, extra_headers=key).id != answers[0].id


class LosesFirstAnswer(httpx2.HTTPTransport):
    def handle_request(self, request):
        response = super().handle_request(request)
        if request.headers["x-stainless-retry-count"] == "0":
            response.read()
            raise httpx2.ReadError("Lost on the way.")
        return response


def test_the_sdks_retry_joins_its_run_and_an_equal_request_does_not(team):
    team.model.script = lambda request: "Paid." if request.results else call("pay", to="a")
    completions = sdk(team.ann, LosesFirstAnswer(verify=False)).chat.completions

    for count in (1, 2):
        assert text(completions.create(model="assistant", messages=HELLO)) == "Paid."
        assert team.bank.counts == {"pay a": count}


def test_retries_that_race_make_one_run(team):
    retried = {"x-stainless-retry-count": "1"}

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: complete(team.ann, extra_headers=retried), range(4)))

    assert len({each.id for each in answers}) == len(runs(team.ann)) == 1


@both_ways
def test_a_failed_or_cancelled_run_is_an_error_that_is_not_retried(team, stream):
    team.model.reply(call("pay", to="a")).reply(HttpError(400, "No."))
    with pytest.raises(openai.APIError) as failed:
        complete(team.ann, stream=stream)
    assert failed.value.code == "model_error"

    team.model.reply("Half", hold := Hold())
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(complete, team.ann, stream=stream)
        hold.wait()
        team.ann.json("POST", f"/api/runs/{runs(team.ann)[0]['id']}/cancel")
        assert asked.exception().code == "run_cancelled"
    assert len(runs(team.ann)) == 2


def test_streamed_text_that_is_taken_back_ends_in_an_error(team):
    team.model.reply("Wrong", CUT).reply("Right.")
    key = {"Idempotency-Key": "k"}

    with pytest.raises(openai.APIError, match="the text so far is void"):
        complete(team.ann, stream=True, extra_headers=key)

    assert text(complete(team.ann, stream=True, extra_headers=key)) == "Right."


def test_an_answer_at_the_models_limit_says_so(team):
    team.model.reply("Half", {"choices": [{"index": 0, "delta": {}, "finish_reason": "length"}]})
    assert complete(team.ann).choices[0].finish_reason == "length"


@pytest.mark.parametrize(
    ("asked", "status", "code"),
    [
        ({"model": "nobody"}, 404, "model_not_found"),
        ({"n": 2}, 400, "invalid_request"),
        ({"messages": [*HELLO, {"role": "assistant", "content": "Hi"}]}, 400, "invalid_request"),
        ({"messages": [{"role": "user", "content": ""}]}, 400, "invalid_request"),
        ({"tool_choice": "required"}, 400, "invalid_request"),
        ({"extra_headers": {"Authorization": openai.omit}}, 401, "unauthenticated"),
    ],
)
def test_refusals_are_in_openais_form(team, asked, status, code):
    with pytest.raises(openai.APIStatusError) as refused:
        complete(team.ann, **asked)

    assert (refused.value.status_code, refused.value.code) == (status, code)
    assert team.model.requests == []
