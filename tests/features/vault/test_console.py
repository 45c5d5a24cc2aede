def test_a_secret_is_added_lent_and_given_addresses(project, host, visit):
    server = host(project(), users=True)
    server.json("POST", "/api/agents", {"id": "writer", "definition": "Hi."})
    console = visit(server, "agents/writer/vault", key="alice@acme")

    console.click("Add a secret")
    console.submit("Add", name="TOKEN", value="planted-secret-value")
    console.click("Lend")
    console.sees("Lent to all its users")
    assert server.json("GET", "/api/vault/TOKEN")["lend"] == ["writer"]
    assert "planted-secret-value" not in console.page.content()

    address = f"{server.url}/mcp"
    console.click("Addresses")
    console.submit("Save", urls=f" {address}\n")
    assert server.json("GET", "/api/vault/TOKEN")["urls"] == [address]


def test_an_older_tab_undoes_nothing(project, host, visit):
    server = host(project({"agents/assistant.md": "Hi.", "agents/other.md": "Hi."}))
    server.json("PUT", "/api/vault/TOKEN", {"value": "a-value", "agents": [], "lend": ["other"]})
    console = visit(server, "agents/assistant/vault")
    console.sees("Not assigned")
    server.json("PUT", "/api/vault/TOKEN", {"agents": ["other"]})
    console.click("Assign")
    console.sees("For your own runs")
    secret = server.json("GET", "/api/vault/TOKEN")
    assert (secret["agents"], secret["lend"]) == (["assistant", "other"], [])

    server.json("PUT", "/api/vault/NEW", {"value": "a-value", "agents": ["other"]})
    console.expected = "409"
    console.click("Add a secret")
    console.field("Name").fill("NEW")
    console.field("Value").fill("another")
    console.click("Add")
    console.sees("You already have a secret named 'NEW'.")
