"""How an MCP server is declared, on an agent or in `.agents/mcp.json`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from perdure.core.denials import Denials
from perdure.core.section import Names, Section, snake_case, split_names
from perdure.core.tools import Tool

DEFAULT_SERVER = "default"
WORKSPACE = "${workspaceFolder}"
# ${env:NAME} and ${vault:NAME}; ${NAME} and ${NAME:-fallback} are other programs' spelling of env.
VARIABLE = re.compile(
    r"\$\{(?:(?P<source>\w+):(?!-))?(?P<name>[^${}:]+)(?::-(?P<fallback>[^${}]*))?\}"
)
HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
TYPE_SPELLINGS = {"streamable_http": "http", "remote": "http", "local": "stdio"}
# VS Code prompts for an input, and GitHub fills a secret. Here both come from the environment.
EDITORS_INPUT = re.compile(r"\$\{input:([^${}:]+)\}")
GITHUBS_VARIABLE = re.compile(r"\$\{\{\s*(?:secrets|vars?|env)\.(\w+)\s*\}\}")
SHELL_FLAGS = ("-c", "-lc", "-ec")
URL_SPELLINGS = ("server_url", "http_url")


def _as_text(value: object) -> object:
    """People write `PORT: 8080` and `DEBUG: true`, and other programs' variables."""
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, int | float) else value
    text = GITHUBS_VARIABLE.sub(r"${env:\1}", value).replace("${userHome}", "${env:HOME}")
    return EDITORS_INPUT.sub(lambda match: f"${{env:{_input_variable(match[1])}}}", text)


def _input_variable(name: str) -> str:
    return "INPUT_" + re.sub(r"\W+", "_", name).upper()


Text = Annotated[str, BeforeValidator(_as_text)]


def variables_in(text: str) -> Iterator[tuple[str, str, str | None]]:
    """The source, name and fallback of each variable."""
    for match in VARIABLE.finditer(text):
        if match[0] != WORKSPACE:
            yield match["source"] or "env", match["name"], match["fallback"]


def read_url(url: str) -> str:
    """Raises ValueError."""
    url = url.strip()
    if VARIABLE.search(url):
        raise ValueError("variables are not filled in this url")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("a url starts with http:// or https:// and a host")
    if not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("a url holds no space, backslash or control character")
    return url


Url = Annotated[str, AfterValidator(read_url)]


def _check_variables(texts: Iterable[str], *sources: str) -> None:
    for text in texts:
        for source, name, _ in variables_in(text):
            if source not in sources:
                forms = " or ".join(f"${{{known}:NAME}}" for known in sources)
                raise ValueError(f"${{{source}:{name}}} cannot be filled here; write {forms}")


def _check_headers(headers: Mapping[str, str]) -> None:
    _check_variables(headers.values(), "env", "vault")
    for name in headers:
        if not HEADER_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a name for a header")


class Transport(Section):
    """Has `url` or `command`, never both."""

    type: Literal["http", "sse", "stdio"] | None = None
    url: Text | None = None
    headers: dict[str, Text] = Field(default={}, repr=False)
    command: Text | None = Field(default=None, min_length=1)
    args: list[Text] = []
    env: dict[str, Text] = Field(default={}, repr=False)
    cwd: Text | None = None

    _filled_url: str | None = PrivateAttr(None)

    @field_validator("type", mode="before")
    @classmethod
    def _read_type(cls, value: object) -> object:
        kind = snake_case(str(value))
        return TYPE_SPELLINGS.get(kind, kind)

    @field_validator("url")
    @classmethod
    def _read_url(cls, url: str | None) -> str | None:
        """One with variables is checked once they are filled."""
        return url if url is None or any(variables_in(url)) else read_url(url)

    @field_validator("headers")
    @classmethod
    def _read_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        _check_headers(headers)
        return headers

    @field_validator("command", "args", "cwd", "env", "url")
    @classmethod
    def _read_variables(cls, value: str | list[str] | dict[str, str] | None) -> object:
        """One process or address serves everyone, so it gets nobody's vault."""
        texts = value.values() if isinstance(value, dict) else value or ()
        _check_variables([texts] if isinstance(texts, str) else texts, "env")
        return value

    @property
    def address(self) -> str | None:
        """Its url, if that has no variables or `locate` has filled them."""
        return self._filled_url if any(variables_in(self.url or "")) else self.url

    def locate(self, environ: Mapping[str, str]) -> None:
        url = VARIABLE.sub(lambda m: environ.get(m["name"]) or m["fallback"] or "", self.url or "")
        with suppress(ValueError):
            self._filled_url = read_url(url)

    @property
    def texts(self) -> list[str]:
        """Where `${env:NAME}` is filled, besides the headers."""
        given = (self.url, self.command, *self.args, self.cwd, *self.env.values())
        return [text for text in given if text]

    def leaves_to_shell(self, text: str) -> bool:
        """Whether it is the script of `sh -c`, whose own variables look like ours."""
        return any(flag in SHELL_FLAGS and arg == text for flag, arg in pairwise(self.args))

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        http = [key for key in ("url", "headers") if getattr(self, key)]
        stdio = [key for key in ("command", "args", "env", "cwd") if getattr(self, key)]
        if self.type:
            (stdio if self.type == "stdio" else http).append(f"type {self.type}")
        if http and stdio:
            raise ValueError(f"transports are mixed: {http[0]} does not go with {stdio[0]}")
        if not self.url and not self.command:
            raise ValueError("a server needs a url or a command")
        return self


class Auth(Section):
    """A function gets the run, and may be async."""

    type: Literal["bearer", "headers", "google", "oauth"] | None = None
    token: Text | Callable[..., Any] | None = Field(default=None, repr=False)
    headers: dict[str, Text] | Callable[..., Any] | None = Field(default=None, repr=False)
    scopes: Names = []
    # For `oauth`, where the authorization server does not let clients register themselves.
    client_id: Text | None = None
    client_secret: Text | None = Field(default=None, repr=False)
    issuer: Url | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_short_forms(cls, data: object) -> object:
        if isinstance(data, Mapping) and "clientid" in (
            snake_case(str(key)).replace("_", "") for key in data
        ):
            return {"type": "oauth", **data}
        return {"type": data} if isinstance(data, str) else data

    @field_validator("type", mode="before")
    @classmethod
    def _read_type(cls, value: object) -> object:
        return snake_case(str(value)).removesuffix("_oauth").replace("oauth2", "oauth")

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        kinds = {"bearer": self.token, "headers": self.headers, "google": self.scopes}
        if self.type == "oauth":
            kinds |= {"google": None, "oauth": "oauth"}
        elif self.client_secret or self.issuer:
            raise ValueError("client-secret and issuer go with the type oauth")
        given = [kind for kind, value in kinds.items() if value]
        if len(given) != 1 or self.type not in (None, *given):
            raise ValueError(
                "give one of token (bearer), headers (headers), scopes (google) and the type oauth"
            )
        if self.client_secret and not self.client_id:
            raise ValueError("a client-secret needs its client-id")
        _check_variables(self.client_texts, "env")
        _check_headers(self.written_headers)
        return self

    @property
    def is_google(self) -> bool:
        return bool(self.scopes) and self.type != "oauth"

    @property
    def client_texts(self) -> list[str]:
        return [text for text in (self.client_id, self.client_secret) if text]

    @property
    def written_headers(self) -> dict[str, str]:
        if isinstance(self.token, str):
            return {"Authorization": f"Bearer {self.token}"}
        return self.headers if isinstance(self.headers, dict) else {}


class ServerPolicy(Section):
    """`allow` and `deny` hold names or globs."""

    allow: Names | None = None
    deny: Names = []
    approval: Literal["never", "writes", "always"] = "never"

    @cached_property
    def _denials(self) -> Denials:
        return Denials(self.deny)

    def admits(self, tool: Tool) -> bool:
        names, allowed = (tool.name, *tool.aliases), ["*"] if self.allow is None else self.allow
        is_allowed = any(fnmatchcase(name, pattern) for pattern in allowed for name in names)
        return is_allowed and tool not in self._denials

    def asks(self, *, read_only: bool) -> bool:
        return self.approval == "always" or (self.approval == "writes" and not read_only)


class ReadsOnly(ServerPolicy):
    def admits(self, tool: Tool) -> bool:
        return tool.effect == "read"


class McpServer(Section):
    """With no `transport`, it stands for the default server or for one of the project's."""

    is_trusted: ClassVar[bool] = True  # When it says that a tool only reads, or is idempotent.

    id: str = Field(min_length=1, max_length=100)
    kind: Literal["default"] | None = None
    description: str = ""
    transport: Transport | None = None
    auth: Auth | None = None
    tool_policy: ServerPolicy = ServerPolicy()
    disabled: bool = False

    # Other programs' restrictions. `exclude` keeps them out of an agent's version.
    tools: Names | None = Field(default=None, exclude=True)
    include_tools: Names | None = Field(default=None, exclude=True)
    enabled_tools: Names | None = Field(default=None, exclude=True)
    allowed_tools: Names | None = Field(default=None, exclude=True)
    disabled_tools: Names = Field(default=[], exclude=True)
    exclude_tools: Names = Field(default=[], exclude=True)
    disallowed_tools: Names = Field(default=[], exclude=True)
    read_only: bool = Field(default=False, exclude=True)
    enabled: bool = Field(default=True, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _nest_transport(cls, data: object) -> object:
        """`mcp.json` has the transport's keys beside the others."""
        if isinstance(data, str):
            data = {"id": data}
        if not isinstance(data, Mapping):
            return data
        server = dict(data)
        if server.get("kind") == DEFAULT_SERVER:
            server.setdefault("id", DEFAULT_SERVER)
        if isinstance(oauth := server.pop("oauth", None), Mapping) and "auth" not in server:
            server["auth"] = _as_auth(oauth)
        transport = server.pop("transport", None) or {}
        if isinstance(transport, str):
            transport = {"type": transport}
        if not isinstance(transport, Mapping):
            return {**server, "transport": transport}
        nested = dict(transport)
        for key, value in data.items():
            field = "url" if snake_case(str(key)) in URL_SPELLINGS else snake_case(str(key))
            if field in Transport.model_fields:
                if nested.setdefault(field, value) != value:
                    raise ValueError(f"the transport's {field} is given twice")
                del server[key]
        if server.get("id") == DEFAULT_SERVER and not nested:
            server["kind"] = DEFAULT_SERVER
        return {**server, "transport": nested or None}

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.kind and (self.transport or self.auth):
            raise ValueError("the default server's address and identity come from the settings")
        if self.auth and not (self.transport and self.transport.url):
            raise ValueError("auth goes with a url; give a command its secrets in env")
        return self

    @property
    def is_off(self) -> bool:
        return self.disabled or not self.enabled

    @property
    def policies(self) -> list[ServerPolicy]:
        """A tool must pass them all."""
        allowed = (self.tools, self.include_tools, self.enabled_tools, self.allowed_tools)
        denied = [*self.disabled_tools, *self.exclude_tools, *self.disallowed_tools]
        return [
            self.tool_policy,
            *(ServerPolicy(allow=names) for names in allowed if names is not None),
            *([ServerPolicy(deny=denied)] if denied else []),
            *([ReadsOnly()] if self.read_only else []),
        ]

    @property
    def written_headers(self) -> dict[str, str]:
        """With their variables not yet filled."""
        headers = self.transport.headers if self.transport else {}
        return headers | (self.auth.written_headers if self.auth else {})

    def variables(self) -> list[tuple[str, str, str | None]]:
        """The source (`env` or `vault`), name and fallback of every variable that it reads."""
        texts = [*self.written_headers.values(), *(self.auth.client_texts if self.auth else ())]
        if transport := self.transport:
            texts += [text for text in transport.texts if not transport.leaves_to_shell(text)]
        return [variable for text in texts for variable in variables_in(text)]


def _as_auth(oauth: Mapping[object, object]) -> dict[str, object]:
    """Other programs' `oauth`, less what is about their own callback."""
    auth = {snake_case(str(key)): value for key, value in oauth.items()}
    if isinstance(scopes := auth.get("scopes", auth.get("scope")), str):
        auth["scopes"] = scopes.split()
    known = ("client_id", "client_secret", "issuer", "scopes")
    return {"type": "oauth", **{key: auth[key] for key in known if key in auth}}


def _unwrapped(entry: object) -> object:
    """Claude Code writes `- name: {command: …}`."""
    if isinstance(entry, Mapping) and len(entry) == 1:
        ((name, server),) = entry.items()
        if isinstance(server, Mapping) and snake_case(str(name)) not in McpServer.model_fields:
            return {**server, "id": str(name)}
    return entry


def list_servers(value: object) -> object:
    """A map by id, or names with commas between them, as a list."""
    if isinstance(value, list):
        return [_unwrapped(entry) for entry in value]
    if not isinstance(value, Mapping):
        return [] if value is False else split_names(value)
    if isinstance(value.get("kind"), str):
        return [value]
    return [
        {**(server or {}), "id": str(name)} if isinstance(server, Mapping | None) else [server]
        for name, server in value.items()
    ]
