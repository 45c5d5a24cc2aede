"""Who is calling, and whether a browser may call for them."""

import hmac
import ipaddress
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends
from starlette.requests import Request

from perdure.access.credentials import Credential, Credentials
from perdure.access.monitor import Session
from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, Forbidden, Unauthenticated
from perdure.core.host import Host
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings

CALLER = "perdure.caller"


@dataclass(frozen=True, slots=True)
class Identified:
    user: User
    request: Request
    session: Session | None  # None with sign-in off.


async def _caller_of(request: Request) -> Identified:
    caller: Identified = request.scope[CALLER]
    return caller


Caller = Annotated[Identified, Depends(_caller_of)]  # So that a route can ask for it.


class SignIn:
    def __init__(self, settings: Settings, host: Host, credentials: Credentials) -> None:
        self._settings, self._host, self._credentials = settings, host, credentials

    async def identify(self, request: Request, named: User | None) -> Credential | None:
        """`named` is the host's own word for who is calling. None means that sign-in is off."""
        settings, authenticate = self._settings, self._host.authenticate
        if named:
            return await self._credentials.of_user(named) if settings.sign_in_is_on(named) else None
        if self._host.terminal_folder:
            return None
        if not settings.sign_in_is_on(LOCAL_USER):
            _require_local_caller(request, settings)
            return None
        if not (token := _bearer_token(request)):  # A browser adds cookies itself, never a token.
            _check_origin(request, settings)
        if authenticate is None:
            return await self._credentials.of_token(token)
        user = await call_user(authenticate, request)
        if user is None:
            raise Unauthenticated("This request has no valid credentials.")
        if not isinstance(user, User):
            raise ConfigError("`authenticate` must return a perdure.User, or None to refuse.")
        return await self._credentials.of_caller(user)


def require_operator(request: Request, settings: Settings) -> None:
    """For what spans the tenants, and so is no tenant's to read."""
    token, sent = settings.metrics_token, _bearer_token(request).encode("latin-1")
    if token and hmac.compare_digest(sent, token.get_secret_value().encode()):
        return
    if settings.sign_in_is_on(LOCAL_USER):
        step = "Send `metrics_token`" if token else "Set `metrics_token`, and send it"
        message = f"With sign-in on, only the operator reads this. {step} as a bearer token."
        raise Unauthenticated(message)
    _require_local_caller(request, settings)


def _bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _require_local_caller(request: Request, settings: Settings) -> None:
    _require_loopback(request)
    _check_origin(request, settings)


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
    # A page whose name has been rebound to this machine still sends that name.
    named = request.headers.get("host", "localhost")
    if not all(is_loopback(_host_of(each)) for each in (peer, named, *_proxied_for(request))):
        message = 'With auth = "none" only localhost is served. Set auth = "keys" to serve others.'
        raise Forbidden(message, code="loopback_only")


def _proxied_for(request: Request) -> Iterator[str]:
    """The addresses that proxies say they act for, with "" where one does not say."""
    for name in ("x-forwarded-for", "x-real-ip"):
        for value in request.headers.getlist(name):
            yield from value.split(",")
    for value in request.headers.getlist("forwarded"):
        for hop in value.split(","):
            yield from re.findall(r'(?:^|;)\s*for="?([^;"]*)', hop, re.IGNORECASE) or [""]


def _host_of(address: str) -> str:
    """Without its port and brackets, if it has any."""
    address = address.strip()
    if address.count(":") > 1 and not address.startswith("["):
        return address
    try:
        return urlsplit(f"//{address}").hostname or ""
    except ValueError:
        return ""


def _check_origin(request: Request, settings: Settings) -> None:
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    # A page that CORS keeps from reading an answer can still send a request with cookies.
    as_visitor = settings.sign_in_is_on(LOCAL_USER) and (
        "cookie" in request.headers or "authorization" in request.headers
    )
    listed = settings.cors_origins
    if origin and (origin in listed or ("*" in listed and not as_visitor)):
        return
    if site is not None:  # This also covers images and links, which send no origin.
        allowed = site in ("same-origin", "none")
    else:
        allowed = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not allowed:
        message = f"A page from {origin or 'another site'} may not call this server. "
        raise Forbidden(
            message + "List its origin in cors_origins, by name.", code="origin_not_allowed"
        )
