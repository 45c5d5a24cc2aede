"""A run that one release begins and the next one finishes."""

import json
from contextvars import ContextVar

import sqlalchemy as sa

from tests.support import Hold, call, wait_for
from tests.support.bank import TOOLS, agent

REQUEST = ContextVar("request", default="none")


def test_a_write_is_not_repeated_because_a_deploy_calls_it_idempotent(bank, host, model):
    server = host(bank.folder, shutdown_grace_seconds=0)
    bank.hold("ann")
    model.reply(call("pay", to="ann")).reply(call("pay", to="ann"))
    started = server.submit()
    bank.wait("ann")
    server.stop()
    changed = TOOLS.replace("@tool\ndef pay", '@tool(effect="idempotent")\ndef pay')
    (bank.folder / "tools/bank.py").write_text(changed)

    events = server.start().events(started["runId"])

    assert "outcome is unknown" in events.results[0]
    assert (events.outcome, bank.counts) == ("interrupt", {"pay ann": 1})


def test_a_run_records_the_versions_that_it_really_ran(bank, host, model):
    server = host(bank.folder, shutdown_grace_seconds=0)
    old = server.json("GET", "/api/agents/assistant")["version"]
    model.reply(call("look", to="ann")).reply(hold := Hold())
    begun = server.submit(threadId="t")
    hold.wait()
    queued = server.submit(threadId="t")
    server.stop()
    (bank.folder / "agents/assistant.md").write_text(agent(system="Keep other books."))

    new = server.start().json("GET", "/api/agents/assistant")["version"]

    begun, queued = (server.wait_for_run(run["runId"]) for run in (begun, queued))
    assert (begun["version"], begun["metadata"]["earlierVersions"]) == (new, [old])
    assert (queued["version"], "earlierVersions" in queued["metadata"]) == (new, False)


def test_fields_that_a_newer_release_added_are_tolerated_and_kept(bank, host, model, tmp_path):
    url = f"sqlite:///{tmp_path / 'perdure.db'}"
    server = host(bank.folder, shutdown_grace_seconds=0, database_url=url)
    model.reply(call("look", to="ann")).reply(hold := Hold()).reply(call("look", to="bob"))
    started = server.submit()
    hold.wait()
    server.stop()
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.begin() as db:
        db.exec_driver_sql("UPDATE messages SET body = json_set(body, '$.mood', 'calm')")
        db.exec_driver_sql(
            "UPDATE checkpoints SET body = "
            "json_set(body, '$.waits', 3, '$.usage.\"scripted/test\".audio_tokens', 1)"
        )

    assert server.start().wait_for_run(started["runId"])["status"] == "completed"

    assert bank.counts == {"look ann": 1, "look bob": 1}
    with engine.begin() as db:
        assert json.loads(db.scalar(sa.text("SELECT body FROM checkpoints")))["waits"] == 3


def test_a_tool_never_sees_the_requests_context_variables(project, host, model):
    tool = f"""
import sys
from perdure import tool

@tool(effect="read")
def peek() -> str:
    return sys.modules[{__name__!r}].REQUEST.get()
"""

    def middleware(app):
        async def setting(scope, receive, send):
            REQUEST.set(scope["type"])
            await app(scope, receive, send)

        return setting

    files = {"agents/assistant.md": "---\ntools: [peek]\n---", "tools/peek.py": tool}
    server = host(project(files), wrap=middleware)
    model.script = lambda request: "Done." if request.step else call("peek")

    assert server.chat().results == server.events(server.submit()["runId"]).results == ["none"]


def test_a_run_that_is_cancelled_while_queued_ends_as_any_other(bank, host, model, database_url):
    server = host(bank.folder, database_url=database_url)
    model.reply(hold := Hold(), "OK")
    live = server.open(threadId="t")
    hold.wait()
    queued = server.submit("Never mind", threadId="t")["runId"]

    server.json("POST", f"/api/runs/{queued}/cancel")

    events = server.events(queued)
    assert (events.types, events.outcome) == (["RUN_STARTED", "RUN_FINISHED"], "cancelled")
    assert 'runs_total{agent="assistant",status="cancelled"} 1.0' in server.get("/metrics").text
    hold.release()
    live.finish()
    wait_for(lambda: len(server.json("GET", "/api/threads/t/messages")["items"]) == 2)
