"""`fetch_url` against a loopback server. Every name is answered by a fake resolver."""

import gzip
from dataclasses import replace
from types import SimpleNamespace

import pytest
from aiohttp import web
from yarl import URL

from perdure.core.errors import ToolError
from perdure.core.settings import Settings
from perdure.features.builtins.fetch import fetch_url
from perdure.net import hosts
from perdure.net.client import OutboundClient
from perdure.toolkit.output import MAX_CHARACTERS
from perdure.toolkit.patterns import Patterns

GZIP = {"Content-Encoding": "gzip"}
PAGES = {
    "/page": ("text/html", b"<script>x()</script><h1>Hi</h1><a href='/next'>on</a>"),
    "/latin": ("text/plain; charset=latin-1", b"caf\xe9"),
    "/big": ("text/plain", b"x" * 3_000_000),
    "/image": ("image/png", b"\x89PNG"),
}


@pytest.fixture
def resolver(monkeypatch):
    fake = SimpleNamespace(addresses=["127.0.0.1"], asked=[])

    async def look_up(host):
        fake.asked.append(host)
        return fake.addresses

    monkeypatch.setattr(hosts, "look_up", look_up)
    return fake


@pytest.fixture
async def site(here, resolver):
    async def answer(request):
        site.seen.append(request.path)
        if request.path == "/go":
            raise web.HTTPFound(request.query.get("to", "/go"))
        if request.path == "/host":
            return web.Response(text=request.host)
        if request.path == "/packed":
            packed = gzip.compress(b"y" * 20_000_000, 1)
            return web.Response(body=packed, content_type="text/plain", headers=GZIP)
        if request.path not in PAGES:
            raise web.HTTPNotFound
        kind, body = PAGES[request.path]
        return web.Response(body=body, headers={"Content-Type": kind})

    async def fetch(path, allowed=("docs.test",), denied=()):
        settings = Settings(fetch_allowed_hosts=allowed)
        where = replace(here, settings=settings, denied=Patterns(denied))
        return await fetch_url(where, f"http://docs.test:{site.port}{path}")

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site = SimpleNamespace(port=runner.addresses[0][1], seen=[], fetch=fetch)
    yield site
    await runner.cleanup()


async def test_pages_come_back_as_capped_text(site):
    assert await site.fetch("/go?to=/page") == f"# Hi\n\n[on](http://docs.test:{site.port}/next)"
    assert await site.fetch("/latin") == "café"
    assert MAX_CHARACTERS < len(await site.fetch("/big")) < MAX_CHARACTERS + 100


@pytest.mark.parametrize(
    ("path", "why"), [("/image", "not text"), ("/none", "404"), ("/go", "redirects more than")]
)
async def test_a_failure_is_explained(site, path, why):
    with pytest.raises(ToolError, match=why):
        await site.fetch(path)


@pytest.mark.parametrize(
    ("allowed", "why"),
    [
        ([], "not among"),
        (["docs.test:1"], "not among"),
        (["*"], "private"),
        (["*.test"], "private"),
    ],
)
async def test_a_host_must_be_allowed_and_a_private_one_named(site, allowed, why):
    with pytest.raises(ToolError, match=why):
        await site.fetch("/page", allowed)
    assert site.seen == []


async def test_each_redirect_is_checked(site):
    with pytest.raises(ToolError, match=r"other\.test is a private address"):
        await site.fetch(f"/go?to=http://other.test:{site.port}/page", ["docs.test", "*"])
    with pytest.raises(ToolError, match="`permissions` deny"):
        await site.fetch("/go?to=/page", denied=["fetch_url:*:*/page"])
    assert "/page" not in site.seen


async def test_the_address_that_was_checked_is_the_one_used(site, resolver):
    assert await site.fetch("/host") == f"docs.test:{site.port}"
    assert resolver.asked == ["docs.test"]


async def test_a_compressed_page_is_unpacked_only_up_to_the_limit(site, monkeypatch):
    monkeypatch.setattr("perdure.features.builtins.fetch.capped", str)
    text, note = (await site.fetch("/packed")).split("\n")
    assert (text, note) == ("y" * 2**21, "[truncated: only the first 2 MiB were read]")


async def test_the_operator_s_own_url_may_be_private_and_is_not_redirected(site):
    async with OutboundClient(None, timeout=5) as client:
        response = await client.get(f"http://127.0.0.1:{site.port}/go?to=/page")
    assert (response.status_code, site.seen) == (302, ["/go"])


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.1.2.3", "172.16.0.9", "192.168.1.9", "169.254.7.7", "100.64.0.9"),
        *("0.0.0.0", "224.0.0.9", "::1", "fd00::9", "fe80::9", "::ffff:10.1.2.3"),
        *("64:ff9b::a01:203", "2002:a01:203::"),
    ],
)
async def test_one_private_address_among_public_ones_refuses(resolver, address):
    """Only the decision is made here: nothing connects."""
    resolver.addresses = ["93.184.216.34"]
    assert await hosts.vetted_addresses(URL("https://a.test"), ["*"]) == resolver.addresses
    resolver.addresses.append(address)
    with pytest.raises(ToolError, match="private"):
        await hosts.vetted_addresses(URL("https://a.test"), ["*"])


@pytest.mark.parametrize("url", ["file:///notes", "a.test", "http://me:pw@a.test", "ftp://a.test"])
async def test_only_plain_web_urls(resolver, url):
    with pytest.raises(ToolError, match="whole http"):
        await hosts.vetted_addresses(URL(url), ["*"])
