from playwright.sync_api import expect


def test_an_answer_is_rated_commented_on_and_unrated(project, host, visit):
    server = host(project())
    console = visit(server, f"chat/{server.chat().thread_id}")

    console.click("Bad answer")
    console.click("Comment")
    console.submit("Save", comment="Too short.")
    console.page.reload()
    expect(console.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    console.click("Good answer")
    expect(console.button("Good answer")).to_have_attribute("aria-pressed", "true")
    (rating,) = server.json("GET", "/api/feedback")["items"]
    assert (rating["score"], rating["comment"]) == (1, "Too short.")

    console.click("Good answer")
    expect(console.button("Good answer")).to_have_attribute("aria-pressed", "false")
    assert server.json("GET", "/api/feedback")["items"] == []
