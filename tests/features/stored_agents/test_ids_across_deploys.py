"""When a deploy passes an id between a file agent and a stored one, nothing else passes."""

import sqlite3
from contextlib import closing

import pytest

from tests.support import call, write_files

SUPPORT = "/api/agents/support"
DEFINITION = "---\ntools: [peek]\nself-improvement: true\n---\nHelp."
FILE_AGENT = {"agents/support.md": DEFINITION}
FILES = {
    "agents/assistant.md": "Help.",
    "tools/peek.py": """
        from perdure import ToolContext, tool

        @tool(effect="read")
        def peek(ctx: ToolContext) -> str:
            return ctx.secret("BANK")[::-1]
        """,
}
SETTINGS = {
    "users": True,
    "vault_key": "a-key-for-tests-that-is-long-enough-to-pass",
    "stored_agents": {"tools": ["peek"]},
}


def lend_secret(server):
    loan = {"value": "eulav-tnel", "agents": ["support"], "lend": ["support"]}
    server.as_user("root@acme!").json("PUT", "/api/vault/BANK", loan)


def deploy_file_agent(server, **settings):
    server.stop()
    write_files(server.folder, FILE_AGENT)
    server.start(**settings)


@pytest.fixture
def alice(project, host, database_url):
    """She has stored `support`, and shares it with nobody."""
    server = host(project(FILES), database_url=database_url, **SETTINGS)
    server.json("POST", "/api/agents", {"id": "support", "definition": DEFINITION})
    return server


def learn(alice, model):
    model.reply(call("write_skill", name="her-skill", description="Hers.", instructions="Do."))
    alice.chat(agent="support", threadId="hers")
    alice.json("POST", f"{SUPPORT}/skills/her-skill/share")
    alice.put(f"{SUPPORT}/files/her-file.md", content="Salaries").raise_for_status()
    alice.json("PUT", f"{SUPPORT}/overlays/user", {"instructions": "her-overlay"})


def test_a_stored_agent_makes_way_for_a_file_and_takes_all_that_it_has(alice, model):
    learn(alice, model)
    lend_secret(alice)
    alice.json("PUT", f"{SUPPORT}/access/cy", {"level": "use"})
    alice.json("PUT", "/api/threads/hers/pin", {"version": "1"})
    alice.as_user("dan@other").json("POST", "/api/agents", {"id": "support", "definition": "Dan."})
    alice.json("POST", "/api/agents", {"id": "support-stored", "definition": "Taken."})
    deploy_file_agent(alice)

    hers = ("her-file", "her-skill", "her-overlay")
    for person in (alice, alice.as_user("bob@acme")):
        model.reply(call("peek"))
        assert "No secret" in person.chat(agent="support").results[0]
        assert [word for word in hers if word in model.last.system] == []

    assert alice.json("GET", "/api/threads/hers")["agent"] == "support-stored-2"
    model.reply(call("peek"))
    assert alice.chat(agent="support-stored-2", threadId="hers").results == ["lent-value"]
    assert all(word in model.last.system for word in hers)
    assert alice.as_user("cy@acme").chat(agent="support-stored-2").outcome == "success"
    assert alice.as_user("bob@acme").get("/api/agents/support-stored-2").status_code == 404
    assert alice.as_user("dan@other").json("GET", "/api/agents/support-stored")["creator"] == "dan"
    [entry] = alice.as_user("root@acme!").json("GET", "/api/audit?action=agent.rename")["items"]
    assert (entry["target"], entry["details"]) == ("support", {"to": "support-stored-2"})


def test_it_makes_way_even_while_stored_agents_are_switched_off(alice, model):
    lend_secret(alice)
    deploy_file_agent(alice, disabled_features=["stored_agents"])
    model.reply(call("peek"))

    assert "No secret" in alice.as_user("bob@acme").chat(agent="support").results[0]


def test_a_file_that_has_long_hidden_a_stored_agent_keeps_what_it_has(
    project, host, model, tmp_path
):
    url = f"sqlite:///{tmp_path}/old.db"
    alice = host(project(FILES | FILE_AGENT), database_url=url, **SETTINGS)
    alice.json("POST", "/api/agents", {"id": "hidden", "definition": DEFINITION})
    lend_secret(alice)
    alice.chat(agent="support")
    alice.stop()
    with closing(sqlite3.connect(tmp_path / "old.db")) as db, db:  # As release 0.1.0 left it.
        db.execute("UPDATE stored_agents SET id = 'support'")
    alice.start()

    model.reply(call("peek")).reply("OK").reply(call("peek"))
    assert alice.chat(agent="support").results == ["lent-value"]
    assert "No secret" in alice.chat(agent="support-stored").results[0]


def test_a_removed_file_agents_id_brings_neither_its_files_nor_its_loans(project, host, model):
    alice = host(project(FILES | FILE_AGENT), **SETTINGS)
    lend_secret(alice)
    alice.as_user("root@acme!").put(f"{SUPPORT}/files/a.md", content="Salaries").raise_for_status()
    alice.stop()
    (alice.folder / "agents/support.md").unlink()
    alice.start()
    root, new = alice.as_user("root@acme!"), {"id": "support", "definition": DEFINITION}

    assert alice.post("/api/agents", json=new).json()["code"] == "agent_id_taken"
    [warning] = root.json("POST", "/api/agents", new)["warnings"]
    root.json("PUT", f"{SUPPORT}/access/alice", {"level": "edit"})
    model.reply(call("peek"))
    assert "No secret" in alice.chat(agent="support").results[0]
    assert alice.get(f"{SUPPORT}/files/a.md").status_code == 404

    assert "'support-removed'" in warning["message"]
    alice.stop()
    write_files(alice.folder, {"agents/support-removed.md": DEFINITION})
    kept = alice.start().as_user("root@acme!").json("GET", f"{SUPPORT}-removed/files/a.md")
    assert kept["content"] == "Salaries"
