"""What a stored definition may not do. Its author is a user of the server, not its operator."""

from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from perdure.core.agent import AgentDefinition
from perdure.core.denials import Denials, tool_in
from perdure.core.mcp import WORKSPACE, McpServer
from perdure.core.settings import Settings
from perdure.core.tool_aliases import BUILTIN_ALIASES
from perdure.project.catalog import Project
from perdure.project.frontmatter import Location

UNLISTED = "is not among the server's `[stored_agents] fetch_allowed_hosts`"

Refusals = Iterator[tuple[str, Location]]


def refusals(agent: AgentDefinition, project: Project, settings: Settings) -> Refusals:
    """Each ends the sentence "A stored agent cannot …", and comes with its place in the text."""
    for index, server in enumerate(agent.mcp_servers or ()):
        for reason in _of_server(server, settings):
            yield reason, ("mcp_servers", index)
    yield from _of_permissions(agent, project)
    yield from _of_tools(agent, project, settings)
    yield from _of_models(agent, project, settings)
    if agent.approvers:  # Its author could approve in the place of whoever runs it.
        yield "name approvers", ("approvers",)
    if agent.knowledge:
        yield "name folders of the server. Upload context files to it", ("knowledge",)
    if agent.self_improvement and agent.self_improvement.external_dirs:
        yield "read folders of the server", ("self_improvement", "external_dirs")
    if connections := agent.dynamic_connections:
        if not connections.approval:
            yield "add connections without approval", ("dynamic_connections", "approval")
        for host in connections.allowed_hosts:
            if not covers(listed_hosts(settings), host):
                yield f"reach {host}, which {UNLISTED}", ("dynamic_connections", "allowed_hosts")


def host_and_port(address: str) -> tuple[str, int]:
    url = urlsplit(address)
    host = f"[{url.hostname}]" if ":" in str(url.hostname) else str(url.hostname)
    return host, url.port or (443 if url.scheme == "https" else 80)


def listed_hosts(settings: Settings) -> list[str]:
    """All that the operator has listed. With sign-in on, `Opened` keeps to the second list."""
    return [*settings.fetch_allowed_hosts, *settings.stored_agents.fetch_allowed_hosts]


def covers(hosts: Iterable[str], entry: str) -> bool:
    """Whether the list repeats this entry of `allowed-hosts`, or has it without its port."""
    return not {entry.lower(), entry.lower().rpartition(":")[0]}.isdisjoint(map(str.lower, hosts))


def names_host_of(hosts: Iterable[str], url: str) -> bool:
    """No glob will do: a declared server's address is not vetted when it is connected to."""
    host, port = host_and_port(url)
    return "*" not in host and covers(hosts, f"{host}:{port}")


def _of_server(server: McpServer, settings: Settings) -> Iterator[str]:
    if (transport := server.transport) is None:
        return
    if transport.command:
        yield "start a process. Name a server of the project's by its id"
    if server.auth and server.auth.is_google:
        yield "use the server's Google credentials"
    from_environment = any(source != "vault" for source, _, _ in server.variables())
    if from_environment or any(WORKSPACE in text for text in server.written_headers.values()):
        yield "read the server's environment. Keep the value in the vault, and write ${vault:NAME}"
        return
    if "host" in map(str.lower, server.written_headers):
        yield "set the Host header"
    if transport.url and not names_host_of(listed_hosts(settings), transport.url):
        yield f"reach {host_and_port(transport.url)[0]}, which {UNLISTED} by name"


def _of_permissions(agent: AgentDefinition, project: Project) -> Refusals:
    if (permissions := agent.permissions) is None:
        return
    if permissions.mode == "yolo":
        yield "loosen permissions with the mode yolo", ("permissions", "mode")
    for index, pattern in enumerate(permissions.allow):
        name = tool_in(pattern)
        # Whether any other tool asks is known only in a run.
        tool = project.resolve_tool(agent.id, name) or project.provided.builtin(name)
        if tool is None or tool.approval:
            reason = f"loosen permissions: {pattern!r} could spare a call its approval"
            yield reason, ("permissions", "allow", index)


def _of_tools(agent: AgentDefinition, project: Project, settings: Settings) -> Refusals:
    disabled = Denials(settings.disabled_tools)
    lists = {("tools",): agent.named_tools, ("tool_policy",): agent.tool_policy.preloaded}
    for where, names in lists.items():
        for written in names:
            name = BUILTIN_ALIASES.get(written, written)
            if name in project.tools and not project.resolve_tool(agent.id, name):
                yield f"use the tool {name!r}, which is another agent's", where
            elif name in disabled:
                yield f"use the tool {name!r}, which this server has disabled", where
            elif name == "bash" and not settings.sandbox_url:
                yield "start a process: bash needs the sandbox, and `sandbox_url` is not set", where
    for name in agent.skills if isinstance(agent.skills, list) else ():
        if name in project.skills and not project.resolve_skill(agent.id, name):
            yield f"use the skill {name!r}, which is another agent's", ("skills",)


def _of_models(agent: AgentDefinition, project: Project, settings: Settings) -> Refusals:
    """A local model is a file to read or a download, and then a process."""
    for name in (agent.model or "", *agent.allowed_models):
        if name.startswith("local/") and name not in _operators_models(project, settings):
            where = "model" if name == agent.model else "allowed_models"
            yield f"load {name!r}, a local model that the server's settings do not name", (where,)


def _operators_models(project: Project, settings: Settings) -> set[str | None]:
    registered = (entry.model or name for name, entry in settings.models.items())
    return {settings.model, *registered, *(agent.model for agent in project.agents.values())}
