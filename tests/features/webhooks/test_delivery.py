import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from perdure.core.values import now_ms
from perdure.features.webhooks import sender, store
from tests.durable.desk import answer, the_question
from tests.support import free_port, perdure, wait_for
from tests.support.receiver import SECRET, Receiver, webhook_secret

DELIVERIES = "/api/webhooks/deliveries"


def deliveries(client, **query):
    return client.json("GET", DELIVERIES, params=query)["items"]


def change(server, statement):
    with closing(sqlite3.connect(server.folder / ".perdure/perdure.db", timeout=30)) as db, db:
        db.execute(statement)


def test_a_failure_is_tried_for_a_day_then_listed_and_can_be_sent_again(project, host, app, caplog):
    server = host(project(), users=True, webhooks=[app.setting()])
    admin, app.status = server.as_user("root@acme!"), 500
    server.generate(runId="r")

    def after_two_failures():
        (row,) = deliveries(admin, status="pending")
        return row["attempts"] > 1 and row

    pending = wait_for(after_two_failures)
    assert pending["error"] == "It answered 500." and pending["data"]["runId"] == "r"
    change(server, f"UPDATE webhook_deliveries SET tried_until = {now_ms()}, due_at = 0")
    server.stop()
    server.start()
    (failed,) = wait_for(lambda: deliveries(admin, status="failed"))
    assert failed["nextAttemptAt"] is None and not deliveries(server.as_user("root@other!"))
    assert "Gave up the webhook" in caplog.text
    assert "hidden-path" not in caplog.text + admin.get(DELIVERIES).text

    app.status, tried = 200, len(app.requests)
    assert admin.post(f"{DELIVERIES}/{failed['id']}/resend").status_code == 202

    wait_for(lambda: not deliveries(admin))
    assert len(app.requests) == tried + 1
    assert {each["id"] for each in app.requests} == {failed["eventId"]}
    assert admin.post(f"{DELIVERIES}/{failed['id']}/resend").status_code == 404


def test_what_a_killed_server_owed_is_sent_by_the_next(project, serve, host, app):
    server = serve(folder := project(), webhooks=[app.setting()])
    app.open.clear()
    server.generate(runId="r")
    wait_for(lambda: app.requests)
    server.kill()
    app.open.set()
    change(server, f"UPDATE webhook_deliveries SET due_at = due_at - {sender.LEASE_MS}")

    again = host(folder, webhooks=[app.setting()])

    wait_for(lambda: not deliveries(again))
    first, second = app.requests
    assert first == second
    assert "hidden-path" not in server.log


def test_two_replicas_send_each_once_and_a_hung_endpoint_holds_up_nothing(
    project, serve, host, app, postgres_url
):
    with Receiver() as hung:
        hung.open.clear()
        settings = {"database_url": postgres_url, "webhooks": [hung.setting(), app.setting()]}
        replicas = serve(folder := project(), **settings), host(folder, **settings)

        with ThreadPoolExecutor(8) as pool:
            done = list(pool.map(lambda server: server.generate()["runId"], replicas * 40))

        wait_for(lambda: len(app.events) == 80)
        hung.open.set()
        wait_for(lambda: not deliveries(replicas[0]))
    assert sorted(each["data"]["runId"] for each in app.requests) == sorted(done)
    assert {each["id"] for each in hung.requests} == {each["id"] for each in app.requests}


def test_a_delivery_follows_a_corrected_url_and_a_rotated_secret(project, host, app):
    wrong = app.setting() | {"url": f"http://127.0.0.1:{free_port()}/"}
    server = host(project(), webhooks=[wrong])
    server.generate(runId="r")
    assert "could not be reached" in wait_for(lambda: deliveries(server)[0]["error"])
    server.stop()
    os.environ["HOOK_SECRET"] = f"{webhook_secret('b')}, {SECRET}"
    server.start(webhooks=[app.setting("task.*")])
    resend = f"{DELIVERIES}/{deliveries(server)[0]['id']}/resend"
    assert server.post(resend).json()["code"] == "endpoint_gone"
    server.stop()

    server.start(webhooks=[app.setting()]).post(resend).raise_for_status()

    app.got("run.completed", runId="r")


def test_what_no_replica_sends_is_given_up_and_later_forgotten(project, host, app, monkeypatch):
    monkeypatch.setattr(sender, "TIDY_SECONDS", 0.05)
    server, app.status = host(project(), webhooks=[app.setting()]), 503
    server.generate()
    server.stop()
    change(server, f"UPDATE webhook_deliveries SET due_at = due_at - 2 * {store.DAY_MS}")

    server.start(webhooks=[])

    assert "no longer" in wait_for(lambda: deliveries(server, status="failed"))[0]["error"]
    change(server, "UPDATE webhook_deliveries SET tried_until = 0")
    wait_for(lambda: not deliveries(server))


@pytest.mark.uses("personal_data")
def test_an_erasure_reaches_what_is_still_to_be_sent(desk, host, app):
    server, app.status = host(desk.folder, users=True, webhooks=[app.setting("*.resolved")]), 503
    manager, admin = server.as_user("meg@acme+manager"), server.as_user("root@acme!")
    server.generate("refund 1 250")
    answer(manager, the_question(manager), approved=False).raise_for_status()

    admin.delete("/api/users/meg").raise_for_status()
    assert [each["data"]["answeredBy"] for each in deliveries(admin)] == ["[erased]"]
    admin.delete("/api/users/alice").raise_for_status()
    assert deliveries(admin) == []


@pytest.mark.parametrize(
    ("secret", "said"), [("", "is not set"), ("whsec_c2hvcnQ=", "24 bytes"), ("pass-é", "base64")]
)
def test_a_secret_that_cannot_sign_stops_the_server(project, host, app, caplog, secret, said):
    os.environ["HOOK_SECRET"] = secret

    with pytest.raises(AssertionError, match="did not start"):
        host(project(), webhooks=[app.setting()])

    assert said in caplog.text and (not secret or secret not in caplog.text)


def test_a_misspelt_event_and_a_pasted_secret_are_errors(project):
    table = f'[[webhooks]]\nurl = "http://app/"\nevents = ["runs.*"]\nsecret_env = "{SECRET}"'

    checked = perdure("check", project({"perdure.toml": table}), check=False)

    assert checked.returncode == 1 and "'runs.*' matches no event" in checked.stdout
    assert "name of a variable" in checked.stdout and SECRET not in checked.stdout
