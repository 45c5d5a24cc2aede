import pytest
from typer.testing import CliRunner

from perdure.cli.keys import app as keys_command
from tests.support import call, user_message
from tests.support.bank import FILES, Bank


@pytest.fixture
def server(project, host, database_url, monkeypatch):
    folder = project(FILES)
    monkeypatch.chdir(folder)
    return host(folder, auth="keys", database_url=database_url, vault_key="k" * 32)


def keys(*arguments):
    return CliRunner().invoke(keys_command, arguments, catch_exceptions=False).stdout.strip()


def everything_stored(request, url):
    if url.startswith("sqlite"):
        files = request.getfixturevalue("tmp_path").glob("perdure.db*")
        return str([file.read_bytes() for file in files])
    return str(request.getfixturevalue("postgres").sql("SELECT * FROM api_keys", url=url))


def test_a_key_is_stored_as_a_hash_and_works_until_revoked(server, database_url, request):
    key = keys("create", "alice")
    key_id, _, secret = key.rpartition("_")

    assert server.as_user(key).generate()["text"] == "OK"
    assert keys("list").split("\t")[:4] == [key_id, "alice", "default", "user"]
    stored = everything_stored(request, database_url)
    assert (key_id in stored, secret in stored) == (True, False)
    for wrong in (None, key_id, key + "0"):
        assert server.as_user(wrong).get("/api/threads").status_code == 401
    keys("revoke", key_id)
    assert server.as_user(key).get("/api/threads").status_code == 401


def test_each_user_reaches_only_their_own(server, model):
    alice, bob, root, stranger = (
        server.as_user(keys("create", *who))
        for who in (["alice"], ["bob"], ["root", "--admin"], ["alice", "--tenant", "other"])
    )
    model.reply(call("refund", to="ann"))
    approval = alice.chat("Secret", threadId="t", runId="r").interrupts[0]["id"]
    before = alice.json("GET", "/api/threads/t/messages")
    resume = [{"interruptId": approval, "status": "resolved", "payload": {"approved": True}}]
    said = {"messages": [user_message("Hi")]}
    attempts = [
        *(("GET", f"threads/t{rest}", None) for rest in ("", "/messages", "/events")),
        *(("GET", path, None) for path in ("runs/r", "runs/r/events", f"approvals/{approval}")),
        *(("DELETE", path, None) for path in ("threads/t", f"approvals/{approval}")),
        ("POST", "runs/r/cancel", None),
        ("POST", "threads/t/fork", {}),
        ("POST", "threads/t/inbox", {"input": "Hi"}),
        ("POST", f"approvals/{approval}", {"approved": True}),
    ]
    taken_ids = [
        ("POST", "agents/assistant/runs", {"input": "Hi", "threadId": "t"}),
        ("POST", "agents/assistant/generate", {"input": "Hi", "runId": "r"}),
        ("POST", "agents/assistant/ag-ui", {"threadId": "new", "runId": "r", **said}),
        (
            "POST",
            "agents/assistant/ag-ui",
            {"threadId": "t", "runId": "x", "resume": resume, **said},
        ),
    ]

    for other, tried in ((bob, attempts + taken_ids), (stranger, attempts)):
        for method, path, body in tried:
            assert other.request(method, f"/api/{path}", json=body).status_code == 404, path
        for listing in ("threads", "runs", "approvals"):
            assert other.json("GET", f"/api/{listing}")["items"] == []

    assert (len(model.requests), Bank(server.folder).entries()) == (1, [])
    assert stranger.chat("Mine", threadId="t", runId="r").text == "OK"
    assert model.last.texts("user") == ["Mine"]
    assert root.json("GET", "/api/threads/t/messages") == before


def test_revoking_a_key_is_audited_and_ends_its_holders_loans(server):
    old, new = keys("create", "old", "--admin"), keys("create", "new", "--admin")
    loan = {"value": "a-value", "agents": [], "lend": ["assistant"]}
    server.as_user(old).json("PUT", "/api/vault/TOKEN", loan)
    assert server.as_user(new).put("/api/vault/TOKEN", json=loan).status_code == 409

    keys("revoke", old)

    server.as_user(new).json("PUT", "/api/vault/TOKEN", loan)
    log = server.as_user(new).json("GET", "/api/audit", params={"target": old.rpartition("_")[0]})
    assert [(e["user"], e["action"], e["details"]) for e in log["items"]] == [
        ("(operator)", action, {"user": "old", "admin": True})
        for action in ("key.revoke", "key.create")
    ]
