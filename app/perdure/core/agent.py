"""The one definition of an agent, whether it was written in markdown or Python, or stored."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    PydanticUserError,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from perdure.core.denials import Denials, switched_off
from perdure.core.errors import ConfigError
from perdure.core.mcp import McpServer, list_servers
from perdure.core.model import Reasoning
from perdure.core.restrictions import UNRESTRICTED, Restrictions
from perdure.core.section import Names, Section, split_names, switch
from perdure.core.tools import Tool
from perdure.core.values import Json, digest


def namespace(agent_id: str) -> str:
    """An agent's id as it appears in the names of tools."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", agent_id)


def delegate_tool(agent_id: str) -> str:
    return f"agent_{namespace(agent_id)}"


def _wanted(capabilities: object) -> object:
    """`{vision: true, tools: false}` is a list too."""
    if not isinstance(capabilities, Mapping):
        return capabilities
    if not all(isinstance(switch(on), bool) for on in capabilities.values()):
        raise ValueError("a map of capabilities must give each true or false")
    names = (re.sub(r"^supports[-_]?", "", str(k)) for k, on in capabilities.items() if switch(on))
    return [name for name in names if name.lower() != "streaming"]  # Every model here streams.


def _whole_names(names: list[object]) -> list[object]:
    """Splitting at commas, as YAML does too, cuts `Agent(a, b)` in two."""
    joined: list[object] = []
    for name in names:
        last = joined[-1] if joined else None
        if isinstance(last, str) and isinstance(name, str) and last.count("(") > last.count(")"):
            joined[-1] = f"{last}, {name}"
        else:
            joined.append(name)
    return joined


@dataclass(frozen=True, slots=True)
class Spellings:
    """What the names in `tools` mean, where they are not the ids of tools."""

    meant: Mapping[str, tuple[str, ...]]
    unless_remote: frozenset[str] = frozenset()  # A server's tool of that very name comes first.


class ModelPolicy(Section):
    required_capabilities: Annotated[Names, BeforeValidator(_wanted)] = []
    residency: str | None = None
    max_price: float | None = Field(default=None, ge=0)  # US dollars for a million output tokens.


class ToolPolicy(Section):
    preloaded: Names = []
    categories: Names = []
    excluded: Names = []
    budget: int | None = Field(default=None, gt=0)


class Limits(Section):
    tool_calls: int | None = Field(default=None, ge=0)
    cost_usd: float | None = Field(default=None, gt=0)
    seconds: float | None = Field(default=None, gt=0)
    output_tokens: int | None = Field(default=None, gt=0)


class Memory(Section):
    type: Literal["conversation", "buffer", "summary"] = "conversation"
    max_messages: int | None = Field(default=None, gt=0)
    max_tokens: int | None = Field(default=None, gt=0)


class Permissions(Section):
    mode: Literal["ask", "allow", "yolo"] = "ask"
    allow: list[str] = []
    deny: list[str] = []

    @field_validator("allow", "deny")
    @classmethod
    def _check_patterns(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            if not re.match(r"\s*[\w.*?-]+\s*(:|\Z)", pattern):
                raise ValueError(f"{pattern!r:.60} is not tool or tool:glob, as in bash:git log*")
        return patterns


class SelfImprovement(Section):
    writable: bool = True
    write_approval: bool = False
    external_dirs: Names = []


class DynamicAutomations(Section):
    dynamic: bool = True
    approval: bool = False


class DynamicConnections(Section):
    dynamic: bool = False
    approval: bool = True
    allowed_hosts: Names = []

    @model_validator(mode="after")
    def _check_hosts(self) -> Self:
        if self.dynamic and not self.allowed_hosts:
            raise ValueError("list the hosts that the agent may connect to in allowed-hosts")
        for host in self.allowed_hosts:
            if not re.fullmatch(r"((\*\.)?[\w.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?", host):
                raise ValueError(f"{host!r} is not host, host:port or *.domain")
        return self


class AgentDefinition(Section):
    id: str = ""
    name: str | None = None
    description: str = ""
    metadata: Json = {}
    system: str | list[Any] | Callable[..., Any] = ""

    model: str | None = None
    model_policy: ModelPolicy = ModelPolicy()
    allowed_models: Names = []
    temperature: float | None = Field(default=None, ge=0, le=2)
    reasoning: Reasoning | None = None

    tools: Any = []  # True, a list of names and Tools, or a map of name to bool.
    denied_tools: Names = []
    tool_policy: ToolPolicy = ToolPolicy()
    provider_tools: Names = []
    delegates: Names = []
    mcp_servers: Annotated[list[McpServer] | None, BeforeValidator(list_servers)] = None
    projects: Names = ["*"]
    skills: bool | list[str] | None = None

    output_schema: Any = None  # A JSON Schema, or a type that pydantic can validate.
    output_mode: Literal["native", "prompted"] = "native"
    output_retries: int = Field(default=2, ge=0)
    max_steps: int = Field(default=25, gt=0)
    on_step_limit: Literal["partial", "fail"] = "partial"
    limits: Limits = Limits()
    memory: Memory | Literal[False] = Memory()

    context_providers: Names = []
    authorization_policy: str | None = None
    permissions: Permissions | None = None
    approvers: dict[str, Annotated[Names, Field(min_length=1)]] = {}  # Roles, by tool name or glob.
    streaming: bool = True
    on_busy: Literal["interrupt", "queue", "reject"] | None = None
    on_disconnect: Literal["continue", "cancel"] = "continue"

    knowledge: Names = []  # Folders, from the project's root.
    remember: bool = False
    self_improvement: SelfImprovement | None = None
    dynamic_automations: DynamicAutomations | None = None
    dynamic_connections: DynamicConnections | None = None

    resolve_runtime_state: Callable[..., Any] | None = None
    middleware: list[Callable[..., Any]] = []

    # No keys of their own: a file's reader fills them from other programs' keys and names.
    restrictions: InstanceOf[Restrictions] = Field(default=UNRESTRICTED, exclude=True)
    spellings: InstanceOf[Spellings] = Field(default=Spellings({}), exclude=True)

    @field_validator("tools")
    @classmethod
    def _read_tools(cls, value: object) -> object:
        value = split_names(switch(value))
        if isinstance(value, bool):
            return value or []
        if isinstance(value, Mapping):
            named = {key: switch(on) for key, on in value.items()}
            if all(isinstance(key, str) and isinstance(on, bool) for key, on in named.items()):
                return named
            raise ValueError("a map of tools must give each name true or false")
        if not isinstance(value, list | tuple):
            raise ValueError("must be true, a list of names, or a map of name to true or false")
        if list(value) == ["*"]:
            return True
        items = _whole_names(list(value))
        return [item if isinstance(item, str) else _inline_tool(item) for item in items]

    @field_validator("skills", mode="before")
    @classmethod
    def _read_skills(cls, value: object) -> object:
        value = split_names(switch(value))
        return True if value == ["*"] else value

    @field_validator("knowledge")
    @classmethod
    def _read_folders(cls, names: list[str]) -> list[str]:
        """Without those that another of them holds."""
        folders = [PurePosixPath(name.replace("\\", "/")) for name in names]
        for folder in folders:
            if folder.is_absolute() or ".." in folder.parts or "\0" in str(folder):
                raise ValueError(f"{str(folder)!r} is not in the project. Name a folder like kb")
        outermost = (each for each in folders if set(folders).isdisjoint(each.parents))
        return list(dict.fromkeys(map(str, outermost)))

    @field_validator("mcp_servers")
    @classmethod
    def _check_server_ids(cls, servers: list[McpServer]) -> list[McpServer]:
        if len({namespace(server.id) for server in servers}) < len(servers):
            raise ValueError("two servers would give their tools the same names. Rename one")
        return servers

    @field_validator("reasoning", mode="before")
    @classmethod
    def _read_reasoning(cls, value: object) -> object:
        return "off" if switch(value) is False else value

    @field_validator("memory", mode="before")
    @classmethod
    def _read_memory(cls, value: object) -> object:
        value = switch(value)
        return {"type": value} if isinstance(value, str) else {} if value is True else value

    @field_validator(
        "self_improvement", "dynamic_automations", "dynamic_connections", mode="before"
    )
    @classmethod
    def _read_switch(cls, value: object, info: ValidationInfo) -> object:
        if (value := switch(value)) is True:
            return {} if info.field_name == "self_improvement" else {"dynamic": True}
        return None if value is False else value

    @field_validator("output_schema")
    @classmethod
    def _read_output_schema(cls, value: object) -> object:
        json_schema_of(value)
        return value

    @property
    def fails_closed(self) -> bool:
        """`tools: true` with `denied-tools` gives no project tools, not even preloaded ones."""
        return self.tools is True and bool(self.denied_tools)

    @property
    def all_tools(self) -> bool:
        return self.tools is True and not self.denied_tools

    @cached_property
    def binding_denials(self) -> list[str]:
        """The names and globs that bind its delegates too, which `excluded` does not."""
        off = switched_off(self.tools) if isinstance(self.tools, dict) else ()
        return [*self.denied_tools, *off, *self.restrictions.denied_tools]

    @cached_property
    def blocked_tools(self) -> frozenset[str]:
        """Names and globs, as written."""
        return frozenset([*self.binding_denials, *self.tool_policy.excluded])

    @cached_property
    def denials(self) -> Denials:
        return Denials(self.blocked_tools)

    @property
    def denied_calls(self) -> list[str]:
        """Patterns, which bind its delegates too."""
        own = self.permissions.deny if self.permissions else ()
        return [*own, *self.restrictions.denied_calls]

    @cached_property
    def named_tools(self) -> list[str]:
        """What the names in `tools` mean, less the blocked ones. A glob is a server's."""
        meant = self.spellings.meant
        names = (name for written in self.written_tools for name in meant.get(written, [written]))
        return [name for name in dict.fromkeys(names) if name not in self.denials]

    @cached_property
    def written_tools(self) -> list[str]:
        names = [] if self.tools is True else [t for t in self.tools if isinstance(t, str)]
        return [name for name in names if name not in self.denials]

    @cached_property
    def inline_tools(self) -> list[Tool]:
        """The functions in `tools`, less the blocked ones."""
        tools = [] if self.tools is True else [t for t in self.tools if isinstance(t, Tool)]
        return [tool for tool in tools if tool not in self.denials]

    @cached_property
    def secret_urls(self) -> dict[str, set[str]]:
        """By name, where its own MCP servers' headers send each secret of the vault."""
        urls: dict[str, set[str]] = {}
        for server in self.mcp_servers or ():
            for source, name, _ in server.variables():
                if source == "vault" and server.transport and server.transport.url:
                    urls.setdefault(name, set()).add(server.transport.url)
        return urls

    @cached_property
    def output_json_schema(self) -> Json | None:
        return json_schema_of(self.output_schema)

    @cached_property
    def version(self) -> str:
        """From the content, so every replica agrees on it.

        Other programs' restrictions are left out. They only narrow, and are checked as a call
        executes, so they need not void an approval.
        """
        content = _stable(self)
        if self.max_steps == self.restrictions.max_steps:
            content.pop("max_steps", None)
        if self.output_schema is not None:
            content["output_schema"] = self.output_json_schema
        return digest(json.dumps(content, default=_stable, skipkeys=True))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic would copy the cached properties too, and they would be stale."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[cached]
        return copy


def json_schema_of(schema: Any) -> Json | None:
    """The JSON Schema of a type, or a raw one unchanged. Raises ValueError if it is neither."""
    if schema is None:
        return None
    if isinstance(schema, dict):
        from jsonschema import Draft202012Validator, SchemaError, validators

        try:
            dialect = {"$schema": str(schema.get("$schema", ""))}
            validators.validator_for(dialect, Draft202012Validator).check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"not a JSON Schema: at {error.json_path}, {error.message}") from None
        return schema
    if isinstance(schema, str | int | float | list):
        raise ValueError("must be a JSON Schema written in place or, in Python, a type")
    try:
        return TypeAdapter(schema).json_schema()
    except PydanticUserError as error:
        raise ValueError(f"{schema!r} has no JSON Schema") from error


def _inline_tool(value: object) -> Tool:
    from perdure.core.function_tool import as_tool

    if not isinstance(value, Tool) and not callable(value):
        raise ValueError(f"{value!r:.60} is not the name of a tool")
    try:
        return as_tool(value)
    except ConfigError as error:
        raise ValueError(error.message) from error


def _stable(value: Any) -> Any:
    """A form for JSON that holds no address, and that a newly added field does not change."""
    if isinstance(value, BaseModel):
        fields = [(key, f) for key, f in type(value).model_fields.items() if not f.exclude]
        return {key: vars(value)[key] for key, field in fields if vars(value)[key] != field.default}
    if isinstance(value, Tool):
        return [value.name, value.description, value.parameters, value.effect, bool(value.approval)]
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if callable(value) or " at 0x" in str(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    return str(value)
