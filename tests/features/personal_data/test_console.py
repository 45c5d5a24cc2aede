import json
from pathlib import Path

from playwright.sync_api import expect


def test_an_admin_exports_a_person_and_erases_them_by_name(project, host, visit):
    server = host(project(), users=True)
    ada = server.as_user("a/da@acme")
    ada.chat("My words")
    console = visit(server, "people", key="root@acme!")
    page = console.page
    row = page.locator(".item", has_text="a/da")

    with page.expect_download() as saved:
        row.get_by_role("button", name="Export").click()
    assert json.loads(Path(saved.value.path()).read_text())["messages"][0]["content"] == "My words"
    row.get_by_role("button", name="Erase").click()
    console.field("Type a/da").fill("ada")
    console.click("Erase")
    console.sees("Nothing was erased")
    assert ada.json("GET", "/api/threads")["items"]
    console.submit("Erase", typed="a/da")

    expect(page.locator(".item-main")).to_have_text(["root"])
    assert ada.json("GET", "/api/threads")["items"] == []
