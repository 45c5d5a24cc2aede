"""What each release stored opens whole, and its unfinished work can be finished."""

import sqlite3
from contextlib import closing

import pytest

from tests.formats.write import HERE, SETTINGS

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


@pytest.mark.uses("tasks")
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_database_opens(release, database_url, project, host, model, request):
    sources = [*release.glob("project/*/*.md"), *release.glob("project/*/*.py")]
    files = {f"{file.parent.name}/{file.name}": file.read_bytes() for file in sources}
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
