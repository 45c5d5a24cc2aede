"""`fetch_url`."""

import asyncio
import re

import httpx2
from yarl import URL

from perdure.core.decoding import readable
from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.settings import MIB
from perdure.net.client import (
    MAX_REDIRECTS,
    AllowedHosts,
    HostRefused,
    OutboundClient,
    read_at_most,
)
from perdure.net.hosts import check_form
from perdure.toolkit.output import capped
from perdure.toolkit.patterns import Subject
from perdure.toolkit.workspace import Here, Workspace

FETCH_SECONDS = 30
CONNECT_SECONDS = 5  # For each of a host's addresses.
MAX_BYTES = 2 * MIB
TEXT_TYPE = re.compile(r"text/.*|.*(json|xml|yaml|toml|javascript)")


@tool(effect="read", approval=True, timeout=FETCH_SECONDS)
async def fetch_url(here: Here, url: str) -> str:
    """Get a web page or a text document. HTML comes back as Markdown."""
    try:
        return capped(await _follow(URL(url.strip()), here))
    except HostRefused as error:
        raise ToolError(str(error)) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError) as error:
        cause = str(error) or type(error).__name__
        raise ToolError(f"The URL could not be fetched: {cause}") from None


async def _follow(url: URL, here: Workspace) -> str:
    allowed = AllowedHosts(here.settings.fetch_allowed_hosts, "fetch_allowed_hosts")
    timeout = httpx2.Timeout(FETCH_SECONDS, connect=CONNECT_SECONDS)
    async with OutboundClient(allowed, timeout=timeout) as web:
        for _ in range(MAX_REDIRECTS + 1):
            check_form(url)
            here.check_allowed("fetch_url", Subject("url", str(url)))
            async with web.stream("GET", str(url)) as response:
                if not response.has_redirect_location:
                    return await _text(response, url)
                url = url.join(URL(response.headers["location"]))
    raise ToolError(f"The URL redirects more than {MAX_REDIRECTS} times.")


async def _text(response: httpx2.Response, url: URL) -> str:
    if response.is_error:
        raise ToolError(f"{url} answered {response.status_code} {response.reason_phrase}.")
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind and not TEXT_TYPE.fullmatch(kind):
        raise ToolError(f"{url} is {kind}, which is not text.")
    body, more = await read_at_most(response, MAX_BYTES)
    note = f"\n[truncated: only the first {MAX_BYTES // MIB} MiB were read]" if more else ""
    if "html" in kind:
        return await asyncio.to_thread(_markdown, body, response.charset_encoding, url) + note
    return await asyncio.to_thread(readable, body, response.charset_encoding) + note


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
