"""What each release stored opens whole, and its unfinished work can be finished."""

import sqlite3
from contextlib import closing

import pytest

from tests.formats.write import HERE, SETTINGS

pytestmark = pytest.mark.empty_database
RELEASES = sorted(file.parent for file in HERE.glob("*/sqlite.sql"))


def restore(release, database_url, request):
    """Returns the key that the dump's first line gives."""
    if database_url.startswith("sqlite"):
        dump = (release / "sqlite.sql").read_text()
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as db:
            db.executescript(dump)
    else:
        dump = (release / "postgres.sql").read_text()
        request.getfixturevalue("postgres").sql(dump, url=database_url)
    return dump.splitlines()[0].split()[-1]


def files_of(release):
    sources = [*release.glob("project/*/*.md"), *release.glob("project/*/*.py")]
    return {f"{file.parent.name}/{file.name}": file.read_bytes() for file in sources}


@pytest.mark.uses("tasks")
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_database_opens(release, database_url, project, host, model, request):
    files = files_of(release)
    key = restore(release, database_url, request)
    model.script = lambda asked: f"Done: {asked.results[-1]}" if asked.results else "A verse."

    ann = host(project(files), database_url=database_url, lease_seconds=1, **SETTINGS).as_user(key)

    def listed(path, field):
        return [item[field] for item in ann.json("GET", path)["items"]]

    finished = ann.events("finished")
    assert (finished.results, finished.text) == (["Paid Bob."], "Bob is paid.")
    assert ann.wait_for_run("flying")["text"] == "Done: Paid Di."
    assert ann.events("flying").results == ["Paid Di."]
    (approval,) = listed("/api/approvals", "id")
    resumed = ann.json("POST", f"/api/approvals/{approval}", {"approved": True})
    assert ann.wait_for_run(resumed["runId"])["text"] == "Done: Refunded Cy through first-bank."
    ann.generate("Thanks", threadId="finished")
    assert model.requests[-1].texts("user") == ["Pay Bob", "Thanks"]
    assert ann.generate(agent="poet")["text"] == "A verse."
    assert listed("/api/tasks", "title") == ["File it"]
    assert listed("/api/automations", "input") == ["Rhyme"]


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
def test_waits_doubts_and_records_go_on(release, database_url, project, host, model, request):
    restore(release, database_url, request)
    model.script = lambda asked: f"Done: {asked.results[-1]}"
    settings = {"database_url": database_url, "vault_key": SETTINGS["vault_key"]}
    server = host(project(files_of(release)), users=True, lease_seconds=1, **settings)
    bob, meg = server.as_user("bob@acme!"), server.as_user("meg@acme+manager")

    def listed(path, field):
        return [item.get(field) for item in bob.json("GET", path)["items"]]

    def answer_on(thread):
        def answered():
            last = listed(f"/api/threads/{thread}/messages", "content")[-1]
            return (last or "").startswith("Done") and last

        return server.wait_for(answered)

    assert listed("/api/usage?groupBy=agent", "calls") == [4]
    assert listed("/api/feedback", "score") == [-1]
    assert listed("/api/unknown-outcomes", "arguments") == [{"to": "Eve"}]
    assert listed("/api/agents/support/knowledge?query=open", "text") == ["We open at nine."]
    assert listed("/api/runs?threadId=signal", "metadata")[0]["amount"] == 50
    bob.json("POST", "/api/signals/paid:50", "late")
    _, receipt, news = answer_on("signal").split()
    assert news == "late"
    assert receipt in (release / "sqlite.sql").read_text() + (release / "postgres.sql").read_text()
    (approval,) = meg.json("GET", "/api/approvals")["items"]
    meg.json("POST", f"/api/approvals/{approval['id']}", {"approved": True})
    assert answer_on("approver").endswith(" early")
    assert server.as_user("ann!").wait_for_run("queued")["status"] == "completed"
