from playwright.sync_api import expect


def test_a_fork_goes_on_apart_from_its_original(project, host, model, visit):
    server = host(project())
    original = server.chat("Plan the trip").thread_id
    console = visit(server, f"chat/{original}")

    console.click("Fork this thread")
    expect(console.page.locator(".thread")).to_have_count(2)
    assert console.thread_id != original
    console.sees("OK")
    model.reply("By train.")
    console.say("How?")

    expect(console.answers).to_have_text(["OK", "By train."])
    assert len(server.json("GET", f"/api/threads/{original}/messages")["items"]) == 2
