"""`fetch_url`."""

import asyncio
import re
import socket
from collections.abc import Sequence

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.settings import MIB
from perdure.net.hosts import vetted_addresses
from perdure.toolkit.output import capped
from perdure.toolkit.patterns import Subject
from perdure.toolkit.workspace import Here, Workspace

FETCH_SECONDS = 30
MAX_REDIRECTS = 5
MAX_BYTES = 2 * MIB
REDIRECTS = (301, 302, 303, 307, 308)
TEXT_TYPE = re.compile(r"text/.*|.*(json|xml|yaml|toml|javascript)")


class Pinned(AbstractResolver):
    """Gives the addresses that were checked, since a second look-up could give others."""

    addresses: Sequence[str] = ()

    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in self.addresses
        ]

    async def close(self) -> None:
        pass


@tool(effect="read", approval=True, timeout=FETCH_SECONDS)
async def fetch_url(here: Here, url: str) -> str:
    """Get a web page or a text document. HTML comes back as Markdown."""
    try:
        return capped(await _follow(URL(url.strip()), here))
    except (aiohttp.ClientError, ValueError, LookupError) as error:
        raise ToolError(f"The URL could not be fetched: {error}") from None


async def _follow(url: URL, here: Workspace) -> str:
    resolver = Pinned()
    connector = aiohttp.TCPConnector(resolver=resolver, use_dns_cache=False)
    async with aiohttp.ClientSession(connector=connector, headers={"User-Agent": "Perdure"}) as web:
        for _ in range(MAX_REDIRECTS + 1):
            here.check_allowed("fetch_url", Subject("url", str(url)))
            resolver.addresses = await vetted_addresses(url, here.settings.fetch_allowed_hosts)
            async with web.get(url, allow_redirects=False) as response:
                if response.status not in REDIRECTS or "Location" not in response.headers:
                    return await _text(response)
                url = url.join(URL(response.headers["Location"]))
    raise ToolError(f"The URL redirects more than {MAX_REDIRECTS} times.")


async def _text(response: aiohttp.ClientResponse) -> str:
    if not response.ok:
        raise ToolError(f"{response.url} answered {response.status} {response.reason}.")
    if "Content-Type" in response.headers and not TEXT_TYPE.fullmatch(response.content_type):
        raise ToolError(f"{response.url} is {response.content_type}, which is not text.")
    try:
        body = await response.content.readexactly(MAX_BYTES)
        note = f"\n[truncated: only the first {MAX_BYTES // MIB} MiB were read]"
    except asyncio.IncompleteReadError as whole:
        body, note = whole.partial, ""
    if "html" in response.content_type:
        return await asyncio.to_thread(_markdown, body, response.charset, response.url) + note
    return body.decode(response.charset or "utf-8-sig", errors="replace") + note


def _markdown(html: bytes, charset: str | None, url: URL) -> str:
    from urllib.parse import urljoin

    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser", from_encoding=charset)
    for link in page.select('a[href]:not([href*="//"])'):  # The model must be able to fetch it.
        link["href"] = urljoin(str(url), str(link["href"]))
    try:
        return str(MarkdownConverter(heading_style="ATX").convert_soup(page)).strip()
    except RecursionError:  # Tags that are never closed nest without end.
        return page.get_text("\n", strip=True)
