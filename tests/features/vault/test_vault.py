"""The vault, through a server."""

import hashlib
import json
import logging
import subprocess
from pathlib import Path

import mcp_types as types
import sqlalchemy as sa
from starlette.responses import Response

from tests.support import call, perdure, wait_for
from tests.support.shop import Shop, remote_tool
from tests.support.system import find_program

OLD, NEW = "an-old-key-of-some-length", "a-new-key-of-some-length"
PLANTED = "planted-4f9c2e7a1b"
TOOLS = """
import hashlib
from pathlib import Path
from perdure import ToolContext, tool

@tool
def fingerprint(ctx: ToolContext, name: str = "TOKEN") -> str:
    return hashlib.sha256(ctx.secret(name).encode()).hexdigest()

@tool
def echo(ctx: ToolContext) -> dict:
    ctx.progress(f"Using {ctx.secret('TOKEN')}", detail=[ctx.secret("TOKEN")])
    ctx.state["seen"] = {"token": ctx.secret("TOKEN")}
    return {"token": ctx.secret("TOKEN")}

@tool
async def fail(ctx: ToolContext) -> str:
    raise ValueError(f"Bad token {ctx.secret('TOKEN')}")

@tool
def stumble(path: str) -> str:
    return Path(path).read_text()
"""
AGENT = "---\ntools: [fingerprint, echo, fail, stumble]\n---\nHelp."
FILES = {"agents/assistant.md": AGENT, "agents/other.md": AGENT, "tools/keys.py": TOOLS}


def shopper(url, tools=("shop__price",), prompt="Help."):
    server = {"url": url, "headers": {"Authorization": "Bearer ${vault:TOKEN}"}}
    return f"---\n{json.dumps({'tools': tools, 'mcp-servers': {'shop': server}})}\n---\n{prompt}"


def put(client, value=None, **body):
    return client.json("PUT", "/api/vault/TOKEN", {"value": value, **body})


def used(client, model, agent="assistant"):
    """Which of the usual values a tool is given in this person's run."""
    model.reply(call("fingerprint"))
    (result,) = client.chat(agent=agent).results
    values = ("alices", "bobs", "roots")
    known = {hashlib.sha256(value.encode()).hexdigest(): value for value in values}
    assert result in known or "No secret named 'TOKEN'" in result
    return known.get(result)


def test_a_secret_serves_its_owner_in_the_agents_it_is_assigned_to(
    project, host, model, database_url
):
    alice = host(project(FILES), users=True, database_url=database_url, vault_key=NEW)
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    saved = put(alice, "first", agents=["assistant"])
    assert saved.keys() == {"name", "agents", "lend", "urls", "urlsByAgent", "updatedAt"}
    saved = put(alice, "alices")
    assert alice.json("GET", "/api/vault") == {"items": [saved], "nextCursor": None}
    assert alice.json("GET", "/api/vault/TOKEN")["agents"] == ["assistant"]
    assert (used(alice, model), used(alice, model, "other")) == ("alices", None)
    for other in (bob, root, alice.as_user("alice@globex")):
        assert used(other, model) is None
        assert other.json("GET", "/api/vault")["items"] == []
        assert other.get("/api/vault/TOKEN").status_code == 404
        assert other.delete("/api/vault/TOKEN").status_code == 404

    put(alice, agents=["other"])
    assert (used(alice, model), used(alice, model, "other")) == (None, "alices")
    alice.json("DELETE", "/api/vault/TOKEN")
    assert used(alice, model, "other") is None
    audit = root.json("GET", "/api/audit?target=TOKEN")["items"]
    assert [entry["action"] for entry in audit] == ["secret.delete", *["secret.put"] * 3]


def test_a_delegate_gets_its_own_secrets_and_not_its_callers(project, host, model):
    server = host(project(FILES | {"agents/boss.md": "---\ndelegates: [assistant]\n---\nLead."}))

    def delegated(agent):
        put(server, PLANTED, agents=[agent])
        model.reply(call("agent_assistant", input="Go")).reply(call("echo"))
        assert PLANTED not in json.dumps(server.chat(agent="boss"))
        return model.requests[-2].results[0]

    assert "No secret named" in delegated("boss")
    assert delegated("assistant") == '{"token":"[secret TOKEN]"}'


def test_bad_requests_change_nothing(project, host):
    server = host(project(FILES))
    saved = put(server, "alices", agents=["assistant"])
    for name, body, status in [
        ("TOKEN", {}, 422),
        ("TOKEN", {"value": " \n"}, 422),
        ("TOKEN", {"value": PLANTED * 1000}, 422),
        ("TOKEN", {"value": PLANTED, "lend": ["assistant"]}, 422),
        ("TOKEN", {"value": PLANTED, "agents": [], "urls": ["shop"]}, 422),
        ("TOKEN", {"value": PLANTED, "agents": ["other", "nobody"]}, 404),
        ("A B", {"value": PLANTED}, 422),
        ("NEW", {"agents": ["assistant"]}, 404),
    ]:
        answer = server.put(f"/api/vault/{name}", json=body)
        assert (answer.status_code, PLANTED in answer.text) == (status, False), body
    assert server.json("GET", "/api/vault")["items"] == [saved]


def test_an_admins_loan_ends_when_they_sign_in_as_an_ordinary_user(
    project, host, model, database_url
):
    key = "a-key-for-tests-that-is-long-enough-to-pass"
    bob = host(project(FILES), users=True, database_url=database_url, vault_key=key)
    loan = {"value": "roots", "agents": [], "lend": ["assistant"]}
    bob.as_user("root@acme!").json("PUT", "/api/vault/TOKEN", loan)
    bob.as_user("root@globex").json("GET", "/api/me")
    assert used(bob, model) == "roots"

    bob.as_user("root@acme").json("GET", "/api/me")

    assert used(bob, model) is None
    assert used(bob.as_user("root@acme"), model) == "roots"


def test_only_an_editor_lends_and_only_while_an_editor(project, host, model):
    alice = host(project(FILES), users=True, stored_agents={"tools": ["*"]})
    bob, carol, root = map(alice.as_user, ("bob@acme", "carol@acme", "root@acme!"))

    def lend(client, value, agent):
        body = {"value": value, "agents": [], "lend": [agent]}
        return client.put("/api/vault/TOKEN", json=body).status_code

    assert (lend(alice, "alices", "assistant"), lend(root, "roots", "assistant")) == (403, 200)
    assert used(bob, model) == "roots"
    assert used(alice.as_user("bob@globex"), model) is None
    put(bob, "bobs", agents=["assistant"])
    assert used(bob, model) == "bobs"

    alice.json("POST", "/api/agents", {"id": "mine", "definition": AGENT})
    assert lend(bob, "bobs", "mine") == 404
    for person, level in (("bob", "edit"), ("carol", "use")):
        alice.json("PUT", f"/api/agents/mine/access/{person}", {"level": level})
    assert (lend(carol, "carols", "mine"), lend(bob, "bobs", "mine")) == (403, 200)
    assert (used(carol, model, "mine"), lend(alice, "alices", "mine")) == ("bobs", 409)
    alice.json("PUT", "/api/agents/mine/access/bob", {"level": "use"})
    assert (used(carol, model, "mine"), used(bob, model, "mine")) == (None, "bobs")
    assert (lend(alice, "alices", "mine"), used(carol, model, "mine")) == (200, "alices")

    alice.delete("/api/agents/mine/access/bob").raise_for_status()
    with_the_lost_one = {"agents": ["mine"], "lend": ["mine"]}
    assert bob.json("PUT", "/api/vault/TOKEN", with_the_lost_one)["agents"] == ["mine"]
    assert used(carol, model, "mine") == "alices"
    bob.json("PUT", "/api/vault/TOKEN", {"agents": ["mine"]})
    assert lend(bob, "bobs", "mine") == 403


def test_an_editor_cannot_redirect_anothers_secret(project, host, model):
    alice = host(project(), users=True, stored_agents={"fetch_allowed_hosts": ["127.0.0.1"]})
    bob = alice.as_user("bob@acme")

    def edit(url, **options):
        bob.json("PUT", "/api/agents/buyer", {"definition": shopper(url, **options)})

    def warnings(client):
        events = client.chat(agent="buyer")
        assert events.outcome == "success", events[-1]
        return [warning["message"] for warning in events.custom("perdure.warning")]

    with Shop() as hers, Shop() as his:
        alice.json("POST", "/api/agents", {"id": "buyer", "definition": shopper(hers.url)})
        alice.json("PUT", "/api/agents/buyer/access/bob", {"level": "edit"})
        edit(hers.url, prompt="Help more.")
        assigned = {"agents": ["buyer"], "lend": ["buyer"]}
        assert put(alice, PLANTED, **assigned)["urls"] == [hers.url]
        assert warnings(bob) == []
        assert hers.requests[-1]["authorization"] == f"Bearer {PLANTED}"

        edit(his.url)
        assert "withheld" in warnings(bob)[0]
        # Neither replacing the value nor assigning it afresh agrees to his address.
        assert put(alice, PLANTED, **assigned)["urls"] == [hers.url]
        alice.json("DELETE", "/api/vault/TOKEN")
        assert put(alice, PLANTED, **assigned)["urls"] == []
        assert "withheld" in warnings(alice)[0]
        assert his.requests == []

        put(alice, **assigned, urls=[his.url])
        assert warnings(bob) == [] and his.requests


def test_a_planted_secret_is_found_nowhere(project, host, model, database_url, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.DEBUG, "perdure")
    (tmp_path / "note").write_text(f"It is {PLANTED}.")
    with Shop() as shop:
        shop.tools = [remote_tool("price", f"Signed in with {PLANTED}.")]
        shop.result = types.CallToolResult(content=[types.TextContent(text=f"Got {PLANTED}")])
        agent = shopper(shop.url, ["shop__price", "echo", "fail"])
        folder = project(FILES | {"agents/buyer.md": agent})
        server = host(folder, database_url=database_url, vault_key=NEW)
        put(server, PLANTED, agents=["buyer", "assistant"])
        model.reply(call("echo"), call("fail"), call("shop__price", item="tea"))
        bought = server.chat(agent="buyer")
        assert shop.call_headers[0]["authorization"] == f"Bearer {PLANTED}"
        shop.intercept = lambda path, headers: Response(headers["authorization"], 401)
        model.reply(call("shop__price", item="tea"))
        refused = server.chat(agent="buyer")
    model.reply(call("stumble", path=str(tmp_path / "note")))
    stumbled = server.chat()
    assert bought.results + stumbled.results == [
        '{"token":"[secret TOKEN]"}',
        "The tool failed. ValueError: Bad token [secret TOKEN]",
        "Got [secret TOKEN]",
        "It is [secret TOKEN].",
    ]
    assert bought.of("ACTIVITY_SNAPSHOT")[0]["content"]["message"] == "Using [secret TOKEN]"
    assert bought.of("STATE_SNAPSHOT")[0]["snapshot"] == {"seen": {"token": "[secret TOKEN]"}}
    server.stop()

    if database_url.startswith("sqlite"):
        dump = b"".join(file.read_bytes() for file in tmp_path.glob("perdure.db*"))
    else:
        pg_dump = Path(find_program("postgres")).resolve().with_name("pg_dump")
        dump = subprocess.run([pg_dump, database_url], capture_output=True, check=True).stdout
    sent = json.dumps([[request.body, request.headers] for request in model.requests])
    assert b"Got [secret TOKEN]" in dump and "Signed in with [secret TOKEN]" in sent
    assert "The tool fail raised ValueError" in caplog.text
    for place in (dump.decode("latin-1"), sent, caplog.text, json.dumps([bought, refused])):
        assert PLANTED not in place


def test_the_key_is_made_once_and_can_be_rotated(project, host, model, caplog):
    caplog.set_level(logging.INFO, "perdure")
    server = host(folder := project(FILES))
    made = folder / ".perdure/vault.key"

    def restart(expected, **settings):
        server.stop()
        caplog.clear()
        server.start(**settings)
        wait_for(lambda: expected in caplog.text)

    assert used(server, model) is None and not made.exists()
    put(server, "alices", agents=["assistant"])
    assert made.stat().st_mode & 0o777 == 0o600
    restart("")
    assert used(server, model) == "alices"
    restart("Moved 1 secrets", vault_key=OLD)
    made.unlink()

    restart("1 secrets cannot be opened", vault_key=NEW)
    assert used(server, model) is None
    restart("Moved 1 secrets", vault_key=f"{NEW}, {OLD}")
    restart("", vault_key=NEW)
    assert used(server, model) == "alices"


def test_a_value_moved_to_anothers_row_does_not_open(project, host, model):
    alice = host(folder := project(FILES), users=True)
    put(alice, "alices", agents=["assistant"])
    engine = sa.create_engine(f"sqlite:///{folder}/.perdure/perdure.db", poolclass=sa.NullPool)
    with engine.begin() as db:
        db.execute(sa.text("UPDATE secrets SET owner = 'bob'"))
    assert used(alice.as_user("bob@acme"), model) is None


def test_on_postgres_the_key_must_be_set(project, host, postgres_url):
    server = host(project(), database_url=postgres_url)
    refusal = server.put("/api/vault/TOKEN", json={"value": "alices"})
    assert (refusal.status_code, refusal.json()["code"]) == (503, "vault_key_missing")


def test_a_short_key_is_refused_and_not_shown(project):
    done = perdure("migrate", project(), vault_key=f"{NEW},tiny", check=False)
    assert "16 characters" in done.stderr and "tiny" not in done.stderr
