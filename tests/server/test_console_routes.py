from datetime import UTC, datetime, timedelta

import pytest

from perdure.core.errors import TooLarge
from perdure.faces.rest.render import MAX_CHARACTERS, to_html
from tests.support import HttpError, call, usage

OUT = 'target="_blank" rel="noopener noreferrer"'


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**a** ~~b~~ `<c>`", "<strong>a</strong> <s>b</s> <code>&lt;c&gt;</code>"),
        ("one\r\ntwo", "one<br>\ntwo"),
        ("<b onclick=x>a</b>", "&lt;b onclick=x&gt;a&lt;/b&gt;"),
        ("![cat](https://a.test/i)", f'<a href="https://a.test/i" {OUT}>Image: cat</a>'),
        ("https://a.test setup.py", f'<a href="https://a.test" {OUT}>https://a.test</a> setup.py'),
        ("[a](JavaScript:alert(1))", "[a](JavaScript:alert(1))"),
        ("[a](/api/me)", f"<a {OUT}>a</a>"),
        ("![a](data:image/png;base64,AA)", f"<a {OUT}>Image: a</a>"),
    ],
)
def test_markdown_becomes_inert_html(markdown, html):
    assert to_html(markdown) == f"<p>{html}</p>\n"


def test_a_table_is_aligned_without_inline_styles():
    assert '<td align="right">1</td>' in to_html("| n |\n|--:|\n| 1 |")


@pytest.mark.parametrize(
    "markdown",
    [
        "[a]: https://a.test/" + "x" * 20_000 + "\n\n" + "[a] " * 100,
        ("|a" * 100 + "|\n" + "|-" * 100 + "|\n" + "a\n" * 100 + "\n") * 100,
    ],
    ids=["references", "padded tables"],
)
def test_short_text_that_would_expand_hugely_is_refused(markdown):
    assert len(markdown) < MAX_CHARACTERS
    with pytest.raises(TooLarge):
        to_html(markdown)


def test_the_files_are_public_under_a_strict_policy_and_the_data_is_not(project, host):
    server = host(project(), users=True)
    nobody = server.as_user(None)

    page = nobody.get("/", follow_redirects=True)
    assert page.url.path == "/ui/"
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert nobody.get("/ui/", headers={"if-none-match": page.headers["etag"]}).status_code == 304
    assert nobody.get("/ui/..%2Fui.py").status_code == 404
    assert nobody.post("/api/render", json={"markdown": "a"}).status_code == 401
    assert server.json("POST", "/api/render", {"markdown": "a"}) == {"html": "<p>a</p>\n"}
    too_long = {"markdown": "a" * (MAX_CHARACTERS + 1)}
    assert server.post("/api/render", json=too_long).status_code == 413
    assert server.get("/api/debug/problems").status_code == 404


def test_stats_count_what_the_caller_may_see_and_a_delegate_once(
    project, host, model, database_url
):
    files = {
        "agents/assistant.md": "---\ndelegates: [clerk]\n---\nHi.",
        "agents/clerk.md": "Hi.",
        "perdure.toml": '[models."scripted/test"]\nprices = { input = 1, output = 1 }\n',
    }
    server = host(project(files), users=True, database_url=database_url)
    dollar = usage(1_000_000, 0)
    model.reply(call("agent_clerk", input="Go"), dollar).reply("A", dollar).reply("B", dollar)
    model.reply(HttpError(400))
    server.chat()
    server.chat(agent="clerk")
    since = datetime.now(UTC) - timedelta(hours=60)

    def figures(client, **query):
        query = {"interval": "day", "since": since.isoformat(), **query}
        items = client.json("GET", "/api/stats", params=query)["items"]
        return [(item["runs"], item["errors"], item["costUsd"]) for item in items]

    quiet = (0, 0, None)
    assert figures(server) == [quiet, quiet, (2, 1, 3)]
    assert figures(server, agent="assistant")[-1] == (1, 0, 3)
    assert figures(server.as_user("bob@acme")) == [quiet] * 3
    assert figures(server.as_user("root@other!")) == [quiet] * 3
    hours = server.json("GET", "/api/stats")["items"]
    assert (len(hours), sum(hour["runs"] for hour in hours)) == (24, 2)
    refused = server.get("/api/stats", params={"since": "2001-01-01T00:00:00Z"})
    assert refused.json()["detail"] == "since: may be 1,000 hours ago at most."
