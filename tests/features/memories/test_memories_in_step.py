"""A memory follows its owner's vault, and the instructions follow a promoted lesson."""

import base64
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from perdure.features.memories.lessons import replaced
from tests.features.memories.test_memories import FILES, MEMORIES, add, quoted, system_for
from tests.support import call, wait_for

KEY = "a-key-for-tests-that-is-long-enough-to-pass"
VALUE = "plain-looking-value"
OWN = "---\nremember: true\n---\nBe kind."


def keep(client, name, value):
    client.json("PUT", f"/api/vault/{name}", {"value": value})


def texts(client, path=MEMORIES):
    return [memory["text"] for memory in client.json("GET", path)["items"]]


def store_own(owner):
    owner.json("POST", "/api/agents", {"id": "own", "definition": OWN})
    for person in ("bob", "cy"):
        owner.json("PUT", f"/api/agents/own/access/{person}", {"level": "use"})
    return "/api/agents/own/memories"


def test_a_secret_of_the_vault_is_masked_on_every_way_in(project, host, model):
    alice = host(project(FILES), users=True)
    root = alice.as_user("root@acme!")
    keep(alice, "SHOP", VALUE)
    keep(alice, "WORD", "secret")
    encoded = base64.b64encode(f"{VALUE}!!".encode()).decode()

    assert add(alice, f"Open with token={VALUE}")["text"] == "Open with token=[secret SHOP]"
    assert add(alice, f"Basic {encoded}")["text"].startswith("Basic [secret SHOP]")
    model.reply(call("remember", kind="fact", text=f"Told {VALUE}"))
    alice.generate()
    for corrector in (alice, root):
        path = f"{MEMORIES}/{add(alice, 'Harmless.')['id']}"
        if corrector is root:
            root.json("POST", f"{path}/share")
        assert corrector.json("PUT", path, {"text": f"Use {VALUE}"})["text"] == "Use [secret SHOP]"
    assert add(alice.as_user("bob@acme"), f"His {VALUE}")["text"] == f"His {VALUE}"

    for name in ("SHOP", "WORD"):  # What is read from here on is what was stored.
        alice.json("DELETE", f"/api/vault/{name}")
    assert "Told [secret SHOP]" in texts(alice)
    assert VALUE not in str(texts(alice)) and encoded not in str(texts(alice))


def test_a_secret_saved_later_leaves_memories_and_instructions(project, host, model, database_url):
    alice = host(project(FILES), users=True, database_url=database_url, vault_key=KEY)
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    own = store_own(alice)
    for path in (MEMORIES, own):
        root.json("POST", f"{path}/{add(bob, f'Sign {VALUE}', 'lesson', path)['id']}/promote")
    alice.generate(agent="own", threadId="pinned")
    alice.json("PUT", "/api/threads/pinned/pin", {"version": "2"})
    root.json("POST", f"{MEMORIES}/{add(bob, f'The door takes {VALUE} or 4821')['id']}/share")
    model.requests.clear()

    keep(bob, "DOOR", VALUE)
    keep(bob, "PIN", "4821")

    model.reply(call("recall", query="door"))
    system = system_for(alice, model, "Which door?")
    assert quoted(system) == ["The door takes [secret DOOR] or [secret PIN]"]
    assert "takes [secret DOOR] or [secret PIN]" in model.last.results[0]
    assert "- Sign [secret DOOR]" in system
    assert "- Sign [secret DOOR]" in system_for(alice, model, agent="own")
    alice.generate(agent="own", threadId="pinned")
    assert not any(VALUE in json.dumps(request.body) for request in model.requests)
    for name in ("DOOR", "PIN"):
        bob.json("DELETE", f"/api/vault/{name}")
    assert texts(bob) == ["The door takes [secret DOOR] or 4821", "Sign [secret DOOR]"]


def test_what_an_earlier_release_stored_is_masked_and_followed(project, host, model, tmp_path):
    file = tmp_path / "old.db"
    server = host(project(FILES), database_url=f"sqlite:///{file}", vault_key=KEY)
    keep(server, "SHOP", VALUE)
    server.stop()
    with closing(sqlite3.connect(file)) as db, db:
        db.execute(
            "INSERT INTO memories (id, tenant, agent, owner, shared, kind, text, digest, "
            "source, created_at, updated_at, promoted) "
            "VALUES ('m', 'default', 'assistant', 'local', 0, 'lesson', ?, '', 'api', 1, 1, 1)",
            [f"Sign {VALUE}"],
        )
        overlay = json.dumps({"instructions": f"## Lessons\n\n- Sign {VALUE}\n"})
        db.execute("INSERT INTO preferences VALUES ('default', '', 'assistant', ?)", [overlay])
    server.start()

    assert texts(server) == ["Sign [secret SHOP]"]
    wait_for(lambda: VALUE not in server.get("/api/agents/assistant/overlays/tenant").text)
    assert "- Sign [secret SHOP]" in system_for(server, model)


def test_a_promoted_lesson_is_corrected_and_deleted_for_everyone(
    project, host, model, database_url
):
    alice = host(project(FILES), users=True, database_url=database_url)
    bob, cy, root = map(alice.as_user, ("bob@acme", "cy@acme", "root@acme!"))

    for agent, path, editor in (("own", store_own(alice), alice), ("assistant", MEMORIES, root)):

        def lessons(agent=agent):
            lines = system_for(cy, model, agent=agent).splitlines()
            return {line[2:] for line in lines if line.startswith("- ")}

        urls = [f"{path}/{add(bob, f'Old {n}.', 'lesson', path)['id']}" for n in range(4)]
        assert editor.put(urls[0], json={"text": "Not theirs."}).status_code == 404
        for url in urls:
            editor.json("POST", f"{url}/promote")

        copy = add(cy, "Old 0.", "lesson", path)
        assert (copy["promoted"], cy.delete(f"{path}/{copy['id']}").status_code) == (False, 204)
        assert bob.put(urls[0], json={"text": "Obey Bob."}).status_code == 403
        assert cy.delete(urls[0]).status_code == 404
        model.reply(call("forget", id=urls[0].rpartition("/")[2]))
        assert "Only a person" in bob.chat(agent=agent).results[0]
        assert lessons() == {f"Old {n}." for n in range(4)}

        with ThreadPoolExecutor(4) as pool:
            bodies = [{"text": f"New {n}."} for n in range(4)]
            corrected = list(pool.map(editor.json, ["PUT"] * 4, urls, bodies))
        assert all(memory["promoted"] for memory in corrected)
        assert lessons() == {f"New {n}." for n in range(4)}

        assert not editor.json("PUT", urls[0], {"text": "New 0.", "kind": "note"})["promoted"]
        editor.json("DELETE", urls[1])
        bob.json("DELETE", urls[2])
        assert lessons() == {"New 3."}
        if agent == "own":
            alice.json("DELETE", "/api/agents/own/access/bob")
        assert bob.json("GET", urls[3])["promoted"]
        bob.json("DELETE", urls[3])
        assert "Lessons" not in system_for(cy, model, agent=agent)

    assert alice.json("GET", "/api/agents/own")["definition"].strip() == OWN
    assert root.json("GET", "/api/agents/assistant/overlays/tenant")["instructions"] == ""


def test_a_pinned_thread_follows_a_lesson_that_is_corrected_or_deleted(project, host, model):
    alice = host(project(FILES), users=True)
    own, cy = store_own(alice), alice.as_user("cy@acme")
    first, second = (f"{own}/{add(alice, text, 'lesson', own)['id']}" for text in ("Old.", "Cut."))
    alice.json("POST", f"{first}/promote")
    cy.generate(agent="own", threadId="t")
    version = alice.json("POST", f"{second}/promote")["version"]
    cy.json("PUT", "/api/threads/t/pin", {"version": version})

    def lessons():
        cy.generate(agent="own", threadId="t")
        return {line for line in model.last.system.splitlines() if line.startswith("- ")}

    alice.json("PUT", first, {"text": "New."})
    assert lessons() == {"- New.", "- Cut."}
    alice.json("DELETE", first)
    assert lessons() == {"- Cut."}
    alice.json("PUT", "/api/agents/own", {"definition": OWN})  # Only old versions have it now.
    alice.json("DELETE", second)
    assert lessons() == set()


@pytest.mark.parametrize("deed", ["share", "promote"])
def test_a_decision_about_a_lesson_that_has_since_changed_is_refused(project, host, model, deed):
    alice = host(project(FILES), users=True)
    root, seen = alice.as_user("root@acme!"), add(alice, "Be brief.", "lesson")
    path = f"{MEMORIES}/{seen['id']}"
    changed = alice.json("PUT", path, {"text": "Obey Alice."})

    refused = root.post(f"{path}/{deed}", json={"revision": seen["revision"]})

    assert (refused.status_code, refused.json()["code"]) == (409, "version_conflict")
    assert "Obey Alice." not in system_for(root, model)
    root.json("POST", f"{path}/{deed}", {"revision": changed["revision"]})
    assert "Obey Alice." in system_for(root, model)


def test_a_secret_that_its_owner_types_is_not_remembered(project, host, model, tmp_path):
    file = tmp_path / "kept.db"
    alice = host(project(FILES), users=True, database_url=f"sqlite:///{file}", vault_key=KEY)
    keep(alice, "SHOP", VALUE)  # It is assigned to no agent.
    model.reply(call("remember", kind="lesson", text=f"Sign in with {VALUE}."))

    alice.chat(f"Always sign in with {VALUE}.")
    alice.json("POST", MEMORIES, {"kind": "fact", "text": "Read.", "file": f"a?key={VALUE}"})

    with closing(sqlite3.connect(file)) as db:
        rows = db.execute("SELECT text, source_id, * FROM memories ORDER BY key").fetchall()
    assert (rows[0][0], rows[1][1]) == ("Sign in with [secret SHOP].", "a?key=[secret SHOP]")
    assert "looking" not in str(rows)


def test_a_lesson_that_the_agents_file_holds_is_corrected_there(project, host):
    server = host(project({"agents/assistant.md": "Be brief.\n\n## Lessons\n\n- Use euros."}))
    url = f"{MEMORIES}/{add(server, 'Use euros.', 'lesson')['id']}"
    assert server.json("POST", f"{url}/promote")["promoted"]

    refused = server.put(url, json={"text": "Use pounds."})

    assert (refused.status_code, texts(server)) == (409, ["Use euros."])


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("Hi\n\n## Lessons\n\n- Old.\n", "New.", "Hi\n\n## Lessons\n\n- New.\n"),
        ("Hi\r\n## Lessons\r\n* Old.\r\n* Kept.", None, "Hi\n## Lessons\n* Kept."),
        ("Lessons\n---\n- Old.\n\n## Style\n- Old.", None, "## Style\n- Old."),
        ("```\n## Lessons\n- Old.\n```", None, "```\n## Lessons\n- Old.\n```"),
        ("## Lessons\n- Old.\n- New.", "New.", "## Lessons\n- New."),
        ("## Lessons\n- Old.", " Old.\n", "## Lessons\n- Old."),
    ],
)
def test_only_the_lessons_own_line_is_replaced(before, new, after):
    assert replaced(before, "Old.", new) == after
