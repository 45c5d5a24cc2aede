"""Who is calling, and whether a browser may call for them."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request

from perdure.access.credentials import Credentials
from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, Forbidden, Unauthenticated
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings
from perdure.runs.runtime import Runtime


@dataclass(frozen=True, slots=True)
class Caller:
    runtime: Runtime
    user: User
    request: Request


async def identify(runtime: Runtime, request: Request) -> User:
    settings, authenticate = runtime.settings, runtime.host.authenticate
    if runtime.host.terminal_folder:
        return LOCAL_USER
    if authenticate is None and settings.auth == "none":
        _require_loopback(request)
        _check_origin(request, settings)
        return LOCAL_USER
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else ""
    if not token:  # A browser adds cookies by itself, and never a bearer token.
        _check_origin(request, settings)
    if authenticate is None:
        return await runtime.service(Credentials).holder(token)
    user = await call_user(authenticate, request)
    if user is None:
        raise Unauthenticated("This request has no valid credentials.")
    if not isinstance(user, User):
        raise ConfigError("`authenticate` must return a perdure.User, or None to refuse.")
    return user


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _require_loopback(request: Request) -> None:
    peer = request.client.host if request.client else "localhost"  # A Unix socket has none.
    if peer == "testclient":  # Starlette's, which uses no network.
        return
    try:
        # A page whose name has been rebound to this machine still sends that name.
        named = urlsplit(f"//{request.headers.get('host', 'localhost')}").hostname or ""
    except ValueError:
        named = ""
    if not (is_loopback(peer) and is_loopback(named)):
        message = 'With auth = "none" only localhost is served. Set auth = "keys" to serve others.'
        raise Forbidden(message, code="loopback_only")


def _check_origin(request: Request, settings: Settings) -> None:
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if origin and (origin in settings.cors_origins or "*" in settings.cors_origins):
        return
    if site is not None:  # This also covers images and links, which send no origin.
        allowed = site in ("same-origin", "none")
    else:
        allowed = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not allowed:
        message = f"A page from {origin or 'another site'} may not call this server. "
        raise Forbidden(message + "List its origin in cors_origins.", code="origin_not_allowed")
