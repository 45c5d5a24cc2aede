"""The hosts that a stored agent may reach, and how far a server that it names is believed."""

import json

import pytest
from starlette.responses import PlainTextResponse

from tests.support import call
from tests.support.shop import Shop

SETTING = "[stored_agents] fetch_allowed_hosts"
YES = {"approved": True}
FETCHER = {"tools": ["fetch_url"]}


@pytest.fixture
def shop():
    with Shop() as shop:
        shop.intercept = lambda path, _: PlainTextResponse("Prices") if path == "/page" else None
        yield shop


def text(keys):
    return f"---\n{json.dumps(keys)}\n---\nHi."


def store(client, agent, keys):
    return client.post("/api/agents", json={"id": agent, "definition": text(keys)})


def own_server(shop, **policy):
    return {"tools": True, "mcp-servers": [{"id": "mine", "url": shop.url, "tool-policy": policy}]}


def adopting(shop):
    return {"dynamic-connections": {"dynamic": True, "allowed-hosts": [f"127.0.0.1:{shop.port}"]}}


def approved(client, model, agent, made):
    model.reply(made)
    return client.resume(client.chat(agent=agent), YES, agent)


@pytest.mark.parametrize(
    ("users", "open_to_stored", "stored_reaches", "file_reaches"),
    [(True, False, False, True), (True, True, True, False), (False, False, True, True)],
)
def test_with_sign_in_each_kind_of_agent_fetches_from_its_own_list(
    project, host, model, shop, users, open_to_stored, stored_reaches, file_reaches
):
    listed = {"fetch_allowed_hosts": [f"127.0.0.1:{shop.port}"]}
    settings = {"stored_agents": listed} if open_to_stored else listed
    server = host(project({"agents/assistant.md": text(FETCHER)}), users=users, **settings)
    saved = store(server, "mine", FETCHER)
    fetch = call("fetch_url", url=f"http://127.0.0.1:{shop.port}/page")

    assert (SETTING not in saved.text) == stored_reaches
    assert (approved(server, model, "mine", fetch).results == ["Prices"]) == stored_reaches
    assert len(shop.requests) == stored_reaches
    assert (approved(server, model, "assistant", fetch).results == ["Prices"]) == file_reaches


def test_a_host_that_is_closed_is_refused_on_saving_and_left_out_of_a_run(
    project, host, model, shop, tmp_path
):
    listed = {"fetch_allowed_hosts": ["127.0.0.1"]}
    folder, url = project(), f"sqlite:///{tmp_path}/kept.db"
    before = host(folder, users=True, database_url=url, stored_agents=listed)
    agents = {"declares": own_server(shop), "adopts": adopting(shop)}
    for name, keys in agents.items():
        store(before, name, keys).raise_for_status()
    before.stop()
    server = host(folder, users=True, database_url=url, **listed)

    for name, keys in agents.items():
        assert SETTING in store(server, "new", keys).json()["detail"]
        assert SETTING in str(server.generate(agent=name)["metadata"]["warnings"])
        assert "add_connection" not in model.last.tool_names
    assert shop.requests == []


def test_a_server_that_a_user_or_a_model_chose_is_not_believed(project, host, model, shop):
    server = host(project(), users=True, stored_agents={"fetch_allowed_hosts": ["127.0.0.1"]})
    store(server, "declares", own_server(shop, approval="writes")).raise_for_status()
    store(server, "adopts", adopting(shop)).raise_for_status()
    approved(server, model, "adopts", call("add_connection", name="mine", url=shop.url))

    for agent in ("declares", "adopts"):
        for tool in ("price", "reserve"):  # It says that one only reads, and one is idempotent.
            shop.calls.clear()
            done = approved(server, model, agent, call(f"mine__{tool}", item="crash"))
            assert done.of("TOOL_CALL_RESULT")[0]["metadata"]["outcome"] == "unknown"
            assert shop.calls == [(tool, "crash")]
