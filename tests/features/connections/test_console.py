from tests.support import call
from tests.support.shop import Shop

AGENT = "---\ndynamic-connections: {dynamic: true, allowed-hosts: [127.0.0.1]}\n---\nHi."


def test_a_person_removes_a_connection_that_was_added_for_them(project, host, model, visit):
    server = host(project({"agents/assistant.md": AGENT}), fetch_allowed_hosts=["127.0.0.1"])
    with Shop() as shop:
        model.reply(call("add_connection", name="store", url=shop.url))
        server.resume(server.chat(), {"approved": True})
    console = visit(server, "agents/assistant/tools")

    console.sees(shop.url)
    console.click("Delete store")
    console.submit("Delete")

    assert server.json("GET", "/api/agents/assistant/connections")["items"] == []
