"""Access ends under every kind of sign-in, and what it costs to check."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic import command, config
from fastapi import FastAPI, Request

from perdure import PerdureError, User, get_agent
from perdure.access import lookup as access
from perdure.access import monitor
from perdure.store.schema import MIGRATIONS, VERSION_TABLE
from perdure.web import sessions
from tests.support import Hold, bank, call, perdure, user_message, wait_for
from tests.teams.test_jwt import provider, start, token  # noqa: F401


def own_app(service):
    """A host that names users itself, beside those who have keys."""
    app = FastAPI()

    @app.post("/respond/{name}")
    async def respond(request: Request, name: str):
        return await get_agent("assistant").respond(request, user=User(name))

    @app.get("/generate/{name}")
    async def generate(name: str):
        try:
            return (await get_agent("assistant").generate("Hi", user=User(name))).text
        except PerdureError as error:
            return error.code

    app.mount("/", service)
    return app


def test_a_user_whom_the_host_names_needs_no_key_but_can_lose_access(project, host):
    server = host(project(), wrap=own_app, auth="keys")

    def keys(*arguments):
        return perdure("keys", *arguments, cwd=server.folder).stdout.strip()

    def tried(name):
        body = {"threadId": name, "runId": str(time.time()), "messages": [user_message("Hi")]}
        response = server.post(f"/respond/{name}", json=body)
        streamed = "RUN_FINISHED" in response.text or response.json()["code"]
        return streamed, server.json("GET", f"/generate/{name}")

    key = keys("create", "root", "--admin")
    root = server.as_user(key)
    assert tried("guest") == tried("root") == (True, "OK")

    root.json("PUT", "/api/users/guest/suspension")
    keys("revoke", key)

    assert tried("guest") == ("user_suspended",) * 2
    assert tried("root") == ("creator_revoked",) * 2
    keys("create", "root")
    assert tried("root") == (True, "OK")


def test_a_result_that_comes_between_two_rounds_is_not_handed_over(
    project, host, model, monkeypatch
):
    monkeypatch.setattr(monitor, "CHECK_SECONDS", 3600)
    monkeypatch.setattr(sessions, "MOMENT_SECONDS", 0)
    server = host(project(), users=True)
    model.reply(hold := Hold(), "A secret")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.post, "/api/agents/assistant/generate", json={"input": "Hi"})
        hold.wait()

        server.as_user("root@acme!").json("PUT", "/api/users/alice/suspension")
        hold.release()

    assert (waiting.result().status_code, "secret" in waiting.result().text) == (403, False)


def test_an_expired_token_ends_its_stream_and_not_its_run(start, model):  # noqa: F811
    server = start()
    fresh = server.as_user(token())
    model.reply("Once", hold := Hold(), " more.")
    fresh.open(runId="r").until("TEXT_MESSAGE_CONTENT")

    brief = server.as_user(token(exp=time.time() + 1))

    assert brief.events("r")[-1]["code"] == "token_expired"
    hold.release()
    assert fresh.events("r").text == "Once more."


def test_the_holder_of_a_token_can_be_suspended(start, model, agui_check):  # noqa: F811
    server = start(admin_claim="roles")
    ann, root = server.as_user(token()), server.as_user(token(sub="root", roles=["admin"]))
    model.reply("Once", Hold())
    chat = agui_check(ann)
    chat.start("Tell").until("TEXT_MESSAGE_CONTENT")

    root.json("PUT", "/api/users/ann/suspension")

    events = chat.finish(error=True)
    assert events[-1]["code"] == ann.get("/api/me").json()["code"] == "user_suspended"
    assert root.wait_for_run(events.run_id)["error"]["code"] == "user_suspended"


def test_another_replica_ends_the_stream_and_takes_no_run_further(
    project, host, serve, model, postgres_url
):
    folder = project(bank.FILES)
    first = serve(folder, database_url=postgres_url, lease_seconds=1, auth="keys")
    second = host(folder, database_url=postgres_url, lease_seconds=1, users=True)
    key, books = first.key("alice", "--tenant", "acme"), bank.Bank(folder)
    books.hold("ann")
    model.reply(call("reserve", to="ann"))
    stream = first.as_user(key).open(runId="r")
    books.wait("ann")
    root = second.as_user("root@acme!")

    root.json("PUT", "/api/users/alice/suspension")

    assert stream.finish()[-1]["code"] == second.get("/api/me").json()["code"] == "user_suspended"
    first.kill()
    assert root.wait_for_run("r")["error"]["code"] == "user_suspended"
    assert books.counts == {"reserve ann": 1}


@pytest.fixture
def checks():
    """The statements that look at people's access."""
    made = []

    def note(connection, cursor, statement, parameters, *rest):
        if "suspensions" in statement:
            made.append(f"{statement} {parameters}")

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    yield made
    sa.event.remove(sa.Engine, "before_cursor_execute", note)


def test_without_sign_in_nothing_is_checked(project, host, model, checks):
    server = host(project(bank.FILES))
    checks.clear()
    model.reply(call("pay", to="ann"))

    assert server.chat().results == ["pay ann: done"]
    assert checks == []


def test_a_stream_costs_one_check_and_a_share_of_each_round(project, host, model, checks):
    server = host(project(), users=True)
    checks.clear()
    model.script = lambda request: ["Once", Hold()]
    streams = [server.as_user(f"user{number}").open() for number in range(5)]
    for stream in streams:
        stream.until("TEXT_MESSAGE_CONTENT")

    wait_for(lambda: checks[-1].count('"user') == len(streams))

    assert len([statement for statement in checks if " IN " not in statement]) == len(streams)


@pytest.mark.empty_database
def test_an_upgrade_remembers_who_had_lost_a_key_and_who_lent_as_an_admin(database_url):
    engine = sa.create_engine(database_url.replace("postgresql://", "postgresql+psycopg://"))
    with engine.begin() as db:
        options = config.Config(attributes={"connection": db, "version_table": VERSION_TABLE})
        options.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(options, "0002")
        db.execute(
            sa.text(
                "INSERT INTO audit_log (tenant, actor, action, target, details, created_at) "
                "VALUES ('default', '(operator)', 'key.revoke', 'pdk_1', :details, 0)"
            ),
            {"details": '{"user": "ann", "admin": true}'},
        )
        db.execute(
            sa.text(
                "INSERT INTO automations (tenant, id, owner, agent, input, options, timezone, "
                "status, fired, created_at) "
                "VALUES ('default', :owner, :owner, 'a', 'Go', '{}', 'UTC', 'active', 0, 0)"
            ),
            [{"owner": "bob"}, {"owner": "local"}],
        )
        db.execute(
            sa.text(
                "INSERT INTO secrets (tenant, owner, name, admin, key_id, sealed, updated_at) "
                "VALUES ('default', :owner, 'TOKEN', :admin, '', '', 0)"
            ),
            [{"owner": "ann", "admin": True}, {"owner": "bob", "admin": False}],
        )

        command.upgrade(options, "head")

        found = access.of_people(db, [User("ann"), User("bob"), User("local"), User("ann", "b")])
    engine.dispose()
    lost = [(each.lost_key, each.lost_admin_key) for each in found.values()]
    assert lost == [(True, True), (True, False), (False, False), (False, False)]
    assert [each.signs_in_as_admin for each in found.values()] == [True, None, None, None]
