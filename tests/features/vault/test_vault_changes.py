"""A change to a secret, or to a tool's switch, touches only what it names."""

import pytest

SECRET = "/api/vault/TOKEN"
ONE, TWO = f"{SECRET}/agents/one", f"{SECRET}/agents/two"
SHOP, BANK = "https://shop.example.com/mcp", "https://bank.example.com/mcp"


@pytest.fixture
def root(project, host, database_url):
    files = {"agents/one.md": "Hi.", "agents/two.md": "Hi."}
    server = host(project(files), users=True, database_url=database_url, vault_key="k" * 16)
    return server.as_user("root@acme!")


def test_one_assignment_changes_and_the_others_stay(root):
    root.json("POST", "/api/vault", {"name": "TOKEN", "value": "a-value", "lend": ["one"]})
    again = root.post("/api/vault", json={"name": "TOKEN", "value": "another"})
    assert (again.status_code, again.json()["code"]) == (409, "secret_exists")

    root.json("PUT", TWO)
    assert root.json("PUT", ONE)["lend"] == ["one"]
    root.json("PATCH", ONE, {"addUrls": [SHOP]})
    assert root.json("PATCH", ONE, {"addUrls": [BANK]})["urls"] == [BANK, SHOP]
    changed = root.json("PATCH", ONE, {"removeUrls": [SHOP]})
    assert (changed["lend"], changed["urlsByAgent"]) == (["one"], {"one": [BANK], "two": []})
    changed = root.json("PATCH", ONE, {"lent": False})
    assert (changed["lend"], changed["urls"]) == ([], [BANK])

    root.json("DELETE", ONE)
    assert root.patch(ONE, json={"lent": False}).json()["code"] == "secret_not_assigned"
    assert root.json("GET", SECRET)["agents"] == ["two"]
    assert root.put(f"{SECRET}/agents/missing").status_code == 404
    assert root.patch(TWO, json={"addUrls": ["shop"]}).status_code == 422
    root.json("PATCH", TWO, {"addUrls": [f"{SHOP}/{number}" for number in range(100)]})
    assert root.patch(TWO, json={"addUrls": [BANK]}).status_code == 409

    bob = root.as_user("bob@acme")
    assert [bob.put(TWO).status_code, bob.delete(TWO).status_code] == [404, 404]
    bob.json("POST", "/api/vault", {"name": "TOKEN", "value": "his-value", "agents": ["two"]})
    assert bob.patch(TWO, json={"lent": True}).status_code == 403


def test_one_tool_is_switched_and_the_others_stay(root):
    route = "/api/me/disabled-tools"
    root.json("PUT", route, {"tools": ["pay"], "categories": ["web"]})
    for method, tool in [("PUT", "mail"), ("PUT", "mail"), ("DELETE", "pay")]:
        root.json(method, f"{route}/{tool}")

    assert root.json("GET", route) == {"tools": ["mail"], "categories": ["web"]}
