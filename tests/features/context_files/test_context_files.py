"""An agent's context files, through a server."""

from perdure.features.context_files.files import MAX_FILE_BYTES
from tests.support import call, wait_for, write_files

AGENT = "---\npermissions: {mode: allow}\n---\nHelp."
FILES = {"agents/assistant.md": AGENT, "agents/other.md": AGENT}
URL = "/api/agents/assistant/files"


def read(path, **options):
    return call("read_context_file", path=path, **options)


def results(server, model, *calls, agent="assistant"):
    model.reply(*calls)
    return server.chat(agent=agent).results


def test_an_agent_searches_and_reads_what_is_uploaded(project, host, model, database_url):
    server = host(project(FILES), database_url=database_url)
    server.chat()
    saved = "\ufeffTerms\r\nRefunds take 5 days.\r\nCafé closed.\r\n".encode()
    server.json("PUT", f"{URL}/shop/our terms.md", content=b"Old.")
    server.json("PUT", f"{URL}/shop/our terms.md", content=saved)
    server.json("PUT", f"{URL}/shopping.txt", content=b"No refund on tea.")
    assert results(
        server,
        model,
        call("list_context_files"),
        call("search_context_files", pattern="refund"),
        call("search_context_files", pattern="^terms$|tea", path="shop/"),
        read("shop/our terms.md", offset=2, limit=1),
        read("./shop"),
        read("shopping.txt/more"),
    ) == [
        "shop/our terms.md\nshopping.txt",
        "shop/our terms.md:2:Refunds take 5 days.\nshopping.txt:1:No refund on tea.",
        "shop/our terms.md:1:Terms",
        "Refunds take 5 days.\n",
        "There is no context file './shop'.",
        "There is no context file 'shopping.txt/more'.",
    ]
    before, after = model.requests[:2]
    assert not before.tools and '["shop/our terms.md","shopping.txt"]' in after.system
    assert "no tool named" in results(server, model, read("shopping.txt"), agent="other")[0]

    assert server.json("GET", f"{URL}/shopping.txt")["content"] == "No refund on tea."
    server.json("DELETE", f"{URL}/shopping.txt")
    assert [item["path"] for item in server.json("GET", URL)["items"]] == ["shop/our terms.md"]
    assert "no context file" in results(server, model, read("shopping.txt"))[0]


def test_a_bad_upload_is_refused_and_changes_nothing(project, host):
    server = host(project(FILES))
    saved = server.json("PUT", f"{URL}/a/b", content=b"Kept.")
    assert "not a form" in server.put(f"{URL}/a/b", files={"file": b"Wrapped."}).text
    for path, content, status in [
        ("a/b", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", 422),
        ("a/b", b"a" * (MAX_FILE_BYTES + 1), 413),
        ("a", b"", 409),
        ("a/b/c", b"", 409),
        ("a/%2E%2E/c", b"", 422),
        ("a//c", b"", 422),
        ("c%09d", b"", 422),
    ]:
        assert server.put(f"{URL}/{path}", content=content).status_code == status, path
    assert server.json("GET", URL)["items"] == [saved]
    full = [server.put(f"{URL}/{n}", content=b"a" * MAX_FILE_BYTES).status_code for n in range(8)]
    assert full == [200] * 7 + [409]


def test_a_linked_folder_is_read_as_it_is_now_and_within_its_scope(project, host, model):
    folder = project(FILES | {"manual/a/one.md": "Tea is hot.", "manual/.env": "TEA=1", "x": "Tea"})
    (folder / "manual/out").symlink_to(folder / "x")
    server = host(folder)
    for place, status in (("agents", 403), (".perdure", 403), ("none", 422), ("manual", 201)):
        assert server.post(URL, json={"path": "help", "folder": place}).status_code == status
    write_files(folder, {"manual/two.md": "Iced tea.", "manual/image": "Tea\0"})
    outside = ("help/out", "help/../x", "help/.env")
    search = call("search_context_files", pattern="tea")
    found, one, missing, *refused = results(
        server, model, search, read("help/a/one.md"), read("help/no"), *map(read, outside)
    )
    assert found == "help/a/one.md:1:Tea is hot.\nhelp/two.md:1:Iced tea."
    assert (one, missing) == ("Tea is hot.", "help/no: No such file or directory.")
    assert all("outside" in refusal or "out of scope" in refusal for refusal in refused), refused

    (folder / "manual").rename(folder / "moved")
    model.reply(search)
    assert "no longer available" in server.chat().custom("perdure.warning")[0]["message"]


def test_who_may_upload_and_link(project, host, model):
    shelves = {"shelves/acme/a.md": "Acme's.", "shelves/globex/a.md": "Globex's."}
    alice = host(project(FILES | shelves), users=True, context_dirs=["shelves/{tenant}"])
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")

    def link(client, folder, url=URL):
        return client.post(url, json={"path": "ours", "folder": folder}).status_code

    assert alice.put(f"{URL}/a", content=b"Hi").status_code == 403
    assert [link(root, name) for name in ("shelves", "shelves/acme/../globex", ".")] == [403] * 3
    assert link(alice.as_user("root@..!"), "shelves") == 403
    assert link(root, "shelves/acme") == 201
    assert results(bob, model, read("ours/a.md")) == ["Acme's."]
    assert "no tool named" in results(alice.as_user("bob@globex"), model, read("ours/a.md"))[0]

    mine, url = {"id": "mine", "definition": "Help."}, "/api/agents/mine/files"
    alice.json("POST", "/api/agents", mine)
    assert link(alice, "shelves/acme", url) == 403
    statuses = [bob.put(f"{url}/a", content=b"Bob's.").status_code]
    for level in ("use", "edit"):
        alice.json("PUT", "/api/agents/mine/access/bob", {"level": level})
        statuses.append(bob.put(f"{url}/a", content=b"Bob's.").status_code)
    assert statuses == [404, 403, 200]
    assert results(alice, model, read("a"), agent="mine") == ["Bob's."]

    alice.json("PUT", "/api/vault/TOKEN", {"value": "alices", "agents": ["mine"]})
    alice.json("DELETE", "/api/agents/mine")
    alice.json("POST", "/api/agents", mine)
    assert alice.json("GET", url)["items"] == alice.json("GET", "/api/vault/TOKEN")["agents"] == []


def test_a_replica_learns_of_a_file_that_another_stored(
    project, host, model, postgres, postgres_url
):
    server = host(project(FILES), database_url=postgres_url)
    server.chat()
    postgres.sql(
        "INSERT INTO context_files (tenant, agent, path, size, author, updated_at, content) "
        "VALUES ('default', 'assistant', 'a', 2, 'local', 0, 'Hi')",
        url=postgres_url,
    )
    wait_for(lambda: server.chat() and "read_context_file" in model.requests[-1].tool_names)
