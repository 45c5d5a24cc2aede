from tests.browser.steps import HOSTILE_NAME, assert_inert, hostile_text


def test_a_file_is_uploaded_and_read_and_a_folder_linked(project, host, visit):
    server = host(project({"manual/rhymes.md": "Moon, June."}), users=True, context_dirs=["manual"])
    server.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    console = visit(server, "agents/poet/files", key="alice@acme")

    console.click("Upload files")
    style = {"name": "style #1.md", "mimeType": "text/markdown", "buffer": "Be café".encode()}
    console.field("Text files").set_input_files(style)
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
    assert_inert(console, "agents/poet/files")
