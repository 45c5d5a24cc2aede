"""Denials, and other programs' restrictions, on the tools of servers."""

import json

from tests.support import call


def reachable(use, server, agent="assistant"):
    tools = ("price", "reserve", "buy")
    return [tool for tool in tools if use(server, f"shop__{tool}", agent).startswith("shop:")]


def servers(shop, **keys):
    return {".agents/mcp.json": json.dumps({"mcpServers": {"shop": {"url": shop.url, **keys}}})}


def test_each_kind_of_denial_takes_globs(shop, agents, host, use):
    named = ["shop__price", "shop__reserve", "shop__buy"]
    kinds = {
        "denied": {"tools": named, "denied-tools": ["shop__*e"]},
        "mapped": {"tools": dict.fromkeys(named, True) | {"*e": False}},
        "excluded": {"tools": True, "tool-policy": {"excluded": ["mcp__shop__*e"]}},
        "disallowed": {"tools": True, "disallowedTools": "shop/price mcp__shop__r*"},
        "deny": {"tools": True, "permissions": {"mode": "yolo", "deny": ["shop__*e"]}},
    }
    server = host(agents(servers(shop), **kinds))
    assert [reachable(use, server, agent) for agent in kinds] == [["buy"]] * len(kinds)


def test_a_servers_own_keys_narrow_it(shop, agents, host, use):
    keys = {
        "listed": {"tools": ["price", "buy"]},
        "included": {"includeTools": ["price", "reserve"], "excludeTools": ["res*"]},
        "reading": {"readOnly": True},
        "empty": {"tools": []},
        "off": {"enabled": False},
    }
    own = {name: {"tools": True, "mcp-servers": {"shop": given}} for name, given in keys.items()}
    folder = agents(servers(shop, tools=["*"], disabledTools=["buy"]), all={"tools": True}, **own)
    server = host(folder)
    found = [reachable(use, server, agent) for agent in ("all", *keys)]
    assert found == [["price", "reserve"], ["price"], ["price"], ["price"], [], []]


def test_a_denial_of_nothing_is_a_warning_once_the_tools_are_listed(shop, agents, host):
    deny = ["buy", "buyy", "shop__res*", "shop__x*", "Bash", "mcp__shop"]
    config = {".agents/config.json": '{"tools": {"disable": ["price", "pricee"]}}'}
    files = servers(shop, disabledTools=["buy", "byu"]) | config
    server = host(agents(files, assistant={"tools": True, "permissions": {"deny": deny}}))

    def warned():
        messages = [warning["message"] for warning in server.chat().custom("perdure.warning")]
        return {text.partition("no tool '")[2].split("'")[0] for text in messages if "deny" in text}

    assert warned() == {"buyy", "shop__x*", "pricee", "byu"}
    shop.stop()
    assert warned() == set()  # Nobody can tell what it has.


def test_a_callers_globs_bind_its_delegates(shop, agents, host, model):
    boss = {"delegates": ["middle"], "denied-tools": ["shop__b*"], "disallowedTools": ["res*"]}
    middle, worker = {"delegates": ["worker"]}, {"tools": True}
    server = host(agents(servers(shop), assistant=boss, middle=middle, worker=worker))
    model.reply(call("agent_middle", input="Go")).reply(call("agent_worker", input="Go"))
    model.reply(call("shop__buy"), call("shop__reserve"), call("shop__price"))
    assert server.chat().outcome == "success"
    assert shop.calls == [("price", None)]
