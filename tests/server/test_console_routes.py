import re
from urllib.parse import urljoin

import pytest

from perdure.app import FEATURES
from perdure.console.files import SHELL, files_of
from perdure.core.errors import TooLarge
from perdure.faces.rest.render import MAX_CHARACTERS, to_html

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


def test_a_file_is_kept_for_good_only_under_its_own_version(project, host):
    server = host(project())
    [address] = re.findall(r'src="(\w+/console/static/main.js)"', server.get("/ui/").text)

    own, other = server.get(f"/ui/{address}"), server.get(f"/ui/0{address}")

    assert "immutable" in own.headers["cache-control"]
    assert (other.text, other.headers["cache-control"]) == (own.text, "no-store")
    assert server.get(f"/ui/{address}".replace("static/main.js", "routes.py")).status_code == 404
    assert files_of(()).version != address.partition("/")[0]


def test_the_page_names_every_module_and_none_imports_from_another_feature():
    files = files_of(tuple(feature.name for feature in FEATURES))
    imports = [
        (path, urljoin(path, imported))
        for path, text in files.by_path.items()
        for imported in re.findall(r'(?:from |import[ (])"(\.[^"]+)"', text)
    ]

    assert any(path.startswith("features/") for path, _ in imports)
    for path, imported in imports:
        assert f'src="{files.version}/{imported}"' in files.page, path
        assert imported.rpartition("/")[0] in (SHELL, path.rpartition("/")[0]), path
