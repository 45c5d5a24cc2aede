"""Searching by meaning too, with a scripted provider and with the real local model."""

import pytest

from perdure.features.context_files.index import indexer
from tests.features.context_files.searching import AGENT, API, found, search
from tests.support import call, perdure, wait_for, write_files

REFUNDS = "# Refunds\nThey take five days.\n# Vouchers\nThey last a year."
HELP = AGENT | {"kb/refunds.md": REFUNDS, "kb/post.txt": "Parcels go by post."}
BY_MEANING = ["kb/refunds.md#refunds"]


def test_only_new_text_or_a_new_model_is_embedded(project, host, embedder, vectors_url):
    server = host(project(HELP), users=True, database_url=vectors_url, **embedder.settings())
    assert found(server, "money back") == BY_MEANING
    assert len(embedder.texts) == 4

    ours, theirs = server.as_user("root@acme!"), server.as_user("root@other!")
    crowd = "".join(f"# Tea {number}\n" for number in range(120))
    theirs.json("PUT", f"{API}/files/crowd.md", content=crowd)
    ours.json("PUT", f"{API}/files/menu.txt", content="Tea with each parcel.")
    assert found(theirs, "drink")[0].startswith("crowd.md") and found(ours, "drink") == ["menu.txt"]
    ours.json("DELETE", f"{API}/files/menu.txt")
    theirs.json("DELETE", f"{API}/files/crowd.md")
    assert found(ours, "drink") == []

    embedder.texts.clear()
    server.stop()
    server.start()
    write_files(server.folder, {"kb/refunds.md": REFUNDS.replace("year", "month")})
    assert found(server, "money") == BY_MEANING
    assert embedder.texts == ["Vouchers\n\nThey last a month.", "money"]

    embedder.padding = [0.0]  # The same name now gives vectors of another length.
    answer = search(server, "parcel")
    assert answer["items"][0]["source"] == "kb/post.txt" and "words alone" in answer["warning"]

    embedder.texts.clear()
    server.stop()
    assert found(server.start(embedding_model="vectors/two"), "money") == BY_MEANING
    assert len(embedder.texts) == 4 and embedder.requests[-1][1]["model"] == "two"


def test_indexing_goes_on_after_a_kill(project, serve, host, embedder, vectors_url):
    embedder.status = lambda texts: embedder.hold() if embedder.texts else 200
    files = AGENT | {f"kb/{number}.txt": f"Refund {number}." for number in range(70)}
    settings = {"database_url": vectors_url, "lease_seconds": 1, **embedder.settings()}
    killed = serve(project(files), **settings)
    wait_for(lambda: len(embedder.requests) == 2)
    progress = killed.json("GET", f"{API}/documents")
    assert (progress["files"], progress["pending"]) == (70, 70 - indexer.EMBEDDED_AT_ONCE)
    killed.kill()
    embedder.status = lambda texts: 200
    server = host(killed.folder, **settings)
    found(server, "")
    assert sorted(embedder.texts) == sorted(text for text in files.values() if "Refund" in text)
    assert len(server.json("GET", f"{API}/knowledge?query=money&limit=200")["items"]) == 70


def test_words_answer_while_the_model_is_down_or_refuses_a_passage(
    project, host, model, embedder, monkeypatch
):
    monkeypatch.setattr(indexer, "RETRY_SECONDS", 0.1)
    embedder.status = lambda texts: 401
    settings = 'embedding_model = "vectors/one"\nmodel = "scripted/test"\n'
    settings += f'[providers.vectors]\napi = "openai-chat"\nbase_url = "{embedder.url}"'
    server = host(project(HELP | {"perdure.toml": settings}))
    assert "401" in wait_for(lambda: server.json("GET", f"{API}/documents")["problem"])
    answer = search(server, "parcel")
    assert answer["items"][0]["source"] == "kb/post.txt" and answer["pending"] == 2

    embedder.status = lambda texts: 400 if "Parcels go by post." in texts else 200
    assert found(server, "money parcel") and found(server, "money") == BY_MEANING
    assert found(server, "parcel") == ["kb/post.txt"]
    listed = server.json("GET", f"{API}/documents")
    assert not listed["problem"] and "words alone" in listed["items"][0]["problem"]

    embedder.status = lambda texts: 503
    model.reply(call("search_knowledge", query="vouchers"))
    events = server.chat()
    assert "a year" in events.results[0] and "words alone" in str(events.custom("perdure.warning"))


def test_a_tenants_text_goes_only_where_its_policy_allows_and_is_billed_to_it(
    project, host, embedder
):
    policies = {"closed": {"deny": ["vectors/*"]}}
    server = host(project(HELP), users=True, model_policies=policies, **embedder.settings())
    closed, free = server.as_user("root@closed!"), server.as_user("root@free!")
    closed.json("PUT", f"{API}/files/a.txt", content="Private tea.")
    free.json("PUT", f"{API}/files/a.txt", content="Open tea.")
    assert found(free, "drink") == found(closed, "private") == ["a.txt"]
    assert not [text for text in embedder.texts if "private" in text.lower()]
    wait_for(lambda: free.json("GET", "/api/usage")["items"][0]["inputTokens"] == 14)


def test_google_is_told_a_query_from_a_document(project, host, embedder):
    server = host(project(HELP), **embedder.settings(api="google"))
    assert found(server, "money") == BY_MEANING
    assert {path for path, _ in embedder.requests} == {"/v1beta/models/one:batchEmbedContents"}
    tasks = [body["requests"][0]["taskType"] for _, body in embedder.requests]
    assert (tasks[0], tasks[-1]) == ("RETRIEVAL_DOCUMENT", "RETRIEVAL_QUERY")


@pytest.mark.empty_database
def test_a_server_without_pgvector_says_what_to_do(project, embedder, postgres, postgres_url):
    role = (
        f"{postgres_url.rpartition('/')[2]}_owner"  # Where it is installed, this cannot create it.
    )
    postgres.sql(f"CREATE ROLE {role} LOGIN")
    postgres.sql(f"ALTER DATABASE {role.removesuffix('_owner')} OWNER TO {role}")
    url = postgres_url.replace("postgres@", f"{role}@")
    ended = perdure(
        "serve", cwd=project(HELP), check=False, database_url=url, **embedder.settings()
    )
    assert ended.returncode and "Traceback" not in ended.stderr
    assert "no pgvector. Install it" in ended.stderr or "CREATE EXTENSION vector" in ended.stderr


@pytest.mark.timeout(300)  # The first time, the model is downloaded.
def test_the_local_model_helps_in_english_and_leaves_other_languages_alone(project, host):
    english = {"en/refunds.txt": "Refunds take five days.", "en/post.txt": "Parcels go by post."}
    others = {
        "kb/de1.txt": "Die Erstattung dauert fünf Tage und ist kostenlos.",
        "kb/de2.txt": "Das Paket kommt mit der Post und dauert zwei Tage.",
        "kb/de3.txt": "Wir sind am Sonntag nicht für Sie da.",
        "kb/zh1.txt": "退款将在五个工作日内到账。",
        "kb/zh2.txt": "包裹在两个工作日内寄出。",
    }
    agent = {"agents/english.md": "---\nknowledge: [en]\n---\nHelp."}
    server = host(project(AGENT | agent | english | others))
    queries = ["Wie lange dauert die Erstattung?", "Paket", "退款要几个工作日"]
    by_words = [found(server, query) for query in queries]
    assert found(server, "money back", "/api/agents/english") == []
    server.stop()
    server.start(embedding_model="local")
    assert found(server, "money back", "/api/agents/english")[0] == "en/refunds.txt"
    assert found(server, "banana smoothie", "/api/agents/english") == []
    assert [found(server, query) for query in queries] == by_words and all(by_words)
