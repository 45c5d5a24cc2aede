"""The MCP server, through the official SDK: with the handshake of 2025, and without one."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from tests.faces.conftest import COSTLY, approve, needs, statuses
from tests.support import CUT, TIMEOUT, Hold, HttpError, call, wait_for
from tests.support.system import run

HELLO = {"input": "Hello"}
both_eras = pytest.mark.parametrize("mode", ["legacy", "auto"], ids=["2025-11-25", "2026-07-28"])


@asynccontextmanager
async def connected(person, mode="auto", transport=None, **options):
    headers = {name: value for name, value in person.headers.items() if name == "authorization"}
    async with (
        httpx2.AsyncClient(
            headers=headers, transport=transport, verify=False, timeout=TIMEOUT
        ) as http,
        Client(
            streamable_http_client(f"{person.url}/mcp", http_client=http), mode=mode, **options
        ) as client,
    ):
        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        yield client


async def ask(person, mode="auto", agent="assistant", arguments=HELLO, forms=None, **more):
    async with connected(person, mode, elicitation_callback=forms) as client:
        try:
            return await client.call_tool(agent, arguments, **more)
        except MCPError as error:
            return error


class Person:
    """Replies to each form with the next of these: what to fill in, or an action."""

    def __init__(self, *replies):
        self.replies, self.shown = list(replies), []

    async def __call__(self, context, params):
        self.shown.append(params)
        if isinstance(reply := self.replies.pop(0), str):
            return types.ElicitResult(action=reply)
        return types.ElicitResult(action="accept", content=reply)


def text(result):
    return result.content[0].text


def until(condition):
    return asyncio.to_thread(wait_for, condition)


@both_eras
async def test_the_tools_are_the_agents_that_the_caller_may_use(team, mode):
    team.ann.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})

    async with connected(team.ann, mode) as ann, connected(team.bob, mode) as bob:
        assert "poet" in [tool.name for tool in (await ann.list_tools()).tools]
        assistant, clerk, invoices = (await bob.list_tools()).tools

    assert (assistant.name, assistant.description) == ("assistant", "Keeps the books.")
    assert list(clerk.input_schema["properties"]) == ["input", "threadId"]
    assert invoices.output_schema["required"] == ["total"]
    assert (await ask(team.bob, mode, "poet")).code == types.INVALID_PARAMS


@both_eras
async def test_a_call_has_progress_an_answer_sources_and_a_thread(team, mode):
    team.model.reply(call("cite")).reply("Wrong", CUT).reply("It is so.").reply("Again.")
    reports = []

    async def report(progress, total, message):
        reports.append((progress, message))

    result = await ask(team.ann, mode, progress_callback=report)

    answer, source, thread = result.content
    assert (answer.text, result.is_error) == ("It is so.", False)
    assert (source.name, source.uri) == ("Handbook", f"{team.ann.url}/api/handbook")
    figures, messages = zip(*reports, strict=True)
    assert list(figures) == sorted(set(figures))
    assert messages[:3] == ("Thinking", "Calling cite", "Page 1")

    again = {"input": "More", "threadId": thread.text.removeprefix("threadId: ")}
    assert text(await ask(team.ann, mode, arguments=again)) == "Again."
    assert team.model.last.texts("user") == ["Hello", "More"]
    refused = await ask(team.outsider, mode, arguments=again)
    assert not refused.is_error and team.model.last.texts("user") == ["More"]
    refused = await ask(team.bob, mode, arguments=again)
    assert refused.is_error and "no thread" in text(refused)


@both_eras
async def test_an_agents_schema_gives_structured_output(team, mode):
    listed = (
        "---\noutput-schema: {type: array, items: {$ref: '#/$defs/n'}, $defs: {n: {}}}\n---\nGo."
    )
    team.ann.json("POST", "/api/agents", {"id": "lister", "definition": listed})
    team.model.reply('{"total": 80}').reply("[1, 2]").reply(call("refund", to="a"))

    assert (await ask(team.ann, mode, "invoices")).structured_content == {"total": 80}
    assert (await ask(team.ann, mode, "lister")).structured_content == {"result": [1, 2]}
    asking = await ask(team.ann, mode, "invoices")
    assert asking.is_error and "needs approval" in text(asking)


@both_eras
@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "properties": {"a": True}},
        {"type": "object", "$schema": "http://json-schema.org/draft-07/schema#"},
        {"anyOf": [{"type": "object"}, {"type": "array", "items": {"$ref": "#"}}]},
    ],
)
async def test_any_schema_fits_a_list_of_tools_and_its_own_results(team, mode, schema):
    definition = f"---\noutput-schema: {json.dumps(schema)}\n---\nGo."
    team.ann.json("POST", "/api/agents", {"id": "odd", "definition": definition})
    team.model.reply("[[{}]]" if "anyOf" in schema else '{"a": null}')

    result = await ask(team.ann, mode, "odd")

    assert result.structured_content == ({"result": [[{}]]} if "anyOf" in schema else {"a": None})


@both_eras
async def test_approvals_and_questions_are_elicitations(team, mode):
    team.model.reply(call("refund", to="a"), call("refund", to="b"))
    team.model.reply(call("ask_user", question="Which?", choices=["x", "y"]))
    team.model.reply(call("agent_clerk", input="Refund")).reply(call("refund", to="c"))
    team.model.reply("Refunded.").reply("Done.")
    person = Person({"approved": True}, "decline", {"answer": "y"}, {"approved": True})

    assert text(await ask(team.ann, mode, forms=person)) == "Done."

    assert person.shown[0].message.startswith('The call refund({"to":"a"}) needs approval.')
    assert person.shown[2].requested_schema["properties"]["answer"]["enum"] == ["x", "y"]
    assert team.bank.counts == {"refund a": 1, "refund c": 1} and not needs(team.ann)
    assert team.model.last.results[1:3] == ["A person denied this call.", '{"answer":"y"}']


@pytest.mark.parametrize(
    ("mode", "reply"), [("legacy", "cancel"), ("legacy", {}), ("auto", {"approved": "yes"})]
)
async def test_only_a_plain_yes_approves(team, mode, reply):
    team.model.reply(call("refund", to="a")).reply("Not done.")

    assert text(await ask(team.ann, mode, forms=Person(reply))) == "Not done."
    assert "nobody approved" in team.model.last.results[0] and not team.bank.counts


@both_eras
async def test_a_form_that_is_answered_elsewhere_is_not_answered_twice(team, mode):
    team.model.reply(call("refund", to="a")).reply("Refunded.")

    async def looks_away(context, params):
        await asyncio.to_thread(approve, team.ann)
        if mode == "legacy":
            await asyncio.Event().wait()  # Until the server takes its request back.
        return types.ElicitResult(action="decline")

    assert text(await ask(team.ann, mode, forms=looks_away)) == "Refunded."
    assert team.bank.counts == {"refund a": 1}


@both_eras
async def test_without_elicitation_an_approval_is_told_and_a_key_gives_the_answer(team, mode):
    team.model.reply(call("refund", to="a")).reply("Refunded.")
    key = {"perdure/idempotencyKey": "k"}

    told = await ask(team.ann, mode, meta=key)

    assert f"/api/approvals/{needs(team.ann)[0]['id']}" in text(told)
    assert told.meta["perdure"]["status"] == "interrupted"
    early = await ask(
        team.ann, mode, arguments=HELLO | {"threadId": told.meta["perdure"]["threadId"]}
    )
    assert early.is_error and text(early).startswith("This thread waits for a person")
    approve(team.ann)
    assert text(await ask(team.ann, mode, meta=key)) == "Refunded."
    assert text(await ask(team.bob, mode, meta=key)) == "OK"
    assert team.bank.counts == {"refund a": 1}


async def test_what_is_for_approvers_is_a_wait_and_no_form(team):
    team.model.reply(call("write_off")).reply("Written off.")
    key, person = {"perdure/idempotencyKey": "k"}, Person()

    told = await ask(team.ann, "legacy", forms=person, meta=key)

    assert "write_off has not finished" in text(told) and not person.shown
    assert told.meta["perdure"]["status"] == "waiting"
    approve(team.meg)
    assert text(await ask(team.ann, "legacy", meta=key)) == "Written off."


@both_eras
async def test_cancelling_a_call_cancels_its_run_and_no_other(team, mode):
    team.model.reply("Half", first := Hold()).reply("Other", second := Hold(), ".")

    async with connected(team.ann, mode) as client:
        doomed = asyncio.create_task(client.call_tool("assistant", HELLO))
        await asyncio.to_thread(first.wait)
        other = asyncio.create_task(ask(team.ann, mode))
        await asyncio.to_thread(second.wait)
        doomed.cancel()
        await until(lambda: statuses(team.ann) == ["running", "cancelled"])
        second.release()
        assert text(await other) == "Other."


async def test_cancelling_a_call_withdraws_its_open_form(team):
    team.model.reply(call("refund", to="a"))
    shown = asyncio.Future()

    async def undecided(context, params):
        shown.set_result(context.request_id)
        await asyncio.Event().wait()

    async with connected(team.ann, "legacy", elicitation_callback=undecided) as client:
        doomed = asyncio.create_task(client.call_tool("assistant", HELLO))
        await shown
        doomed.cancel()
        await until(lambda: not needs(team.ann))

    late = {"jsonrpc": "2.0", "id": shown.result(), "result": {"action": "cancel"}}
    assert team.ann.post("/mcp", json=late).json()["error"]["data"]["code"] == "already_answered"
    assert statuses(team.ann) == ["interrupted"]


async def test_calls_on_one_thread_take_turns(team):
    team.model.reply("One", hold := Hold(), ".").reply("Two.")
    arguments = HELLO | {"threadId": "books"}

    first = asyncio.create_task(ask(team.ann, arguments=arguments))
    await asyncio.to_thread(hold.wait)
    second = asyncio.create_task(ask(team.ann, arguments=arguments))
    await until(lambda: statuses(team.ann) == ["queued", "running"])
    hold.release()

    assert (text(await first), text(await second)) == ("One.", "Two.")


async def test_a_calls_state_is_its_own_callers(team):
    team.model.reply(call("refund", to="a"))
    async with connected(team.ann, elicitation_callback=Person()) as ann:
        asked = await ann.session.call_tool("assistant", HELLO, allow_input_required=True)
    yes = dict.fromkeys(
        asked.input_requests, types.ElicitResult(action="accept", content={"approved": True})
    )

    for other in (team.bob, team.root, team.outsider):
        refused = await ask(other, request_state=asked.request_state, input_responses=yes)
        assert refused.data["code"] == "run_not_found"
    reply = {"jsonrpc": "2.0", "id": next(iter(yes)), "result": {"action": "decline"}}
    assert team.bob.post("/mcp", json=reply).status_code == 404
    assert len(needs(team.ann)) == 1


@both_eras
async def test_failures_are_results_and_limits_are_errors(team, mode):
    team.model.reply(HttpError(400, "No.")).reply(call("refund", to="a"), COSTLY)

    failed = await ask(team.ann, mode)
    assert failed.is_error and failed.meta["perdure"]["code"] == "model_error"
    wrong = await ask(team.ann, mode, arguments={"text": "Hello"})
    assert wrong.is_error and text(wrong).startswith("input: Field required")

    poor = team.with_budget()
    ended = await ask(poor, mode, forms=Person({"approved": True}))
    assert ended.is_error if mode == "legacy" else ended.data["code"] == "budget_exceeded"
    assert (await ask(poor, mode)).data["code"] == "budget_exceeded"
    assert not team.bank.counts


def test_neither_sdk_is_imported_as_a_server_starts():
    script = "import sys, perdure.app; print({'mcp', 'mcp_types', 'a2a'} & set(sys.modules))"
    assert run(sys.executable, "-c", script) == "set()\n"


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ("{", 400, -32700),
        ("[]", 400, -32600),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}', 200, -32602),
        ('{"jsonrpc": "2.0", "id": 1, "method": "prompts/list"}', 200, -32601),
    ],
)
def test_refusals_are_json_rpcs(team, body, status, code):
    refused = team.ann.post("/mcp", content=body)

    assert (refused.status_code, refused.json()["error"]["code"]) == (status, code)
