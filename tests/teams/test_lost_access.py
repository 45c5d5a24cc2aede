"""What ends, under `auth = keys`, when a key is revoked or a person is suspended."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from perdure import User
from perdure.access import keys, monitor
from tests import support
from tests.support import Hold, bank, call, wait_for

FILES = {
    "agents/assistant.md": bank.agent("delegates: [clerk]"),
    "agents/clerk.md": bank.agent(),
    "agents/reader.md": "---\ntools: [role, spend]\n---\nRead.",
    "tools/bank.py": bank.TOOLS,
    "tools/people.py": '''
from perdure import ToolContext, tool

@tool(effect="read")
def role(ctx: ToolContext) -> str:
    """The caller's role."""
    return "admin" if ctx.user.admin else "user"

@tool(effect="read")
def spend(ctx: ToolContext) -> str:
    """Use a secret."""
    return f"{len(ctx.secret('CARD'))} digits"
''',
}
tenants = (f"shop{number}" for number in itertools.count())


class Shop:
    """A new tenant, with `bob` and the admin `root`."""

    def __init__(self, server, model, engine):
        self.server, self.model, self._engine = server, model, engine
        self.tenant = next(tenants)
        self.bob, self.root = self.person("bob"), self.person("root", admin=True)
        (server.folder / "ledger").write_text("")
        self.bank = bank.Bank(server.folder)

    def person(self, name, admin=False, tenant=None):
        with self._engine.begin() as db:
            key = keys.create(db, User(name, tenant or self.tenant, admin))
        client = self.server.as_user(key)
        client.key = key
        return client

    def revoke(self, client):
        with self._engine.begin() as db:
            assert keys.revoke(db, client.key)

    def suspend(self, name):
        return self.root.json("PUT", f"/api/users/{name}/suspension")

    def failure(self, run_id):
        return self.root.wait_for_run(run_id, "failed")["error"]["code"]

    def hold(self):
        self.model.reply("Once", hold := Hold(), " more.")
        return hold


def engine_for(url):
    return sa.create_engine(url.replace("postgresql://", "postgresql+psycopg://"))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def deployed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    url = f"sqlite:///{folder / 'perdure.db'}"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").create_database()
    settings = {"auth": "keys", "vault_key": "k" * 32, "automation_min_seconds": 1}
    with support.ScriptedModel() as model, pytest.MonkeyPatch.context() as patch:
        patch.setattr(monitor, "CHECK_SECONDS", 0.1)
        support.write_project(folder / "project", FILES, model)
        server = support.Host(folder / "project", database_url=url, **settings)
        try:
            yield server.start(), model, (engine := engine_for(url))
            engine.dispose()
        finally:
            model.release_all()
            server.close()


@pytest.fixture
def shop(deployed):
    deployed[1].requests.clear()
    deployed[1].queued.clear()
    return Shop(*deployed)


@pytest.fixture(params=["revoked", "suspended"])
def loss(request, shop):
    """`happen()` takes bob's access. The codes are those of his work and his requests."""
    if request.param == "revoked":
        codes = {"work": "creator_revoked", "request": "unauthenticated"}
        return SimpleNamespace(happen=lambda: shop.revoke(shop.bob), **codes)
    codes = dict.fromkeys(["work", "request"], "user_suspended")
    return SimpleNamespace(happen=lambda: shop.suspend("bob"), **codes)


def test_idle_streams_end_and_neither_live_nor_queued_runs_go_on(shop, loss):
    shop.hold()
    streams = [shop.bob.open(threadId="t", runId="live")]
    streams[0].until("TEXT_MESSAGE_CONTENT")
    shop.bob.submit(threadId="t", runId="queued")
    paths = ("runs/live", "runs/queued", "threads/t")
    streams += [shop.bob.follow(f"/api/{path}/events") for path in paths]

    loss.happen()

    endings = [stream.finish()[-1] for stream in streams]
    assert {(e["type"], e["code"]) for e in endings} == {("RUN_ERROR", loss.request)}
    assert [shop.failure(run) for run in ("live", "queued")] == [loss.work] * 2
    assert len(shop.model.requests) == 1
    assert shop.bob.get("/api/me").json()["code"] == loss.request


def test_a_write_under_way_ends_and_no_call_follows_it(shop, loss):
    shop.bank.hold("ann")
    shop.model.reply(call("pay", to="ann"), call("pay", to="cy"))
    stream = shop.bob.open(threadId="t", runId="r")
    shop.bank.wait("ann")

    loss.happen()
    stream.finish()
    shop.bank.release("ann")

    assert shop.failure("r") == loss.work
    assert shop.root.events("r").results == [
        "pay ann: done",
        "The tool did not run: the run failed.",
    ]
    assert shop.bank.counts == {"pay ann": 1}


def test_a_read_under_way_is_stopped(shop, loss):
    shop.bank.hold("bo")
    shop.model.reply(call("look", to="bo"))
    shop.bob.open(runId="r").close()
    shop.bank.wait("bo")

    loss.happen()

    assert shop.failure("r") == loss.work
    assert shop.root.events("r").results == ["The call was stopped: the run failed."]


def test_a_delegate_stops_with_its_caller(shop, loss):
    shop.bank.hold("ann")
    shop.model.reply(call("agent_clerk", input="Pay")).reply(call("pay", to="ann"))
    shop.bob.submit(runId="r")
    shop.bank.wait("ann")

    loss.happen()
    shop.bank.release("ann")

    assert shop.failure("r") == loss.work
    runs = shop.root.json("GET", "/api/runs")["items"]
    assert [run["error"]["code"] for run in runs] == [loss.work] * 2
    assert len(shop.model.requests) == 2


def test_an_admins_approval_does_not_revive_the_run(shop, loss):
    shop.model.reply(call("refund", to="ann"))
    (asked,) = shop.bob.chat().interrupts

    loss.happen()
    resumed = shop.root.json("POST", f"/api/approvals/{asked['id']}", {"approved": True})

    assert shop.failure(resumed["runId"]) == loss.work
    assert (shop.bank.entries(), len(shop.model.requests)) == ([], 1)


@pytest.mark.uses("tasks")
def test_tasks_and_automations_do_not_start(shop, loss):
    plan = {"agent": "assistant", "input": "Go", "cron": "* * * * * *"}
    automation = f"/api/automations/{shop.bob.json('POST', '/api/automations', plan)['id']}"
    chore = {"title": "Go", "agent": "assistant", "wake": False}
    task = f"/api/tasks/{shop.bob.json('POST', '/api/tasks', chore)['id']}"

    loss.happen()
    shop.root.json("POST", f"{task}/wake")

    def statuses():
        firings = shop.root.json("GET", f"{automation}/history")["items"]
        return shop.root.json("GET", task)["status"], *(f["status"] for f in firings[:1])

    wait_for(lambda: statuses() == ("stuck", "refused"))
    shop.root.json("DELETE", automation)
    assert "'bob'" in shop.root.json("GET", task)["reason"]
    assert not [asked for asked in shop.model.requests if "Task: Go" in asked.prompt]


def test_revoking_one_of_two_keys_ends_only_its_own_waits(shop):
    other, hold = shop.person("bob"), shop.hold()
    body = {"input": "Hi", "runId": "r"}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(shop.bob.post, "/api/agents/assistant/generate", json=body)
        hold.wait()
        ended, kept = (client.follow("/api/runs/r/events") for client in (shop.bob, other))

        shop.revoke(shop.bob)

        assert ended.finish().outcome == "error"
        try:
            refusal = waiting.result(support.TIMEOUT / 2)
        finally:
            hold.release()
    assert (refusal.status_code, refusal.json()["runId"]) == (401, "r")
    assert kept.finish().text == "Once more."


def test_work_loses_the_authority_of_a_revoked_admin_key(shop):
    boss = shop.person("bob", admin=True)
    shop.root.generate(agent="reader", threadId="roots")
    holds = []
    for client, thread in ((boss, "own"), (shop.root, "roots")):
        holds.append(shop.hold())
        client.open(agent="reader", threadId=thread, runId=f"live-{thread}").close()
        holds[-1].wait()
        boss.submit(agent="reader", threadId=thread, runId=f"queued-{thread}")
    shop.model.reply(call("role"))

    shop.revoke(boss)

    assert shop.failure("live-own") == "admin_revoked"
    assert shop.bob.events("queued-own").results == ["user"]
    holds[1].release()
    assert shop.failure("queued-roots") == "thread_not_found"


def test_a_suspension_is_an_admins_listed_audited_and_lifted(shop):
    lender, namesake = shop.person("lea", admin=True), shop.person("lea", tenant="elsewhere")
    lender.json("PUT", "/api/vault/CARD", {"value": "1" * 16, "agents": [], "lend": ["reader"]})
    path = "/api/users/lea/suspension"

    def spent():
        shop.model.reply(call("spend"))
        return shop.bob.chat(agent="reader").results == ["16 digits"]

    for method, where in (("PUT", path), ("DELETE", path), ("GET", "/api/suspensions")):
        assert shop.bob.request(method, where).status_code == 403
    assert lender.put(path).status_code == 422
    made = shop.suspend("lea")
    assert (made["user"], made["suspendedBy"]) == ("lea", "root")
    assert shop.root.json("GET", "/api/suspensions")["items"] == [shop.suspend("lea")] == [made]
    outsider = shop.person("root", admin=True, tenant="elsewhere")
    outsider.json("DELETE", path)
    assert outsider.json("GET", "/api/suspensions")["items"] == []
    assert (lender.delete(path).status_code, spent()) == (403, False)
    assert namesake.generate()["text"] == "OK"

    shop.root.json("DELETE", path)
    shop.root.json("DELETE", path)

    assert (lender.get("/api/me").status_code, spent()) == (200, True)
    log = shop.root.json("GET", "/api/audit", params={"target": "lea"})["items"]
    assert [(e["user"], e["action"]) for e in log] == [
        ("root", "user.reinstate"),
        ("root", "user.suspend"),
    ]
