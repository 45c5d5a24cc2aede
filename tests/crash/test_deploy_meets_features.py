"""What a new replica accepted is not lost because an old one gets to it first."""

import pytest

from tests.support import Hold, call, wait_for
from tests.support.bank import TOOLS, Bank, agent

OLD = {"agents/assistant.md": "Be brief."}
WITH_DELEGATE = {
    "agents/assistant.md": "---\ndelegates: [fresh]\n---\nBe brief.",
    "agents/fresh.md": agent("description: New."),
    "tools/bank.py": TOOLS,
}
WITH_TOOL = {"agents/assistant.md": agent(), "tools/bank.py": TOOLS}


OLD_DELEGATE = WITH_DELEGATE | {"agents/fresh.md": "---\ndescription: Old.\n---\nBe brief."}


@pytest.mark.parametrize(
    ("before", "after"),
    [(OLD, WITH_DELEGATE), (OLD_DELEGATE, WITH_DELEGATE), (OLD, WITH_TOOL)],
    ids=["new delegate", "changed delegate", "new tool"],
)
def test_an_approval_that_reaches_an_old_replica_is_carried_out(
    project, serve, host, model, postgres_url, before, after
):
    bank = Bank(project(after))
    new = serve(bank.folder, wait=False, database_url=postgres_url)
    old = host(project(before), database_url=postgres_url)
    if after is WITH_DELEGATE:
        model.reply(call("agent_fresh", input="Refund Ann"))
    model.reply(call("refund", to="ann"))
    (asked,) = new.wait_until_ready().chat().interrupts

    answer = old.json("POST", f"/api/approvals/{asked['id']}", {"approved": True})

    assert old.wait_for_run(answer["runId"])["status"] == "completed"
    assert bank.counts == {"refund ann": 1}


def test_an_accepted_run_does_not_fail_on_a_replica_that_has_its_agents_older_file(
    project, serve, host, model, postgres, postgres_url
):
    settings, hold = {"database_url": postgres_url, "background_concurrency": 1}, Hold()
    old = host(project(OLD), **settings)
    model.reply(hold, "OK")
    old.submit()
    hold.wait()
    changed = {"agents/assistant.md": "---\nallowed-models: [scripted/large]\n---\nBe brief."}
    new = serve(project(changed), **settings)
    new.submit(runId="r", model="scripted/large")
    new.terminate()  # So that the old one is the first to see it in the queue.
    hold.release()
    seen = "SELECT 1 FROM runs WHERE id = 'r' AND epoch > 0"
    wait_for(lambda: postgres.sql(seen, url=postgres_url))

    done = new.start().wait_for_run("r")

    assert (done["status"], done["error"]) == ("completed", None)


def test_a_dismissal_that_reaches_an_old_replica_leaves_the_question_open(
    project, serve, host, model, postgres_url
):
    new = serve(project(WITH_DELEGATE), wait=False, database_url=postgres_url)
    old = host(project(OLD), database_url=postgres_url)
    model.reply(call("refund", to="ann")).reply("Then I will not.")
    (asked,) = new.wait_until_ready().chat(agent="fresh").interrupts

    refused = old.delete(f"/api/approvals/{asked['id']}")
    assert (refused.status_code, refused.json()["code"]) == (503, "agent_elsewhere")
    answer = new.delete(f"/api/approvals/{asked['id']}")

    assert new.wait_for_run(answer.json()["runId"])["text"] == "Then I will not."


def test_no_answer_waits_for_a_version_that_a_deploy_has_replaced(
    project, host, model, postgres_url
):
    bank = Bank(project(WITH_TOOL))
    server = host(bank.folder, database_url=postgres_url)
    model.reply(call("refund", to="ann"))
    (asked,) = server.chat().interrupts
    server.stop()
    (bank.folder / "agents/assistant.md").write_text(agent(system="Keep other books."))

    answer = server.start().json("POST", f"/api/approvals/{asked['id']}", {"approved": True})

    assert server.wait_for_run(answer["runId"])["endedAt"]
    assert not bank.counts


def test_a_run_whose_agents_are_on_two_replicas_does_not_pass_between_them(
    project, serve, host, model, postgres_url
):
    settings = {"database_url": postgres_url, "shutdown_grace_seconds": 0}
    fresh_alone = serve(project({"agents/fresh.md": "Be new."}), wait=False, **settings)
    both, hold = host(project(WITH_DELEGATE), **settings), Hold()
    model.reply(call("agent_fresh", input="Count")).reply(hold)
    both.open(runId="caller").close()
    hold.wait()
    fresh_alone.wait_until_ready()
    both.stop()

    assert host(project(OLD), **settings).wait_for_run("caller")["status"] == "completed"
