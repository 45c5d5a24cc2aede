from tests.support import call


def test_smoke(project, host, model, database_url):
    s = host(
        project(
            {
                "agents/assistant.md": "---\nknowledge: [kb]\n---\nHi",
                "kb/a.md": "# Refunds\nA refund takes five days.",
            }
        ),
        database_url=database_url,
    )
    model.reply(call("search_knowledge", query="how long does a refund take"))
    e = s.chat()
    assert "five days" in e.results[0]
    assert e.custom("perdure.sources")
