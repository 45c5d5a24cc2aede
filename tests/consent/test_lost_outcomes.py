"""A command that is stopped, and a remote write whose answer is lost, may have taken effect."""

import json

import pytest
from aiohttp import web
from starlette.responses import Response

from perdure.core.errors import OutcomeUnknown, ToolError
from perdure.toolkit.execution.job import Job
from perdure.toolkit.execution.remote import BUSY, run_remotely
from tests.support import call, need
from tests.support.shop import Shop

SHELL = {
    "agents/assistant.md": "---\ntools: [bash]\npermissions: {mode: yolo}\n---\nHelp.",
    "skills/pay/SKILL.md": "---\nname: pay\ndescription: Pays.\n---\nRun `scripts/pay.sh`.",
    "skills/pay/scripts/pay.sh": "sleep 100",
}


def doubted(server):
    return [item["tool"] for item in server.json("GET", "/api/unknown-outcomes")["items"]]


def test_a_command_that_times_out_is_in_doubt_and_one_that_exits_is_not(project, host, model):
    need("bwrap")
    server = host(project(SHELL))
    model.reply(call("bash", command="exit 124"))
    assert json.loads(server.chat().results[0])["exitCode"] == 124
    assert doubted(server) == []

    slow = call("bash", command="echo paid; sleep 100", timeout_seconds=1)
    model.reply(slow).reply(slow)
    events = server.chat()
    (result,) = map(json.loads, events.results)
    assert (result["stdout"], result["exitCode"]) == ("paid\n", 124)
    assert (events.outcome, doubted(server)) == ("interrupt", ["bash"])


def test_a_script_that_times_out_is_in_doubt(project, host, model):
    server = host(project(SHELL))
    model.reply(call("load_skill", skillId="pay"))
    model.reply(call("execute_skill_script", skillId="pay", script="pay.sh", timeoutMs=100))
    server.chat()
    assert doubted(server) == ["execute_skill_script"]


@pytest.mark.parametrize(
    ("status", "text", "kind"),
    [(504, "Gateway Timeout", OutcomeUnknown), (None, "", OutcomeUnknown), (503, BUSY, ToolError)],
)
async def test_a_job_whose_answer_is_lost_is_in_doubt(status, text, kind):
    async def answer(request):
        if status is None:
            request.transport.abort()
        return web.Response(status=status or 200, text=text)

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    with pytest.raises(ToolError) as raised:
        await run_remotely(Job(["true"]), f"http://127.0.0.1:{runner.addresses[0][1]}", "token")
    await runner.cleanup()
    assert type(raised.value) is kind


def rpc_error(code, message):
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    return Response(json.dumps(body), media_type="application/json")


ANSWERS = {
    "a cut connection": None,
    "half an answer": Response('{"jsonrpc": "2.0", "res', media_type="application/json"),
    "a stream that ends early": Response(": wait\n\n", media_type="text/event-stream"),
    "a proxy's page": Response("<h1>Wait</h1>", media_type="text/html"),
    "a proxy's timeout": Response(status_code=504),
    "a gateway's timeout": rpc_error(-32001, "Request timed out"),
    "a gateway's lost connection": rpc_error(-32000, "MCP error -32000: Connection closed"),
    "a refusal": rpc_error(-32602, "No such item"),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_an_mcp_write_is_in_doubt_unless_the_server_answered(project, host, model, case):
    with Shop() as shop:
        shop.intercept = lambda _, sent: sent.get("mcp-method") == "tools/call" and ANSWERS[case]
        files = {
            ".agents/mcp.json": json.dumps({"mcpServers": {"shop": {"url": shop.url}}}),
            "agents/assistant.md": "---\ntools: [shop__buy]\npermissions: {mode: yolo}\n---\nBuy.",
        }
        server = host(project(files))
        model.reply(call("shop__buy", item="crash"))
        assert len(server.chat().results) == 1
        assert doubted(server) == ([] if case == "a refusal" else ["shop__buy"])
