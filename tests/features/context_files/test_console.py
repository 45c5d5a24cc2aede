from urllib.parse import quote

from playwright.sync_api import expect

from tests.browser.steps import HOSTILE_NAME, assert_inert, hostile_text
from tests.features.context_files.samples import pdf
from tests.support import call


def test_a_file_is_uploaded_and_read_and_a_folder_linked(project, host, visit):
    server = host(project({"manual/rhymes.md": "Moon, June."}), users=True, context_dirs=["manual"])
    server.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    console = visit(server, "agents/poet/files", key="alice@acme")

    console.click("Upload files")
    style = {"name": "style #1.md", "mimeType": "text/markdown", "buffer": "Be café".encode()}
    console.field("Files").set_input_files(style)
    console.submit("Upload")
    console.click("View")
    console.sees("Be café")
    console.page.keyboard.press("Escape")

    root = visit(server, "agents/poet/files", key="root@acme!")
    root.click("Link a folder")
    root.submit("Link", folder="manual", path="docs/manual")
    root.sees("Linked to manual")

    hostile = f"/api/agents/poet/files/{HOSTILE_NAME}.md"
    server.put(hostile, content=hostile_text(server)).raise_for_status()
    page = f"document?agent=poet&file={quote(HOSTILE_NAME)}.md"
    assert_inert(console, "agents/poet/files", "agents/poet/knowledge", page)


def test_a_bad_upload_costs_only_itself_and_a_source_opens_at_its_page(project, host, model, visit):
    handbook = pdf(*["Nothing here. " * 90] * 6, "A refund takes five days.")
    agent = "---\nknowledge: [kb]\n---\nHelp."
    server = host(project({"agents/assistant.md": agent, "kb/our #1.pdf": handbook}), users=True)
    console = visit(server, "agents/assistant/files", key="root@acme!")
    console.expected = "422"
    files = [
        {"name": f"{n}.md", "mimeType": "text/plain", "buffer": b"Tea %d" % n} for n in range(4)
    ]
    files.insert(1, {"name": "cut.pdf", "mimeType": "application/pdf", "buffer": handbook[:99]})
    console.click("Upload files")
    console.field("Files").set_input_files(files)
    console.page.locator("dialog button.primary").click()
    console.sees("Saved 4 of 5.")
    console.sees("cut.pdf: It is broken")

    console.go("agents/assistant/knowledge")
    console.sees("5 of 5 files indexed.")
    (server.folder / "kb/locked.pdf").write_bytes(pdf("Secret", password="x"))
    console.sees("It is encrypted.")
    console.page.get_by_label("Search the documents").fill("refunds")
    console.click("Search")
    console.sees("kb/our #1.pdf#page=7")

    model.reply(call("search_knowledge", query="refund")).reply("Five days.")
    server.chat(threadId="t")
    reader = visit(server, "chat/t", key="alice@acme")
    reader.page.get_by_role("link", name="our #1.pdf: page 7").click()
    cited = reader.page.locator(".document [aria-current]")
    expect(cited).to_contain_text("A refund takes five days.")
    expect(cited).to_be_in_viewport()
    with reader.page.expect_download() as download:
        reader.click("Download")
    assert download.value.path().read_bytes() == handbook
