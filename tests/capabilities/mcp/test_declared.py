"""Which remote tools an agent gets, and what it is told when a server fails."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor

import mcp_types as types

from tests.support import call, free_port, wait_for
from tests.support.shop import remote_tool


def on(shop, tools, **server):
    return {"tools": tools, "mcp-servers": {shop.name: {"url": shop.url, **server}}}


def warnings(events):
    return " ".join(warning["message"] for warning in events.custom("perdure.warning"))


def test_two_servers_with_the_same_tool(shop, depot, agents, host, model, use):
    depot.tools += [remote_tool("stock.count"), remote_tool("stock/count"), remote_tool("ship")]
    servers = {"shop": {"url": shop.url}, "depot": {"url": depot.url}}
    named = ["shop__price", "mcp__depot__price", "ship", "buy", "stock.count", "stock/count"]
    server = host(agents(assistant={"tools": named, "mcp-servers": servers}))
    assert "Write depot__buy or shop__buy" in warnings(server.chat())
    *plain, dotted, slashed = model.last.tool_names
    assert plain == ["shop__price", "depot__price", "depot__ship"]
    assert use(server, "shop__price", item="a") == "shop: price a"
    assert use(server, "depot__price", item="a") == "depot: price a"
    assert use(server, "ship", item="a") == "depot: ship a"
    assert use(server, slashed, item="a") == "depot: stock/count a"
    for name in ("buy", "price", "shop__buy", "shop__reserve"):
        assert "no tool named" in use(server, name)
    depot.tools.reverse()
    server.chat()
    assert model.last.tool_names == [*plain, dotted, slashed]


def test_a_tool_must_pass_the_agent_and_the_server(shop, agents, host, model, use):
    every = ["price", "reserve", "buy"]
    declared = {"shop": {"transport": "http", "url": shop.url, "toolPolicy": {"deny": ["buy"]}}}
    server = host(
        agents(
            {".agents/mcp.json": json.dumps({"version": 1, "servers": declared})},
            project_wide={"tools": every},
            narrowed={
                "tools": every,
                "mcp-servers": {"shop": {"tool-policy": {"allow": "p*, buy"}}},
            },
            denied={"tools": every, "denied-tools": ["shop__price"]},
            opted_out={"tools": every, "mcp-servers": []},
            disabled=on(shop, every, disabled=True),
            toolless={},
            searching={"tools": True, "tool-policy": {"excluded": ["reserve"]}},
        )
    )
    for agent in ("opted_out", "disabled", "toolless"):
        assert "no tool named" in use(server, "shop__price", agent)
    assert not shop.requests
    for agent, names in [
        ("project_wide", ["shop__price", "shop__reserve"]),
        ("narrowed", ["shop__price"]),
        ("denied", ["shop__reserve"]),
    ]:
        assert "no tool named" in use(server, "shop__buy", agent)
        assert model.last.tool_names == names
    assert "no tool named" in use(server, "shop__reserve", "searching")
    assert not shop.calls


def test_remote_tools_are_found_by_search(shop, agents, host, model):
    server = host(agents(assistant=on(shop, True)))
    model.reply(call("tool_search", query="order")).reply(call("shop__buy", item="tea"))
    assert server.chat().results[-1] == "shop: buy tea"
    assert model.requests[0].tool_names == ["tool_search"]
    assert model.requests[1].tools["shop__buy"]["description"] == "Order an item."


def test_a_withdrawn_tool_is_gone_at_the_next_run(shop, agents, host, use):
    server = host(agents(assistant=on(shop, ["buy"])))
    assert use(server, "shop__buy", item="a") == "shop: buy a"
    shop.tools.pop()
    assert "no tool named" in use(server, "shop__buy", item="a")


def test_approval(shop, agents, host, model):
    modes = ("never", "writes", "always")
    definitions = {m: on(shop, ["price", "buy"], tool_policy={"approval": m}) for m in modes}
    server = host(agents(**definitions))
    asked = {}
    for mode in modes:
        for tool in ("price", "buy"):
            model.reply(call(f"shop__{tool}", item=mode))
            if (events := server.chat(agent=mode)).outcome == "interrupt":
                asked[mode, tool] = events
    assert list(asked) == [("writes", "buy"), ("always", "price"), ("always", "buy")]
    server.resume(asked["writes", "buy"], {"approved": True}, "writes")
    server.resume(asked["always", "buy"], {"approved": False}, "always")
    assert [item for name, item in shop.calls if name == "buy"] == ["never", "writes"]


def test_the_default_server(shop, depot, agents, host, model, use):
    local = "from perdure import tool\n@tool\ndef reserve():\n    'Reserve.'\n    return 'local'"
    folder = agents(
        {"tools/reserve.py": local},
        assistant={"tools": ["price", "reserve"]},
        toolless={},
        everything={"tools": True},
        local_only={"tools": ["reserve"]},
        opted_out={"tools": ["price"], "mcp-servers": []},
        replaced=on(depot, ["price"]),
        policed={
            "tools": True,
            "mcp-servers": [{"kind": "default", "tool-policy": {"deny": ["buy"]}}],
        },
    )
    server = host(folder, mcp_url=shop.url, mcp_token="s3cret", project_slug="acme")
    for agent in ("toolless", "everything", "local_only", "opted_out", "replaced"):
        assert "no tool named" in use(server, "default__price", agent)
    assert not shop.requests

    assert "no tool named" in use(server, "default__buy")
    assert sorted(model.last.tool_names) == ["default__price", "reserve"]
    assert use(server, "reserve") == "local"
    assert use(server, "default__price", "policed", item="a") == "shop: price a"
    assert "no tool named" in use(server, "default__buy", "policed")

    model.reply(call("default__price", item="b"))
    forged = {"project": "other", "mcp_token": "mine", "headers": {"authorization": "mine"}}
    server.headers.update({"authorization": "Bearer mine", "x-project-slug": "other"})
    assert server.chat(forwardedProps=forged, state=forged).results == ["shop: price b"]
    identities = {(sent["authorization"], sent["x-project-slug"]) for sent in shop.requests}
    assert identities == {("Bearer s3cret", "acme")}


def test_a_server_that_is_down_or_hung_takes_nothing_with_it(shop, depot, agents, host, model, use):
    servers = {
        "shop": {"url": shop.url},
        "depot": {"url": depot.url},
        "gone": {"url": f"http://127.0.0.1:{free_port()}/mcp?key=hidden"},
    }
    both = {"tools": ["shop__price", "depot__price", "gone__price"], "mcp-servers": servers}
    other = {"tools": ["shop__price"], "mcp-servers": servers}
    server = host(agents(assistant=both, other=other), mcp_timeout_seconds=2)
    depot.frozen = True
    with server.open() as waiting:
        wait_for(lambda: depot.requests)
        assert not warnings(server.chat(agent="other"))
        events = waiting.finish()
    assert events.outcome == "success" and model.last.tool_names == ["shop__price"]
    assert "'depot' did not answer within 2 s" in warnings(events)
    assert "'gone' cannot be reached" in warnings(events) and "hidden" not in str(events)
    depot.frozen = False
    assert use(server, "depot__price", item="a") == "depot: price a"


def test_a_write_that_may_have_run_is_not_repeated(shop, agents, host, model):
    server = host(agents(assistant=on(shop, ["buy", "price"])))
    model.reply(call("shop__buy", item="crash")).reply(call("shop__price", item="a"))
    model.reply(call("shop__buy", item="crash"))
    events = server.chat()
    assert "may or may not have taken effect" in events.results[0]
    assert events.outcome == "interrupt"
    assert shop.calls == [("buy", "crash"), ("price", "a")]


def test_cancelling_the_first_run_leaves_the_others_alone(depot, agents, host, model, caplog):
    server = host(agents(assistant=on(depot, ["buy"])))
    model.script = lambda request: "OK" if request.results else call("depot__buy", item="hold")
    first = server.submit()["runId"]
    wait_for(lambda: depot.calls)
    with ThreadPoolExecutor() as threads:
        others = [threads.submit(server.chat) for _ in range(3)]
        wait_for(lambda: len(depot.calls) == 4)
        server.json("POST", f"/api/runs/{first}/cancel")
        server.wait_for_run(first, "cancelled")
        wait_for(lambda: depot.cancelled)
        depot.release.set()
        assert [other.result().results for other in others] == [["depot: buy hold"]] * 3
    server.stop()
    assert len({sent["mcp-session-id"] for sent in depot.call_headers}) == 1
    assert depot.requests[-1]["method"] == "DELETE"
    assert "cancel scope" not in caplog.text
    assert not [r for r in caplog.records if r.levelno >= logging.ERROR and r.name == "asyncio"]


def test_a_schema_that_python_cannot_read_is_left_to_the_server(shop, agents, host, use):
    schema = {"type": "object", "properties": {"item": {"type": "string", "pattern": r"^\p{L}+$"}}}
    shop.tools = [remote_tool("buy", schema=schema)]
    assert use(host(agents(assistant=on(shop, ["buy"]))), "shop__buy", item="é") == "shop: buy é"


def test_a_failed_result_reaches_the_model(shop, agents, host, use):
    shop.result = types.CallToolResult(content=[types.TextContent(text="Sold\0")], is_error=True)
    assert "Sold\0" in use(host(agents(assistant=on(shop, ["buy"]))), "shop__buy")


def test_a_write_cut_short_under_its_bare_name_needs_approval_again(shop, agents, host, model):
    server = host(agents(assistant=on(shop, ["buy"])), shutdown_grace_seconds=0)
    model.reply(call("buy", item="hold")).reply(call("shop__buy", item="again"))
    run_id = server.submit()["runId"]
    wait_for(lambda: shop.calls)
    server.stop()
    server.start()
    assert server.events(run_id).outcome == "interrupt"
    assert shop.calls == [("buy", "hold")]
