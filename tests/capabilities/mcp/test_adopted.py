"""`dynamic-connections`. Every name here resolves, if at all, to a server of the test's own."""

import json

import pytest
from starlette.responses import RedirectResponse

from perdure.core.agent import AgentDefinition
from perdure.features.connections import capability as adopted
from perdure.net import hosts
from tests.support import call


@pytest.fixture(autouse=True)
def _resolver(monkeypatch):
    async def look_up(host):
        return ["127.0.0.1"]

    monkeypatch.setattr(hosts, "look_up", look_up)


def adopting(*allowed, **options):
    return {"dynamic-connections": {"dynamic": True, "allowed-hosts": allowed, **options}}


def test_a_connection_is_approved_kept_private_and_removed(
    shop, agents, host, model, use, database_url
):
    definition = adopting(f"127.0.0.1:{shop.port}")
    folder = agents(assistant=definition, other=definition)
    server = host(folder, users=True, database_url=database_url)
    model.reply(call("add_connection", name="store", url=shop.url))
    asked = server.chat()
    assert asked.outcome == "interrupt" and not shop.requests
    assert "remove_connection" not in model.last.tool_names

    model.reply(call("tool_search", query="order")).reply(call("store__buy", item="tea"))
    asked = server.resume(asked, {"approved": True})
    assert json.loads(asked.results[0])["toolCount"] == 3
    assert asked.outcome == "interrupt" and not shop.calls
    assert server.resume(asked, {"approved": True}).results == ["shop: buy tea"]
    assert "store__buy" in model.last.tool_names and "store__price" not in model.last.tool_names

    server.stop()
    server.start()
    model.reply(call("store__price", item="a"))
    asked = server.chat()
    assert asked.outcome == "interrupt"  # Though its server says that it only reads.
    assert server.resume(asked, {"approved": True}).results == ["shop: price a"]
    assert "no tool named" in use(server, "store__price", "other")
    for stranger in ("bob@acme", "alice@other"):
        assert "no tool named" in use(server.as_user(stranger), "store__price")
        assert "store" not in model.last.system

    assert "no connection 'shed'" in use(server, "remove_connection", name="shed")
    model.reply(call("remove_connection", name="store"), call("store__price"))
    assert "no tool named" in server.chat().results[1]
    assert "no tool named" in use(server, "store__price")


def test_a_person_lists_and_deletes_their_connections_even_after_losing_the_agent(
    shop, project, host, model, use
):
    server = host(project(), users=True, stored_agents={"fetch_allowed_hosts": ["127.0.0.1"]})
    bob, route = server.as_user("bob@acme"), "/api/agents/scout/connections"
    definition = f"---\n{json.dumps(adopting('127.0.0.1'))}\n---\nHi."
    server.json("POST", "/api/agents", {"id": "scout", "definition": definition})
    server.json("PUT", "/api/agents/scout/access/bob", {"level": "use"})
    for name in ("store", "shed"):
        model.reply(call("add_connection", name=name, url=shop.url))
        bob.resume(bob.chat(agent="scout"), {"approved": True}, agent="scout")

    both = [{"name": name, "url": shop.url} for name in ("shed", "store")]
    assert bob.json("GET", route) == {"items": both, "nextCursor": None}
    assert server.as_user("root@acme!").json("GET", route)["items"] == []
    assert bob.delete(f"{route}/store").status_code == 204
    assert bob.delete(f"{route}/store").json()["code"] == "connection_not_found"
    assert "no tool named" in use(bob, "store__price", "scout")

    server.delete("/api/agents/scout/access/bob").raise_for_status()
    assert bob.json("GET", route)["items"] == both[:1]
    assert bob.delete(f"{route}/shed").status_code == 204
    assert bob.get(route).status_code == 404


def test_what_is_refused_reaches_no_person_and_no_server(shop, depot, agents, host, use):
    definition = adopting(f"127.0.0.1:{shop.port}", "*.shops.test")
    server = host(agents(assistant=definition | {"mcp-servers": {"depot": {"url": depot.url}}}))
    for name, url, words in [
        ("a", depot.url, "not among"),
        ("a", f"http://shops.test.other.test:{shop.port}/mcp", "not among"),
        ("a", f"http://one.shops.test:{shop.port}/mcp", "private address"),
        ("a", shop.url.replace("//", "//me:word@"), "no user name"),
        ("a", shop.url.replace("http", "ftp"), "http://"),
        ("a", shop.url + "?key=${env:HOME}", "variables"),
        ("a__b", shop.url, "A name is"),
        ("depot", shop.url, "taken"),
    ]:
        assert words in use(server, "add_connection", name=name, url=url)
    assert not shop.requests and not depot.requests


def test_redirects_are_held_to_the_list(shop, depot, agents, host, use):
    first, second = f"127.0.0.1:{shop.port}", f"depot.test:{depot.port}"
    shop.intercept = lambda *_: RedirectResponse(f"http://{second}/mcp")
    narrow, wide = adopting(first, approval=False), adopting(first, second, approval=False)
    server = host(agents(narrow=narrow, wide=wide | {"permissions": {"allow": ["*"]}}))
    assert "not among" in use(server, "add_connection", "narrow", name="a", url=shop.url)
    assert "no tool named" in use(server, "remove_connection", "narrow", name="a")
    assert not depot.requests

    use(server, "add_connection", "wide", name="a", url=shop.url)
    assert use(server, "a__buy", "wide", item="tea") == "depot: buy tea"
    assert depot.call_headers[0]["host"] == second

    shop.intercept = lambda *_: RedirectResponse(shop.url)
    assert "redirects more than" in use(server, "add_connection", "wide", name="b", url=shop.url)


def test_a_host_taken_off_the_list_is_out_of_reach(shop, agents, host, use, tmp_path):
    database = f"sqlite:///{tmp_path / 'kept.db'}"
    server = host(agents(assistant=adopting("127.0.0.1", approval=False)), database_url=database)
    use(server, "add_connection", name="a", url=shop.url)
    server.stop()
    shop.requests.clear()
    server = host(agents(assistant=adopting("other.test")), database_url=database)
    assert "out of reach" in server.chat().custom("perdure.warning")[0]["message"]
    assert not shop.requests


def test_there_is_a_limit_and_a_switch(shop, agents, host, use, monkeypatch):
    monkeypatch.setattr(adopted, "MAX_CONNECTIONS", 1)
    off = adopting("127.0.0.1", dynamic=False)
    server = host(agents(assistant=adopting("127.0.0.1", approval=False), off=off))
    for name, words in [("a", "a__buy"), ("a", "a__buy"), ("b", "Remove one first")]:
        assert words in use(server, "add_connection", name=name, url=shop.url)
    assert "no tool named" in use(server, "add_connection", "off", name="a", url=shop.url)


def test_turning_it_on_without_hosts_is_an_error():
    with pytest.raises(ValueError, match="allowed-hosts"):
        AgentDefinition(dynamic_connections={"dynamic": True})
