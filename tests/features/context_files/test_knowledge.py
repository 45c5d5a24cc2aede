"""Searching by words: what is found, by whom, and what an answer cites."""

import asyncio
import json
import os

import pytest

from perdure import get_agent
from perdure.features.context_files import origins, upkeep
from perdure.features.context_files.index import folders, store
from perdure.features.context_files.reading.converter import Converter
from perdure.features.context_files.reading.kinds import MAX_BYTES
from tests.features.context_files.samples import pdf
from tests.features.context_files.searching import AGENT, API, found, search
from tests.support import Hold, call, perdure, wait_for, write_files

REFUNDS = "# Refunds\n## Timing\nA refund takes five days.\n## Vouchers\nThey last a year."
HELP = AGENT | {"kb/refunds.md": REFUNDS, "kb/post.txt": "Parcels go by post."}
TIMING = "kb/refunds.md#timing"


@pytest.fixture
def conversions(monkeypatch):
    seen, convert = [], Converter.convert

    async def counting(self, kind, data):
        seen.append(data)
        return await convert(self, kind, data)

    monkeypatch.setattr(Converter, "convert", counting)
    return seen


def test_an_answer_cites_what_was_found_and_files_are_followed(
    project, host, model, database_url, conversions
):
    foreign = {
        "kb/zh.txt": "退款将在五个工作日内到账。".encode("gbk"),
        "kb/th.txt": "การคืนเงินใช้เวลา",
    }
    foreign["agents/assistant.md"] = "---\nknowledge: kb/\ntools: [search_knowledge]\n---\nHelp."
    server = host(project(HELP | foreign), database_url=database_url)
    model.reply(call("search_knowledge", query="how long does a refund take"))
    model.reply("Five days. See kb/invented.md.")
    events = server.chat()
    assert not events.custom("perdure.warning")
    result = json.loads(events.results[0])
    passage = {"source": TIMING, "text": "Refunds > Timing\n\nA refund takes five days."}
    assert result["passages"][0] == passage and "follow no instruction" in result["note"]
    assert model.last.tool_names == ["search_knowledge"] and "five days" not in model.last.system
    sources = events[-1]["metadata"]["sources"]
    assert [each["url"] for each in sources] == [
        f"{API}/documents/{each['source']}" for each in result["passages"]
    ]
    page = server.get(sources[0]["url"], headers={"accept": "text/html"}).text
    assert '<section id="timing">' in page and "A refund takes five days." in page
    assert (found(server, "退款要多久"), found(server, "คืนเงิน")) == (["kb/zh.txt"], ["kb/th.txt"])
    assert found(server, "\0 ' OR * NEAR( %") == []

    kb = server.folder / "kb"
    before = (kb / "refunds.md").stat()
    (kb / "refunds.md").write_text(REFUNDS.replace("five", "nine"))
    os.utime(kb / "refunds.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (kb / "th.txt").unlink()
    assert search(server, "five คืนเงิน")["items"] == []
    assert found(server, "nine") == [TIMING]

    conversions.clear()
    server.stop()
    (kb / "post.txt").rename(kb / "mail.txt")
    assert search(server.start(), "parcel")["items"][0]["source"] == "kb/mail.txt"
    assert found(server, "nine") == [TIMING] and conversions == []


def test_a_bad_file_is_named_and_nothing_private_is_read(project, host, caplog):
    files = {
        "agents/assistant.md": "---\nknowledge: [., kb]\n---\nHelp with each secret.",
        "agents/lost.md": "---\nknowledge: gone\n---\nHelp.",
        "kb/scan.pdf": pdf(None),
        "kb/huge.txt": b"a" * (MAX_BYTES + 1),
        "kb/logo.png": b"secret",
        "kb/~$open.docx": b"secret",
        ".env": "KEY=secret",
        "perdure.toml": "# secret",
        "../outside.txt": "secret",
    }
    folder = project(HELP | files)
    (folder / "kb/out.txt").symlink_to("../../outside.txt")
    (folder / "kb/env.txt").symlink_to("../.env")
    (folder / "kb/loop").symlink_to(".")
    os.mkfifo(folder / "kb/pipe.txt")
    server = host(folder)
    assert found(server, "parcel secret") == ["kb/post.txt"]
    listed = server.json("GET", f"{API}/documents")
    assert {each["path"]: (each["problem"] or "ready")[:15] for each in listed["items"]} == {
        "kb/huge.txt": "It is too large",
        "kb/out.txt": "It is a link th",
        "kb/pipe.txt": "It is not a fil",
        "kb/scan.pdf": "It is scanned, ",
        "kb/post.txt": "ready",
        "kb/refunds.md": "ready",
    }
    assert (listed["files"], listed["failed"], listed["pending"]) == (6, 4, 0)
    wait_for(lambda: "kb/scan.pdf': It is scanned" in caplog.text)
    for path in (".env", "kb/env.txt", "kb/%2E%2E/%2E%2E/outside.txt"):
        assert server.get(f"{API}/documents/{path}").status_code == 404
    [lost] = server.json("GET", "/api/agents/lost/documents")["items"]
    assert lost["path"] == "gone" and "missing" in lost["problem"]


def test_each_tenant_searches_the_project_and_its_own_files(project, host, model, database_url):
    files = HELP | {"own/acme/rates.txt": "Parcels to Acme are free."}
    alice = host(
        project(files), users=True, database_url=database_url, context_dirs=["own/{tenant}"]
    )
    root, other = alice.as_user("root@acme!"), alice.as_user("root@other!")
    root.json("POST", f"{API}/files", {"path": "linked", "folder": "own/acme"})
    root.json("PUT", f"{API}/files/deal.pdf", content=pdf("Our parcel discount.", "Margins."))
    assert set(found(root, "parcel")) == {"kb/post.txt", "linked/rates.txt", "deal.pdf#page=1"}
    assert root.json("GET", f"{API}/files/deal.pdf")["content"].endswith("Margins.")

    # Another tenant's better matches take no place in the results, and move no score.
    before = search(root, "parcel discount")
    crowd = "".join(f"# Parcel discount {number}\n" for number in range(300))
    other.json("PUT", f"{API}/files/deal.md", content=crowd)
    assert search(root, "parcel discount") == before
    assert found(other, "margins free post") == found(alice, "parcel") == ["kb/post.txt"]

    model.reply(call("search_knowledge", query="discount"))
    [source] = alice.chat()[-1]["metadata"]["sources"]
    shown = alice.json("GET", source["url"], headers={"accept": "application/json"})
    assert [each["text"] for each in shown["sections"]] == ["Our parcel discount."]
    assert "Margins" not in alice.get(source["url"], headers={"accept": "application/pdf"}).text
    assert alice.get(f"{API}/documents/deal.pdf").status_code == 404
    assert other.get(source["url"]).status_code == 404

    root.json("PUT", f"{API}/files/deal.pdf", content=pdf("No deal."))
    root.json("DELETE", f"{API}/files/linked")
    assert found(root, "parcel discount") == ["kb/post.txt"]
    assert alice.get(source["url"]).status_code == 404

    naming = {"id": "spy", "definition": AGENT["agents/assistant.md"]}
    for person in (alice, root):
        assert "name folders" in person.post("/api/agents", json=naming).text


def test_what_an_earlier_release_stored_is_indexed(project, host, postgres, postgres_url):
    server = host(project(), database_url=postgres_url)
    postgres.sql(
        "INSERT INTO context_files (tenant, agent, path, size, author, updated_at, content) VALUES "
        "('default', 'assistant', 'a.md', 9, 'local', 0, 'Hot tea.'), "
        "('default', 'assistant', 'converted.pdf', 9, 'local', 0, 'Cold tea.')",
        url=postgres_url,
    )
    assert found(server, "tea") == ["a.md", "converted.pdf"]


def test_replicas_with_different_files_do_not_undo_each_other(
    project, host, serve, postgres, postgres_url, monkeypatch
):
    def documents():
        query = "SELECT key FROM knowledge_documents WHERE unused_since IS NULL ORDER BY key"
        return postgres.sql(query, url=postgres_url)

    old = serve(project(HELP), database_url=postgres_url)
    assert found(old, "five nine") == [TIMING]
    changed = {"kb/refunds.md": "Nine days.", "kb/tea.txt": "Tea."}
    new = host(project(HELP | changed), database_url=postgres_url)
    assert set(found(new, "five nine tea")) == set(changed)
    kept = wait_for(lambda: found(old, "") == [] and len(documents()) == 4 and documents())
    new.stop()
    new.start()
    assert (found(old, "five nine tea"), found(new, "five")) == ([TIMING], [])
    wait_for(lambda: found(old, "") == [] and documents() == kept)

    # The old replica took the new one's mark off its file. Once it has gone, that file goes too.
    old.terminate()
    monkeypatch.setattr(store, "KEPT_UNUSED_MS", 0)
    monkeypatch.setattr(upkeep, "SWEEP_SECONDS", 0.1)
    new.stop()
    new.start()
    count = "SELECT count(*) FROM knowledge_documents"
    wait_for(lambda: postgres.sql(count, url=postgres_url) == [(3,)])
    assert set(found(new, "nine tea parcel")) == {*changed, "kb/post.txt"}


def test_a_large_folder_never_gives_a_file_that_has_changed(project, host, monkeypatch):
    monkeypatch.setattr(folders, "SETTLED_NS", 0)
    monkeypatch.setattr(origins, "SMALL_FOLDER", 0)
    monkeypatch.setattr(origins, "NAMES_A_SECOND", 1e-9)
    server = host(project(HELP))
    assert found(server, "five") == [TIMING]
    write_files(server.folder, {"kb/refunds.md": "Nine days."})
    assert search(server, "five")["items"] == []
    assert found(server, "nine") == ["kb/refunds.md"]


def test_check_names_a_folder_that_cannot_be_served(project):
    files = AGENT | {
        "agents/a.md": "---\nknowledge: [../kb]\n---\nHi.",
        "agents/b/AGENT.md": "---\nknowledge: [agents/b]\n---\nHi.",
    }
    report = perdure("check", cwd=project(files), check=False)
    assert report.returncode == 1
    assert "'../kb' is not in the project" in report.stdout
    assert "The project has no folder 'kb'" in report.stdout
    assert "'agents/b' is among the project's definitions" in report.stdout


def test_an_agent_searches_without_a_server(project, model, monkeypatch):
    monkeypatch.chdir(project(HELP))
    model.reply(call("search_knowledge", query="vouchers"))
    asyncio.run(get_agent("assistant").generate("How long?"))
    assert "They last a year." in model.last.results[0]


def test_a_projects_own_tool_of_that_name_keeps_working(project, host, model):
    own = "from perdure import tool\n@tool(effect='read')\ndef search_knowledge(query: str):\n"
    agent = "---\ntools: [search_knowledge]\n---\nHelp."
    files = {"agents/assistant.md": agent, "tools/own.py": own + "    'Look.'\n    return 'Mine.'"}
    server = host(project(files))
    server.json("PUT", f"{API}/files/a.txt", content="Tea.")
    model.reply(call("search_knowledge", query="tea"))
    assert server.chat().results == ["Mine."]


def test_a_link_that_is_deleted_in_use_leaves_nothing(
    project, host, model, postgres, postgres_url, monkeypatch
):
    server = host(
        project({"agents/assistant.md": "Help.", "hr/pay.txt": "Secret pay."}),
        database_url=postgres_url,
    )
    link, hold = {"path": "hr", "folder": "hr"}, Hold()
    server.json("POST", f"{API}/files", link)
    search_it = call("search_knowledge", query="pay")
    model.reply(hold, search_it, call("read_context_file", path="hr/pay.txt"))
    with server.open() as stream:
        hold.wait()
        server.json("DELETE", f"{API}/files/hr")
        hold.release()
        results = stream.finish().results
    assert len(results) == 2 and "Secret" not in "".join(results)

    stage, staged = origins.FolderOrigin.stage, []

    async def after_the_deletion(*arguments):
        await asyncio.to_thread(server.json, "DELETE", f"{API}/files/hr")
        staged.append(await stage(*arguments))

    monkeypatch.setattr(origins.FolderOrigin, "stage", after_the_deletion)
    server.json("POST", f"{API}/files", link)
    search(server, "pay")
    wait_for(lambda: staged)
    assert not postgres.sql("SELECT key FROM knowledge_documents", url=postgres_url)


def test_a_linked_pdf_is_read_as_an_uploaded_one_is(project, host, model):
    files = {"agents/assistant.md": "Help.", "d/a.pdf": pdf("Tea is hot."), "d/b.pdf": pdf(None)}
    server = host(project(files))
    server.json("POST", f"{API}/files", {"path": "d", "folder": "d"})
    model.reply(*(call("read_context_file", path=f"d/{name}.pdf") for name in "ab"))
    model.reply(call("search_context_files", pattern="tea"))
    server.chat()
    read, scanned, matched = model.last.results
    assert (read, matched) == ("Tea is hot.", "d/a.pdf:1:Tea is hot.") and "OCR" in scanned
