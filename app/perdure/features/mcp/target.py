"""From a server as it was declared to the address and credentials of one connection."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from perdure.core.calling import call_user
from perdure.core.errors import PerdureError, ToolError
from perdure.core.host import Environ
from perdure.core.identity import User
from perdure.core.mcp import (
    HEADER_NAME,
    VARIABLE,
    WORKSPACE,
    Auth,
    McpServer,
    Transport,
    read_url,
    variables_in,
)
from perdure.core.settings import Settings
from perdure.models.vertex import VertexTokens
from perdure.project.catalog import Project

Pairs = tuple[tuple[str, str], ...]
Protocol = Literal["http", "sse"]
Secrets = Callable[[str], Awaitable[str]]


class ServerDown(Exception):
    """Its message completes "The MCP server 'x' …", and holds no address or credential."""

    def __init__(self, message: str, *, sent: bool = False) -> None:
        super().__init__(message.rstrip("."))
        self.sent = sent  # Whether the server may have acted on the request.


class Lost(ServerDown):
    """The session is gone, and a new one may do better."""


class Unauthorized(ServerDown):
    """It wants a token, or one with more scopes."""

    def __init__(self, message: str, challenge: Mapping[str, str]) -> None:
        super().__init__(message)
        self.challenge = challenge  # The parameters of its WWW-Authenticate.


@dataclass(frozen=True, slots=True)
class OAuthClient:
    """How Perdure presents itself to a server's authorization server. All is optional."""

    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    issuer: str | None = None
    scopes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Target:
    """Runs share a connection only if all of this is equal."""

    url: str = field(default="", repr=False)
    headers: Pairs = field(default=(), repr=False)
    protocols: tuple[Protocol, ...] = ("http", "sse")  # To be tried in this order.
    command: tuple[str, ...] = field(default=(), repr=False)
    env: Pairs = field(default=(), repr=False)
    cwd: Path | None = None
    # For a server that a model chose: where it may lead, and whose it is.
    allowed_hosts: tuple[str, ...] = ()
    owner: User | None = None
    filled: tuple[str, ...] = field(default=(), repr=False)  # What variables put in its address.
    # None where the declaration gives credentials of its own.
    oauth: OAuthClient | None = field(default=None, compare=False)

    def with_token(self, token: str) -> "Target":
        others = (pair for pair in self.headers if pair[0] != "authorization")
        return replace(self, headers=(*others, ("authorization", f"Bearer {token}")))

    @property
    def confidential(self) -> list[str]:
        return [*(value for _, value in self.headers + self.env), *self.filled]


@dataclass(frozen=True, slots=True)
class RunIdentity:
    """The run, as a server's auth function gets it."""

    run_id: str
    thread_id: str
    agent_id: str
    user: User
    secret: Secrets


class Targets:
    def __init__(self, project: Project, settings: Settings, environ: Environ) -> None:
        self._root, self._environ = project.root, environ
        self._timeout = settings.mcp_timeout_seconds
        self._google: dict[tuple[str, ...], VertexTokens] = {}

    async def resolve(self, server: McpServer, run: RunIdentity) -> Target:
        """Raises ServerDown."""
        transport, secret = server.transport, run.secret
        assert transport is not None
        names = (name for text in transport.texts for _, name, _ in variables_in(text))
        filled = tuple(filter(None, map(self._environ.get, names)))
        if transport.command:
            words = (transport.command, *transport.args)
            command = tuple([await self._word(transport, word, secret) for word in words])
            env = [(name, await self._fill(text, secret)) for name, text in transport.env.items()]
            cwd = self._root / await self._word(transport, transport.cwd or "", secret)
            return Target(command=command, env=tuple(env), cwd=cwd, filled=filled)
        try:
            url = read_url(await self._fill(transport.url or "", secret))
        except ValueError:  # Its text may quote what was filled in.
            raise ServerDown("has a url that is no http or https address once filled") from None
        headers = {
            name.lower(): await self._fill(text, secret)
            for name, text in server.written_headers.items()
        }
        if server.auth:
            headers |= await self._computed_headers(server.auth, run)
        checked = sorted(_checked(name, value) for name, value in headers.items())
        oauth = None if "authorization" in headers else await self._client(server.auth, secret)
        target = Target(url, tuple(checked), filled=filled, oauth=oauth)
        if transport.type in ("http", "sse"):
            return replace(target, protocols=(transport.type,))
        return target

    async def _client(self, auth: Auth | None, secret: Secrets) -> OAuthClient | None:
        if auth is None:
            return OAuthClient()
        if auth.type != "oauth":
            return None
        client_id = await self._fill(auth.client_id or "", secret)
        client_secret = await self._fill(auth.client_secret or "", secret)
        return OAuthClient(client_id or None, client_secret or None, auth.issuer, (*auth.scopes,))

    async def _word(self, transport: Transport, text: str, secret: Secrets) -> str:
        if transport.leaves_to_shell(text):
            return text.replace(WORKSPACE, str(self._root))
        text = await self._fill(text, secret)
        return str(Path(text).expanduser()) if text.startswith("~/") else text

    async def _fill(self, text: str, secret: Secrets) -> str:
        values = iter([await self._value(match, secret) for match in VARIABLE.finditer(text)])
        return VARIABLE.sub(lambda _: next(values), text)

    async def _value(self, variable: re.Match[str], secret: Secrets) -> str:
        name, fallback = variable["name"], variable["fallback"]
        if variable[0] == WORKSPACE:
            return str(self._root)
        if variable["source"] == "vault":
            try:
                return await secret(name)
            except (ToolError, PerdureError) as error:
                if fallback is None:
                    raise ServerDown(f"needs the secret {name}: {error}") from None
        elif value := self._environ.get(name):
            return value
        if fallback is None:
            raise ServerDown(f"needs {name}, which is not set")
        return fallback

    async def _computed_headers(self, auth: Auth, run: RunIdentity) -> dict[str, str]:
        if auth.is_google:
            return {"authorization": f"Bearer {await self._google_token(tuple(auth.scopes))}"}
        function = auth.token or auth.headers
        if not callable(function):
            return {}
        try:
            value = await asyncio.wait_for(call_user(function, run), self._timeout)
        except Exception as error:  # Its text may quote a credential.
            told = isinstance(error, ToolError | PerdureError)
            cause = str(error) if told else f"its auth function raised {type(error).__name__}"
            raise ServerDown(f"has no credentials: {cause}") from None
        if auth.token and isinstance(value, str) and value.strip():
            return {"authorization": f"Bearer {value.strip()}"}
        if auth.headers and isinstance(value, Mapping) and None not in value.values():
            return {str(name).lower(): str(text) for name, text in value.items()}
        wanted = "a token" if auth.token else "a value for each header"
        raise ServerDown(f"has no credentials: its auth function did not return {wanted}")

    async def _google_token(self, scopes: tuple[str, ...]) -> str:
        if scopes not in self._google:
            self._google[scopes] = VertexTokens(self._root, self._environ, scopes)
        try:
            return await self._google[scopes]()
        except PerdureError as error:
            raise ServerDown(f"has no credentials: {error}") from None


def _checked(name: str, value: str) -> tuple[str, str]:
    """The HTTP library would refuse it too, but quote the value as it did."""
    value = value.strip()
    if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
        raise ServerDown(f"cannot be sent the header {name!r}, which is not one line of ASCII")
    return name, value
