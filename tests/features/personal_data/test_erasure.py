"""Zelda's every word has the mark ZQXJKV in it. Others' have KEEP."""

import base64
import json
import os
import uuid
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from perdure import User
from perdure.access import keys
from perdure.cli.main import app
from tests.support import Hold, call, perdure, user_message, wait_for

pytestmark = [
    pytest.mark.uses(name) for name in ("memories", "tasks", "automations", "skills", "feedback")
]

TOOLS = """
from perdure import ToolContext, tool

@tool(approval=True)
def send(text: str) -> str:
    return f"Sent {text}"

@tool(effect="durable", approval=True, approvers="manager")
async def refund(note: str, ctx: ToolContext) -> str:
    await ctx.once("book", lambda: f"Booked {note}")
    return await ctx.wait_for("bank")

@tool(effect="durable")
async def order(note: str, ctx: ToolContext) -> str:
    await ctx.once("book", lambda: f"Booked {note}")
    return await ctx.wait_for("shop")
"""
FILES = {
    "tools/desk.py": TOOLS,
    "agents/assistant.md": "---\ntools: [send, refund, order, write_file, ask_user]\n"
    "delegates: [clerk]\nremember: true\nself-improvement: true\n---\nHelp.",
    "agents/clerk.md": "File it.",
    "agents/brief.md": "---\nmemory: {type: summary, max-messages: 4}\n---\nBe brief.",
}
FIRST, NEXT = (str(uuid.uuid4()) for _ in range(2))
PICTURE = base64.b64encode(b"ZQXJKV picture").decode()


def script(request):
    """`tool {json}` calls it. Anything else is echoed."""
    last = request.messages[-1]
    text = last["content"] if isinstance(last["content"], str) else last["content"][0]["text"]
    name, brace, arguments = text.partition(" {")
    if last["role"] == "user" and brace and " " not in name:
        return call(name, "{" + arguments)
    return f"You said {text}"


def do(client, tool, thread, **arguments):
    return client.chat(f"{tool} {json.dumps(arguments)}", threadId=thread)


@contextmanager
def transaction(database_url):
    url = database_url.replace("postgresql:", "postgresql+psycopg:")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
        yield db


def new_key(database_url, user):
    with transaction(database_url) as db:
        return keys.create(db, user)


def dump(database_url):
    """Every row of every table and schema, the queue's included."""
    with transaction(database_url) as db:
        found = sa.inspect(db)
        return [
            f"{name}: {row}"
            for schema in set(found.get_schema_names()) - {"information_schema"}
            for name in found.get_table_names(schema)
            for row in db.execute(sa.text(f'SELECT * FROM "{schema}"."{name}"'))
        ]


def traces(database_url):
    marks = ("zqxjkv", "zelda", PICTURE.lower())
    return [row for row in dump(database_url) if any(mark in row.lower() for mark in marks)]


def texts(client, thread):
    items = client.json("GET", f"/api/threads/{thread}/messages")["items"]
    return [item.get("content") for item in items]


def share(owner, thread, person):
    owner.json("PUT", f"/api/threads/{thread}/access/{person}", {"level": "contribute"})


def live_a_full_life(zelda, bob, root):
    agent = "/api/agents/assistant"
    zelda.json("PUT", f"{agent}/overlays/user", {"instructions": "ZQXJKV overlay"})
    zelda.json("PUT", "/api/me/disabled-tools", {"tools": ["bash"]})
    zelda.json(
        "POST", "/api/vault", {"name": "TOKEN", "value": "a-long-secret", "agents": ["clerk"]}
    )
    zelda.json("POST", f"{agent}/memories", {"kind": "fact", "text": "ZQXJKV memory"})
    lesson = zelda.json("POST", f"{agent}/memories", {"kind": "lesson", "text": "ZQXJKV <lesson>"})
    for verb in ("share", "promote"):
        zelda.as_user("zelda@acme!").json("POST", f"{agent}/memories/{lesson['id']}/{verb}")
    schedule = {"agent": "clerk", "input": "ZQXJKV schedule", "cron": "0 0 29 2 *"}
    zelda.json("POST", "/api/automations", schedule)
    task = {"agent": "clerk", "wake": False, "checker": "bob"}
    zelda.json("POST", "/api/tasks", {**task, "id": FIRST, "title": "ZQXJKV task"})
    following = {"id": NEXT, "title": "KEEP", "after": [FIRST], "checker": "zelda"}
    bob.json("POST", "/api/tasks", task | following)

    zelda.json("POST", "/api/agents", {"id": "poet", "definition": "ZQXJKV agent"})
    zelda.json("PUT", "/api/agents/poet/files/notes.txt", content="ZQXJKV upload")
    zelda.json("PUT", "/api/agents/poet/access/bob", {"level": "use"})
    bob.chat("KEEP poem", "poet", threadId="poem")
    bob.json("POST", "/api/agents", {"id": "bard", "definition": "Sing."})
    bob.json("PUT", "/api/agents/bard/access/zelda", {"level": "edit"})
    zelda.json("PUT", "/api/agents/bard", {"definition": "Sing well."})

    picture = {
        "type": "image",
        "source": {"type": "data", "value": PICTURE, "mimeType": "image/png"},
    }
    about = {
        "state": {"draft": "ZQXJKV state"},
        "forwardedProps": {"metadata": {"for": "ZQXJKV label"}},
    }
    zelda.chat([{"type": "text", "text": "ZQXJKV own"}, picture], threadId="own", **about)
    written = do(zelda, "write_file", "own", path="diary.txt", content="ZQXJKV file")
    if written.outcome == "interrupt":
        zelda.resume(written, {"approved": True})
    do(
        zelda,
        "write_skill",
        "own",
        name="way",
        description="ZQXJKV skill",
        instructions="ZQXJKV steps",
    )
    do(zelda, "order", "own", note="ZQXJKV own wait")
    share(zelda, "own", "bob")
    bob.json("POST", "/api/threads/own/fork", {"threadId": "fork"})

    bob.chat("KEEP before", threadId="shared")
    share(bob, "shared", "zelda")
    said = zelda.chat(
        "ZQXJKV guest", threadId="shared", context=[{"description": "a", "value": "ZQXJKV"}]
    )
    answer = said.of("TEXT_MESSAGE_START")[-1]["messageId"]
    rating = {"score": -1, "comment": "ZQXJKV rating"}
    zelda.json("PUT", f"/api/threads/shared/messages/{answer}/feedback", rating)
    do(zelda, "agent_clerk", "shared", input="ZQXJKV delegated")
    zelda.resume(
        do(zelda, "send", "shared", text="ZQXJKV sent"), {"approved": True, "scope": "thread"}
    )
    do(zelda, "order", "shared", note="ZQXJKV wait")
    bob.chat("KEEP between", threadId="shared")
    do(zelda, "refund", "shared", note="ZQXJKV question")
    root.json("POST", "/api/threads/shared/fork", {"threadId": "copy"})
    root.chat("KEEP told of her calls", threadId="copy")


def people(server):
    return map(server.as_user, ["zelda@acme+manager", "bob@acme", "root@acme!"])


def test_all_of_a_person_is_exported_and_then_none_of_it_is_left(
    project, host, model, database_url
):
    model.script = script
    server = host(project(FILES), users=True, database_url=database_url, vault_key="k" * 40)
    zelda, bob, root = people(server)
    live_a_full_life(zelda, bob, root)
    key = new_key(database_url, User("zelda", "acme"))
    (diary,) = server.folder.glob(".perdure/workspaces/*/diary.txt")
    (diary.parent / "link").symlink_to(server.folder / "tools/desk.py")
    os.mkfifo(diary.parent / "pipe")
    stale = bob.json("GET", "/api/threads/shared/messages")["items"]
    spent = root.json("GET", "/api/usage?groupBy=agent")

    exported = root.json("GET", "/api/users/zelda/export")

    whole = json.dumps(exported)
    for mark in (
        *("overlay", "memory", "<lesson>", "schedule", "task", "agent", "upload", "own", "state"),
        *("label", "skill", "own wait", "guest", "rating", "delegated", "sent", "wait", "question"),
    ):
        assert f"ZQXJKV {mark}" in whole
    assert PICTURE in whole and "KEEP" not in json.dumps(exported["messages"])
    assert exported["files"] == [
        {"threadId": "own", "path": "diary.txt", "offset": 0, "text": "ZQXJKV file"}
    ]
    assert {m["threadId"] for m in exported["messages"]} >= {"own", "fork", "shared", "copy"}
    assert exported["secrets"][0]["name"] == "TOKEN" and key.startswith(exported["keys"][0]["id"])
    assert "a-long-secret" not in whole and key not in whole

    assert root.delete("/api/users/zelda").status_code == 204

    assert traces(database_url) == [] and not diary.parent.exists()
    assert root.json("GET", "/api/usage?groupBy=agent") == spent
    erased = root.json("GET", "/api/audit?action=user.erase")["items"][0]
    spenders = {item["user"] for item in root.json("GET", "/api/usage?groupBy=user")["items"]}
    assert spenders == {"bob", "root", erased["target"]} and erased["user"] == "root"
    assert root.json("GET", f"/api/audit?user={erased['target']}&action=run.start")["items"]
    assert bob.json("GET", f"/api/tasks/{NEXT}")["status"] == "ready"
    assert "Sing well." in bob.get("/api/agents/bard/versions/2").text
    assert texts(bob, "poem") == ["KEEP poem", "You said KEEP poem"]
    assert texts(bob, "shared")[:4] == ["KEEP before", "You said KEEP before", *["[erased]"] * 2]
    assert "You said KEEP between" in texts(bob, "shared")

    # A tab that has been open all along sends the old words again.
    before = texts(bob, "shared")
    again = bob.chat(None, threadId="shared", messages=[*stale, user_message("KEEP after")])
    assert again.text == "You said KEEP after" and texts(bob, "shared")[: len(before)] == before
    assert bob.chat("KEEP on", threadId="fork").text == "You said KEEP on"
    assert root.delete("/api/users/zelda").status_code == 204
    assert traces(database_url) == []
    assert zelda.chat("Hello again").outcome == "success"


def test_their_verdicts_stay_and_their_reasons_and_summaries_go(project, host, model, tmp_path):
    def summarising(request):
        if "Be brief." not in request.system and "Help." not in request.system:
            return f"Summary of {request.messages}"
        return "Done." if request.messages[-1]["role"] == "tool" else script(request)

    model.script, url = summarising, f"sqlite:///{tmp_path / 'perdure.db'}"
    zelda, bob, root = people(host(project(FILES), users=True, database_url=url))
    for thread, verdict in (("no", False), ("yes", True)):
        run = do(bob, "refund", thread, note="KEEP refund").run_id
        (asked,) = zelda.json("GET", "/api/needs-you")["items"]
        decided = {"approved": verdict, "reason": "ZQXJKV reason"}
        run = zelda.json("POST", f"/api/approvals/{asked['id']}", decided)["runId"]
        bob.wait_for_run(run)
    as_admin = bob.as_user("zelda@acme!")
    for thread, asked, answer in (
        ("sent", do(bob, "send", "sent", text="KEEP"), {"approved": True, "scope": "thread"}),
        ("no", do(bob, "send", "no", text="KEEP"), {"approved": False, "reason": "ZQXJKV why"}),
        ("asked", do(bob, "ask_user", "asked", question="KEEP?"), {"answer": "ZQXJKV answer"}),
    ):
        assert as_admin.resume(asked, answer).thread_id == thread
    assert len(root.json("GET", "/api/users/zelda/export")["approvalsAnswered"]) == 5
    bob.json("POST", "/api/threads/no/fork", {"threadId": "fork"})
    bob.chat("KEEP one", "brief", threadId="long")
    share(bob, "long", "zelda")
    zelda.chat("ZQXJKV two", "brief", threadId="long")
    for text in ("KEEP three", "KEEP four", "KEEP five"):
        bob.chat(text, "brief", threadId="long")
    assert any("Summary of" in row for row in traces(url))
    namesake = bob.as_user("zelda@other")
    namesake.chat("KEEP namesake", threadId="theirs")
    namesakes = [row for row in traces(url) if "'other'" in row or "KEEP namesake" in row]

    root.json("DELETE", "/api/users/zelda")

    assert [row for row in traces(url) if row not in namesakes] == []
    assert texts(namesake, "theirs")[0] == "KEEP namesake"
    assert bob.chat("KEEP six", "brief", threadId="long").outcome == "success"
    assert "KEEP one" in str(model.requests[-1].body) and "ZQXJKV" not in str(
        model.requests[-1].body
    )
    root.json("POST", "/api/signals/bank", "KEEP paid")
    wait_for(lambda: "KEEP paid" in str(texts(bob, "yes")))


def test_their_runs_stop_first_and_others_go_on(project, host, model, postgres_url):
    zelda, bob, root = people(host(project(), users=True, database_url=postgres_url))
    for thread in ("theirs", "busy"):
        bob.chat("KEEP", threadId=thread)
        share(bob, thread, "zelda")
    zelda.chat("ZQXJKV earlier", threadId="busy")
    streams = []
    for client, thread, text in (
        (zelda, "own", "ZQXJKV"),
        (zelda, "theirs", "ZQXJKV"),
        (bob, "busy", "K"),
    ):
        model.reply(text, hold := Hold(), " more")
        streams.append(client.open(text, threadId=thread))
        hold.wait()
    zelda.submit("ZQXJKV queued", threadId="theirs")
    live = streams[-1].until("RUN_STARTED")["runId"]

    root.json("DELETE", "/api/users/zelda")

    assert bob.wait_for_run(live)["status"] == "completed"
    assert all(wait_for(lambda r=request: r.aborted) for request in model.requests[3:5])
    assert "ZQXJKV" not in str(model.requests[-1].body)
    assert bob.chat("Next", threadId="theirs").outcome == "success"
    assert traces(postgres_url) == []


def test_an_erasure_that_is_killed_is_finished_by_a_server(project, host, serve, postgres_url):
    folder = project()
    server = serve(folder, database_url=postgres_url, auth="keys")
    zelda = server.as_user(new_key(postgres_url, User("zelda")))
    root = server.as_user(new_key(postgres_url, User("root", admin=True)))
    zelda.chat("ZQXJKV", threadId="own")
    with transaction(postgres_url) as db:  # The erasure gets as far as the thread.
        db.execute(sa.text("SELECT 1 FROM threads FOR UPDATE"))
        with pytest.raises(Exception, match="timed out"):
            root.delete("/api/users/zelda", timeout=0.2)
        wait_for(lambda: zelda.get("/api/me").status_code == 401)
        server.kill()
    assert any("ZQXJKV" in row for row in traces(postgres_url))

    host(folder, database_url=postgres_url)

    wait_for(lambda: traces(postgres_url) == [])


def test_the_commands_work_beside_a_server(project, host, model, monkeypatch):
    server = host(project(), users=True)
    zelda, bob, _ = people(server)
    model.reply("ZQXJKV", hold := Hold())
    zelda.submit("ZQXJKV words")
    hold.wait()

    monkeypatch.chdir(server.folder)

    def users(*arguments):
        return CliRunner().invoke(app, ["users", *arguments])

    exported = json.loads(users("export", "zelda", "--tenant=acme").stdout)
    assert exported["messages"][0]["content"] == "ZQXJKV words"
    assert users("erase", "zelda").stdout.startswith("Nothing was held about 'zelda' of the tenant")
    assert "must have 1 to" in users("erase", "", "--tenant=acme").stderr
    assert perdure("users", "erase", "zelda", "--tenant=acme").stdout.startswith("Erased 'zelda'")
    assert traces(f"sqlite:///{server.folder}/.perdure/perdure.db") == []
    assert bob.delete("/api/users/bob").status_code == 403


def test_a_fork_that_the_first_release_made_loses_their_words_too(project, host, tmp_path):
    url = f"sqlite:///{tmp_path / 'perdure.db'}"
    zelda, bob, root = people(host(project(), users=True, database_url=url))
    zelda.chat("ZQXJKV words", threadId="own")
    share(zelda, "own", "bob")
    bob.json("POST", "/api/threads/own/fork", {"threadId": "fork"})
    with transaction(url) as db:  # As the upgrade leaves them.
        db.execute(
            sa.text("UPDATE messages SET author = NULL, run_id = NULL WHERE run_key IS NULL")
        )

    root.json("DELETE", "/api/users/zelda")

    assert traces(url) == [] and texts(bob, "fork") == ["[erased]"] * 2
