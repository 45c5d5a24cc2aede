"""The tools, skills, MCP servers and hosts that `[stored_agents]` opens to stored agents."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import ClassVar, TypeVar

from perdure.core.agent import AgentDefinition, namespace
from perdure.core.mcp import DEFAULT_SERVER, McpServer, ServerPolicy
from perdure.core.settings import Settings, StoredAgents
from perdure.core.tool_aliases import BUILTIN_ALIASES
from perdure.core.values import Json
from perdure.features.stored_agents.untrusted import (
    Refusals,
    covers,
    host_and_port,
    listed_hosts,
    names_host_of,
)
from perdure.project.catalog import Catalog, Project
from perdure.project.references import remote_names

T = TypeVar("T")

EVERYTHING = StoredAgents(tools=["*"], skills=["*"], mcp_servers=["*"])


class AuthorsServer(McpServer):
    """One whose address a stored agent's author gave."""

    is_trusted: ClassVar[bool] = False


class Opened:
    """`project` and `settings` hold only what is open."""

    def __init__(self, whole: Project, settings: Settings, sign_in_is_on: bool) -> None:
        setting = settings.stored_agents if sign_in_is_on else EVERYTHING
        hosts = setting.fetch_allowed_hosts if sign_in_is_on else listed_hosts(settings)
        self.settings = settings.model_copy(update={"fetch_allowed_hosts": hosts})
        self._whole, self._hosts = whole, hosts
        self._closed_hosts = [host for host in settings.fetch_allowed_hosts if host not in hosts]
        servers = {
            name: server
            for name, server in whole.mcp_servers.items()
            if _matches(name, setting.mcp_servers)
        }
        default = whole.default_server if _matches(DEFAULT_SERVER, setting.mcp_servers) else None
        self.project = replace(
            whole,
            tool_catalog=_only(whole.tool_catalog, setting.tools),
            skill_catalog=_only(whole.skill_catalog, setting.skills),
            mcp_servers=servers,
            default_server=default,
        )
        self._closed_tools = whole.tool_catalog.unowned.keys() - self.project.tools.keys()
        self._closed_skills = whole.skill_catalog.unowned.keys() - self.project.skills.keys()
        self._closed_servers = [s for s in whole.mcp_servers.values() if s.id not in servers]
        if whole.default_server and not default:
            self._closed_servers.append(whole.default_server)

    def refusals(self, agent: AgentDefinition) -> Refusals:
        """What it names and may not have. Each ends the sentence "A stored agent cannot …"."""
        lists = {("tools",): agent.named_tools, ("tool_policy",): agent.tool_policy.preloaded}
        for where, names in lists.items():
            for name in names:
                if name in self._closed_tools:
                    yield _not_open(f"the tool {name!r}", "tools"), where
                elif server := self._closed_server_of(agent, name):
                    yield _not_open(f"the MCP server {server.id!r}", "mcp_servers"), where
        for name in agent.skills if isinstance(agent.skills, list) else ():
            if name in self._closed_skills:
                yield _not_open(f"the skill {name!r}", "skills"), ("skills",)
        for index, entry in enumerate(agent.mcp_servers or ()):
            if reason := self._against(entry):
                yield reason, ("mcp_servers", index)
        for host in agent.dynamic_connections.allowed_hosts if agent.dynamic_connections else ():
            if covers(self._closed_hosts, host) and not covers(self._hosts, host):
                yield _closed_host(host), ("dynamic_connections", "allowed_hosts")

    def omissions(self, agent: AgentDefinition, is_found: Callable[[str], bool]) -> Refusals:
        """The same for what it asks for without naming it. `is_found` judges a tool's name."""
        if agent.all_tools and self._closed_tools:
            yield _only_open("tools", "tools"), ("tools",)
        named = {BUILTIN_ALIASES.get(name, name) for name in agent.named_tools}
        if "fetch_url" in named and self._closed_hosts:
            yield _only_open("hosts", "fetch_allowed_hosts"), ("tools",)
        every_skill = agent.skills is True or (agent.skills and "*" in agent.skills)
        if every_skill and self._closed_skills:
            yield _only_open("skills", "skills"), ("skills",)
        if agent.mcp_servers is None and self._closed_servers:
            remote = remote_names(agent, self._whole)
            unclaimed = (name for name in remote if not self._closed_server_of(agent, name))
            if agent.all_tools or not all(map(is_found, unclaimed)):
                yield _only_open("MCP servers", "mcp_servers"), ("tools",)

    def narrowed(self, agent: AgentDefinition) -> AgentDefinition:
        """Without the closed skills, servers and hosts. A run keeps closed tools out itself."""
        changes: Json = {}
        if self._closed_skills and agent.skills is not False:
            changes["skills"] = self._skills(agent)
        if agent.mcp_servers is not None:
            changes["mcp_servers"] = [
                AuthorsServer.model_construct(**dict(entry)) if entry.transport else entry
                for entry in agent.mcp_servers
                if not self._against(entry)
            ]
        elif self._closed_servers:
            changes["mcp_servers"] = self._inherited_servers(agent)
        if connections := agent.dynamic_connections:
            hosts = [host for host in connections.allowed_hosts if covers(self._hosts, host)]
            kept = connections.model_copy(update={"allowed_hosts": hosts})
            changes["dynamic_connections"] = kept if hosts else None
        return agent.model_copy(update=changes)

    def tool_names(self, agent: AgentDefinition) -> list[str]:
        return [
            name
            for name in self.project.tool_names(agent)
            if name not in self._closed_tools and not self._closed_server_of(agent, name)
        ]

    def _skills(self, agent: AgentDefinition) -> list[str] | bool:
        written = agent.skills if isinstance(agent.skills, list) else []
        elsewhere = [name for name in written if name != "*" and name not in self._closed_skills]
        names = list(dict.fromkeys([*self.project.selected_skills(agent), *elsewhere]))
        return names if names or agent.self_improvement else False

    def _inherited_servers(self, agent: AgentDefinition) -> list[McpServer]:
        """By their ids alone: an address in a stored definition is its author's, and distrusted."""
        entries = [
            server.model_copy(update={"transport": None, "auth": None})
            for server in self.project.mcp_servers.values()
        ]
        claimed = self._whole.mcp_servers.values()
        names = [
            name
            for name in remote_names(agent, self._whole)
            if not any(_claims(server, name) for server in claimed)
        ]
        if self.project.default_server and names:  # Inherited, it gives only what is named.
            entries.append(McpServer(id=DEFAULT_SERVER, tool_policy=ServerPolicy(allow=names)))
        return entries

    def _closed_server_of(self, agent: AgentDefinition, tool: str) -> McpServer | None:
        own = (entry for entry in agent.mcp_servers or () if not self._against(entry))
        if tool in self._whole.tools or any(_claims(entry, tool) for entry in own):
            return None
        return next((server for server in self._closed_servers if _claims(server, tool)), None)

    def _against(self, entry: McpServer) -> str | None:
        """Why this entry of `mcp-servers` may not be used."""
        if entry.is_off:
            return None
        if entry.transport is None:
            whole = self._whole
            server = whole.default_server if entry.kind else whole.mcp_servers.get(entry.id)
            if server and server in self._closed_servers:
                return _not_open(f"the MCP server {server.id!r}", "mcp_servers")
            return None
        # Declared anew at its address, a server would be free of the project's rules for it.
        for server in self._closed_servers:
            if _same_host(entry, server):
                return _not_open(f"the host of the MCP server {server.id!r}", "mcp_servers")
        for server in self.project.mcp_servers.values():
            if server.policies != [ServerPolicy()] and _same_host(entry, server):
                return f"use the MCP server {server.id!r} by its address. Name it by its id"
        url = entry.transport.address
        if url and names_host_of(self._closed_hosts, url) and not names_host_of(self._hosts, url):
            return _closed_host(host_and_port(url)[0])
        return None


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _only(catalog: Catalog[T], patterns: Sequence[str]) -> Catalog[T]:
    """What a file agent owns is never opened."""
    opened = Catalog[T]()
    for name, item in catalog.unowned.items():
        if _matches(name, patterns):
            opened.add(name, item)
    return opened


def _claims(server: McpServer, tool: str) -> bool:
    return tool.removeprefix("mcp__").startswith(f"{namespace(server.id)}__")


def _same_host(*servers: McpServer) -> bool:
    urls = [server.transport and server.transport.address for server in servers]
    return all(urls) and len({host_and_port(url) for url in urls if url}) == 1


def _not_open(thing: str, key: str) -> str:
    return f"use {thing}, which the server's setting `[stored_agents] {key}` does not open"


def _closed_host(host: str) -> str:
    return _not_open(f"the host {host}", "fetch_allowed_hosts")


def _only_open(things: str, key: str) -> str:
    return f"use those {things} that the server's setting `[stored_agents] {key}` does not open"
