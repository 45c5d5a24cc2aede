"""Which hosts a model may make the server reach."""

import asyncio
import socket
from collections.abc import Sequence
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from perdure.core.errors import ToolError

NAT64 = ip_network("64:ff9b::/96")


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[4][0]) for address in found))


def check_form(url: URL) -> None:
    if url.scheme not in ("http", "https") or not url.raw_host or url.user or url.password:
        raise ToolError("Give a whole http:// or https:// URL, with no user name or password.")


async def vetted_addresses(
    url: URL, allowed: Sequence[str], setting: str = "fetch_allowed_hosts"
) -> list[str]:
    """The addresses to connect to, and to no others. Raises ToolError if the URL is refused.

    An entry of `allowed` is a host, `host:port` or a glob. A glob admits only public addresses.
    """
    check_form(url)
    hosts = {host.rstrip(".") for host in (url.raw_host, url.host, url.host_subcomponent) if host}
    names = hosts | {f"{host}:{url.port}" for host in hosts}
    entries = [entry.lower().rstrip(".") for entry in allowed]
    by_name = not names.isdisjoint(entries)
    globs = [entry for entry in entries if "*" in entry]
    if not by_name and not any(fnmatchcase(name, glob) for name in names for glob in globs):
        raise ToolError(f"{url.host} is not among the server's `{setting}`.")
    try:
        addresses = await look_up(url.raw_host or "")
    except (OSError, UnicodeError):
        raise ToolError(f"The host {url.host} was not found.") from None
    if not by_name and not all(_is_public(ip_address(address)) for address in addresses):
        raise ToolError(f"{url.host} is a private address, which `{setting}` must list by name.")
    return addresses


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if embedded := address.ipv4_mapped or address.sixtofour:
            return _is_public(embedded)
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved
