import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qs

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from perdure.core.errors import ToolError
from perdure.core.identity import LOCAL_USER
from perdure.core.mcp import McpServer
from perdure.core.settings import Settings
from perdure.features.mcp.target import RunIdentity, ServerDown, Targets
from tests.support import call, wait_for

URL = "http://127.0.0.1/mcp"  # Nothing connects to it.


async def secret(name):
    if name != "KEY":
        raise ToolError("It is not assigned.")
    return "${env:HOME}"


async def resolve(root, environ, **server):
    caller = RunIdentity("run", "thread", "agent", LOCAL_USER, secret)
    targets = Targets(SimpleNamespace(root=root), Settings(), environ)
    return await targets.resolve(McpServer(id="s", **server), caller)


async def test_variables_are_filled_once(tmp_path):
    headers = {"A": "${env:A}-${A}", "B": "${B:-none}", "C": "${vault:KEY}", "authorization": "x"}
    target = await resolve(tmp_path, {"A": "a"}, url=URL, headers=headers, auth={"token": "${A}\n"})
    assert dict(target.headers) == {
        "a": "a-a",
        "b": "none",
        "c": "${env:HOME}",
        "authorization": "Bearer a",
    }


async def test_a_command_runs_in_the_project(tmp_path):
    target = await resolve(tmp_path, {}, command="x", args=["${workspaceFolder}/a"], cwd="sub")
    assert (target.command, target.cwd) == (("x", f"{tmp_path}/a"), tmp_path / "sub")


@pytest.mark.parametrize(
    ("auth", "words"),
    [
        ({"token": "${env:UNSET}"}, "needs UNSET, which is not set"),
        ({"token": "${vault:OTHER}"}, "needs the secret OTHER"),
        ({"token": "${env:LINES}"}, "not one line"),
        ({"token": lambda run: None}, "did not return a token"),
        ({"token": lambda run: {}["hidden"]}, "raised KeyError"),
        ({"headers": lambda run: {"x": None}}, "a value for each header"),
    ],
)
async def test_missing_credentials_are_named_and_not_quoted(tmp_path, auth, words):
    with pytest.raises(ServerDown, match=words) as down:
        await resolve(tmp_path, {"LINES": "hidden\r\nx: y"}, url=URL, auth=auth)
    assert "hidden" not in str(down.value)


def python_agent(shop, auth):
    server = f'{{"id": "shop", "url": "{shop.url}", "auth": {auth}}}'
    agent = f'agent = Agent(system="Hi.", tools=["buy"], mcp_servers=[{server}])'
    return {"agents/assistant.py": f"import os\nfrom perdure import Agent\n{agent}\n"}


def test_two_users_at_once_each_send_their_own(depot, project, host, model):
    auth = '{"headers": lambda run: {"X-User": f"{run.user.id}@{run.user.tenant}"}}'
    server = host(project(python_agent(depot, auth)), users=True)
    model.script = lambda request: (
        "OK"
        if request.results
        else [call("shop__buy", item="hold"), call("shop__buy", item=request.prompt)]
    )
    users = ["alice@acme", "bob@acme", "alice@other"]
    with ThreadPoolExecutor() as threads:
        runs = threads.map(lambda user: server.as_user(user).chat(user).outcome, users)
        wait_for(lambda: len(depot.calls) == 3)
        depot.release.set()
        assert set(runs) == {"success"}
    sent = list(zip(depot.calls, depot.call_headers, strict=True))[3:]
    assert {item: headers["x-user"] for (_, item), headers in sent} == {u: u for u in users}
    assert len({headers["mcp-session-id"] for _, headers in sent}) == 3


def test_a_token_that_expires_during_a_run_is_renewed(shop, project, host, model, monkeypatch):
    monkeypatch.setenv("TOKEN", "old")
    server = host(project(python_agent(shop, '{"token": lambda run: os.environ["TOKEN"]}')))

    def expire(request):
        monkeypatch.setenv("TOKEN", "new")
        shop.intercept = lambda _, sent: sent["authorization"] != "Bearer new" and Response("", 401)
        return "OK" if request.results else call("shop__buy", item="a")

    model.script = expire
    assert server.chat().results == ["shop: buy a"]


def test_a_server_that_quotes_its_token_does_not_leak_it(shop, agents, host, caplog):
    error = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "Bad: t0ps3cret!"}}
    shop.intercept = lambda *_: JSONResponse(error)
    servers = {"shop": {"url": shop.url, "auth": {"type": "bearer", "token": "${env:TOKEN}"}}}
    definition = {"tools": ["buy"], "mcp-servers": servers}
    events = host(agents({".env": "TOKEN=t0ps3cret"}, assistant=definition)).chat()
    assert "Bad: ***!" in str(events)
    assert "t0ps3cret" not in str(events) + caplog.text


def test_google_scopes(shop, depot, agents, host, use):
    scopes = []

    async def grant(scope, receive, send):
        form = parse_qs((await Request(scope, receive).body()).decode())
        scopes.append(
            jwt.decode(form["assertion"][0], options={"verify_signature": False})["scope"]
        )
        await JSONResponse({"access_token": "granted", "expires_in": 3600})(scope, receive, send)

    depot.intercept = lambda *_: grant
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "type": "service_account",
        "project_id": "test",
        "client_email": "test@example.com",
        "private_key": key.decode(),
        "token_uri": depot.url,
    }
    files = {"key.json": json.dumps(account), ".env": "GOOGLE_APPLICATION_CREDENTIALS=key.json"}
    servers = {"shop": {"url": shop.url, "auth": {"type": "google", "scopes": ["read", "write"]}}}
    server = host(agents(files, assistant={"tools": ["buy"], "mcp-servers": servers}))
    assert [use(server, "shop__buy", item=item) for item in "ab"] == ["shop: buy a", "shop: buy b"]
    assert scopes == ["read write"]
    assert {sent["authorization"] for sent in shop.requests} == {"Bearer granted"}


def test_each_person_sends_their_own_secret_from_the_vault(shop, agents, host, use):
    servers = {"shop": {"url": shop.url, "auth": {"type": "bearer", "token": "${vault:KEY}"}}}
    folder = agents(assistant={"tools": ["buy"], "mcp-servers": servers})
    server = host(folder, users=True, vault_key="0123456789abcdef" * 4)
    for name in ("alice", "bob"):
        person = server.as_user(f"{name}@acme")
        person.json("PUT", "/api/vault/KEY", {"value": f"key-of-{name}", "agents": ["assistant"]})
        assert use(person, "shop__buy", item="tea") == "shop: buy tea"
    sent = [headers["authorization"] for headers in shop.call_headers]
    assert sent == ["Bearer key-of-alice", "Bearer key-of-bob"]
    assert "needs the secret KEY" in str(server.as_user("carol@acme").chat())
