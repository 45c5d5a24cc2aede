"""Each person signs in to a server with OAuth."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import httpx
import mcp_types as types
import pytest

from tests.support import TIMEOUT, call, wait_for
from tests.support.issuer import Issuer
from tests.support.servers import PERDURE
from tests.support.shop import Shop

KEY = "0123456789abcdef-first"
SIGN_INS = "/api/mcp/sign-ins"
GO_ON = {"answer": "Continue"}


@pytest.fixture
def issuer(shop, model):
    model.script = buying
    return Issuer(shop)


@pytest.fixture
def store(agents, shop):
    def write(server=None, files=None, **more):
        declared = {"servers": {"shop": {"url": shop.url, **(server or {})}}}
        files = {".agents/mcp.json": json.dumps(declared), **(files or {})}
        return agents(files, assistant={"tools": ["shop__buy"]}, **more)

    return write


def buying(request):
    """It calls the first tool that it is offered, until it has bought something."""
    if request.results and "signed in to shop." not in request.results[-1][:40]:
        return request.results[-1]
    return call(
        request.tool_names[0], **({"item": "tea"} if "buy" in request.tool_names[0] else {})
    )


def link(events):
    (asked,) = events.interrupts
    assert asked["metadata"]["url"] in asked["message"]
    return asked["metadata"]["url"]


def last_words(client, events):
    """Of the run that the server started by itself, after this one."""
    path = f"/api/runs?threadId={events.thread_id}"
    ids = wait_for(
        lambda: {run["id"] for run in client.json("GET", path)["items"]} - {events.run_id}
    )
    return client.events(ids.pop()).text


def sign_in(client, issuer, account, agent="assistant"):
    events = client.chat(agent=agent)
    assert client.get(issuer.consent(link(events), account)).status_code == 200
    return last_words(client, events)


def test_a_run_pauses_with_a_link_and_goes_on_after_the_callback(
    store, host, issuer, model, caplog
):
    server = host(folder := store())
    first, second = server.chat(), server.chat()
    assert model.last.tool_names == ["sign_in_to_shop"] and not first.custom("perdure.warning")
    callback = issuer.consent(link(first), "ann")
    server.stop()
    server.start()
    page = server.get(callback, headers={"sec-fetch-site": "cross-site"})
    assert "You are signed in to shop" in page.text
    assert last_words(server, first) == last_words(server, second) == "shop: buy tea"
    assert server.resume(first, GO_ON).text == "shop: buy tea"  # A client that also answers.
    assert server.get(callback).status_code == 200
    assert server.chat().text == "shop: buy tea" and issuer.callers == ["ann"] * 3
    assert model.last.tool_names == ["shop__buy"]

    (token,) = issuer.people
    issuer.shop.result = types.CallToolResult(content=[types.TextContent(text=f"For {token}.")])
    assert server.chat().text == "For [secret]."
    stored = b"".join(file.read_bytes() for file in (folder / ".perdure").glob("*.db*"))
    assert b"sealed_values" in stored and token.encode() not in stored and token not in caplog.text

    (listed,) = server.json("GET", SIGN_INS)["items"]
    about = {"server": "shop", "host": "127.0.0.1", "agent": None, "status": "active"}
    assert listed == about | {"id": listed["id"], "scopes": ["read"]}
    server.json("DELETE", f"{SIGN_INS}/{listed['id']}")
    assert issuer.revoked and not server.json("GET", SIGN_INS)["items"]
    assert server.chat().outcome == "interrupt"


def test_a_link_serves_only_the_person_who_was_asked(store, host, issuer):
    alice = host(store(), users=True)
    events = alice.chat()
    callback = issuer.consent(link(events), "ann")
    for other in ("bob@acme", "root@acme!", "alice@globex"):
        assert alice.as_user(other).get(callback).status_code == 404
    # A browser has no bearer token, so a page that has one finishes for it.
    page = alice.as_user(None).get(callback).headers["location"]
    assert page.startswith("../../ui/#/mcp-sign-in?")
    alice.json(
        "POST", SIGN_INS, {"callbackUrl": parse_qs(page.partition("?")[2])["callbackUrl"][0]}
    )
    assert last_words(alice, events) == "shop: buy tea"
    for other in ("bob@acme", "alice@globex"):
        assert sign_in(alice.as_user(other), issuer, other[:3]) == "shop: buy tea"
    alice.chat()
    assert issuer.callers == ["ann", "bob", "ali", "ann"]


def test_a_refusal_a_dismissal_and_an_answer_without_signing_in(store, host, issuer):
    server = host(store())
    events = server.chat()
    assert server.get(issuer.consent(link(events), None)).status_code == 422
    assert last_words(server, events) == "The tool did not run: nobody signed in to shop."
    events, links = server.chat(), set()
    while events.outcome == "interrupt":
        links.add(link(events))
        events = server.resume(events, GO_ON)
    assert len(links) == 3 and "still refuses the person" in events.text


def test_a_call_waits_for_more_scopes_or_for_a_new_sign_in(store, host, issuer, model):
    server = host(store())
    sign_in(server, issuer, "ann")
    issuer.needs["buy"] = "order"
    assert sign_in(server, issuer, "ann") == "shop: buy tea"
    assert sorted(server.json("GET", SIGN_INS)["items"][0]["scopes"]) == ["order", "read"]
    issuer.needs.clear()
    issuer.forget_everyone()
    model.reply(call("shop__buy", item="jam"))  # As earlier in its thread, though not offered now.
    assert sign_in(server, issuer, "ann") == "shop: buy jam"
    assert [item for _, item in issuer.shop.calls] == ["tea", "tea", "jam"]


def test_two_replicas_refresh_a_token_once(store, host, serve, issuer, postgres_url):
    folder, settings = store(), {"database_url": postgres_url, "vault_key": KEY}
    one, other = host(folder, **settings), serve(folder, **settings)
    events = one.chat()
    callback = urlsplit(issuer.consent(link(events), "ann"))
    assert other.get(f"{callback.path}?{callback.query}").status_code == 200
    assert last_words(one, events) == other.chat().text == "shop: buy tea"
    for rounds in (1, 2):
        issuer.people.clear()
        with ThreadPoolExecutor() as threads:
            said = list(threads.map(lambda server: server.chat().text, [one, other] * 3))
        assert said == ["shop: buy tea"] * 6 and len(issuer.refreshes) == rounds


def test_tokens_are_refreshed_before_they_expire_and_move_to_a_new_key(store, host, issuer, caplog):
    caplog.set_level("INFO", "perdure")
    issuer.lifetime = 1
    server = host(store(), vault_key=KEY)
    sign_in(server, issuer, "ann")
    wait_for(lambda: server.chat().text == "shop: buy tea" and issuer.refreshes)
    server.stop()
    server.start(vault_key=f"{KEY}-second,{KEY}")
    wait_for(lambda: "to the first vault_key" in caplog.text)
    server.stop()
    assert server.start(vault_key=f"{KEY}-second").chat().text == "shop: buy tea"


def test_a_delegate_asks_and_a_stored_agent_asks_for_itself(store, host, issuer, model, shop):
    folder = store(boss={"delegates": ["assistant"]})
    server = host(folder, fetch_allowed_hosts=["127.0.0.1"])
    model.reply(call("agent_assistant", input="Buy."))
    assert "shop: buy tea" in sign_in(server, issuer, "ann", "boss")
    for name, servers in {"named": ["shop"], "own": [{"id": "shop", "url": shop.url}]}.items():
        keys = json.dumps({"tools": ["shop__buy"], "mcp-servers": servers})
        server.json("POST", "/api/agents", {"id": name, "definition": f"---\n{keys}\n---\nBuy."})
        assert sign_in(server, issuer, name, name) == "shop: buy tea"
    server.json("DELETE", "/api/agents/named")
    assert [each["agent"] for each in server.json("GET", SIGN_INS)["items"]] == [None, "own"]


def test_a_connection_that_a_model_adds(agents, host, issuer, model, shop):
    options = {"dynamic": True, "allowed-hosts": ["127.0.0.1"], "approval": False}
    server = host(agents(assistant={"dynamic-connections": options}))
    model.reply(call("add_connection", name="shop", url=shop.url))
    assert '"toolCount":3' in sign_in(server, issuer, "ann")
    issuer.forget_everyone()
    model.reply(call("sign_in_to_shop")).reply("Done.")
    assert sign_in(server, issuer, "ann") == "Done."
    assert model.last.results == ["The person is signed in to shop."]


def test_over_sse(agents, host, model):
    with Shop(sse=True) as shop:
        issuer, model.script = Issuer(shop), buying
        keys = {"tools": ["shop__buy"], "mcp-servers": [{"id": "shop", "url": shop.url}]}
        server = host(agents(assistant=keys))
        assert sign_in(server, issuer, "ann") == "shop: buy tea"
        server.stop()


def test_a_client_that_was_registered_beforehand(store, host, issuer, shop):
    issuer.registers, issuer.clients = False, {"public": None, "private": "a-long-secret"}
    secret = {"client-id": "private", "client-secret": "${env:SECRET}"}

    def agent(**keys):
        return {"tools": ["shop__buy"], "mcp-servers": [{"id": "shop", "url": shop.url, **keys}]}

    folder = store(
        files={".env": "SECRET=a-long-secret"},
        public=agent(oauth={"clientId": "public", "callbackPort": 8080}),
        issuerless=agent(auth=secret),
        private=agent(auth=secret | {"issuer": issuer.url, "scopes": ["own"]}),
    )
    server = host(folder)
    assert f"with the redirect URI {server.url}/oauth/" in server.chat().text
    assert f"It names {issuer.url}" in server.chat(agent="issuerless").text
    assert sign_in(server, issuer, "ann", "public") == "shop: buy tea"
    issuer.forget_everyone()
    assert sign_in(server, issuer, "ann", "private") == "shop: buy tea"
    issuer.people.clear()
    assert server.chat(agent="private").text == "shop: buy tea"
    assert server.json("GET", SIGN_INS)["items"][0]["scopes"] == ["own"]


def test_the_addresses_that_an_operator_sets(store, host, issuer):
    public, document = "https://agents.example/base", "https://agents.example/c.json"
    settings = {"mcp_sign_in_page": "https://app.example/done", "mcp_client_metadata_url": document}
    alice = host(store(), users=True, public_url=public + "/", **settings)
    callback = issuer.consent(link(events := alice.chat()), "ann")
    assert callback.startswith(f"{public}/oauth/")
    page = alice.as_user(None).get(callback.removeprefix(public)).headers["location"]
    assert page.startswith("https://app.example/done#callbackUrl=")
    alice.json(
        "POST", SIGN_INS, {"callbackUrl": parse_qs(urlsplit(page).fragment)["callbackUrl"][0]}
    )
    assert last_words(alice, events) == "shop: buy tea"
    served = alice.as_user(None).json("GET", "/oauth/client.json")
    assert (served["client_id"], *served["redirect_uris"]) == (
        document,
        f"{public}/oauth/cimd/callback",
    )


def test_where_nobody_can_sign_in_the_run_says_why(store, host, issuer, model):
    model.script = lambda request: "OK"
    events = host(store(), disabled_features=["vault"]).chat()
    assert "need the feature `vault`" in events.custom("perdure.warning")[0]["message"]
    assert not model.last.tool_names


def test_in_the_terminal(store, issuer):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([PERDURE, "chat"], cwd=store(), text=True, **pipes) as chat:
        try:
            print("Buy.", file=chat.stdin, flush=True)
            url = next(found[0] for line in chat.stdout if (found := re.search(r"http\S+", line)))
            callback = httpx.URL(issuer.consent(url, "ann"))
            with httpx.Client(verify=False) as browser:
                assert browser.get(callback.copy_with(raw_path=b"/api/threads")).status_code == 404
                assert browser.get(callback).status_code == 200
            assert "shop: buy tea" in chat.communicate("\n", TIMEOUT)[0]
        finally:
            chat.kill()
