"""Checking that the names in a definition lead somewhere."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from perdure.core.agent import AgentDefinition, delegate_tool
from perdure.core.builtin_names import BUILTIN_NAMES, PROVIDED_NAMES
from perdure.core.skills import STORED
from perdure.core.tools import Tool
from perdure.project.agent_file import ParsedAgent
from perdure.project.catalog import Project
from perdure.project.frontmatter import Location
from perdure.project.problems import did_you_mean

MAX_SUGGESTIONS = 20  # Each one reads a whole catalogue.


def check_references(agents: Iterable[ParsedAgent], project: Project) -> None:
    """Add a warning for each tool, skill or delegate that an agent names and cannot have."""
    suggestions = MAX_SUGGESTIONS
    for parsed in agents:
        if (agent := parsed.definition) is None:
            continue
        for kind, name, where in _unresolved(agent, project):
            known: Iterable[str] = project.agents
            if kind == "tool":
                known = chain(project.visible_tools(agent.id), BUILTIN_NAMES)
            elif kind == "skill":
                known = project.visible_skills(agent.id)
            elif kind == "MCP server":
                known = project.mcp_servers
            suggestions -= 1
            ending = did_you_mean(name, known) if suggestions >= 0 else "."
            parsed.add("warning", f"There is no {kind} {name!r} for this agent{ending}", *where)


def _unresolved(agent: AgentDefinition, project: Project) -> Iterator[tuple[str, str, Location]]:
    if not _may_have_remote_tools(agent, project):
        own = {tool.name for tool in _items(agent.tools) if isinstance(tool, Tool)}
        own |= {*map(delegate_tool, agent.delegates), *agent.provider_tools}
        lists = {
            ("tools",): _items(agent.tools),
            ("denied_tools",): agent.denied_tools,
            ("tool_policy", "preloaded"): agent.tool_policy.preloaded,
            ("tool_policy", "excluded"): agent.tool_policy.excluded,
            ("permissions", "allow"): _tools_in(agent.permissions and agent.permissions.allow),
            ("permissions", "deny"): _tools_in(agent.permissions and agent.permissions.deny),
        }
        for where, names in lists.items():
            for index, name in enumerate(names):
                if not isinstance(name, str) or name in own or name in PROVIDED_NAMES:
                    continue
                if not project.resolve_tool(agent.id, name):
                    yield "tool", name, (*where, index)
    for index, name in enumerate(_items(agent.skills)):
        if (
            name != "*"
            and not name.startswith(STORED)
            and not project.resolve_skill(agent.id, name)
        ):
            yield "skill", name, ("skills", index)
    for index, name in enumerate(agent.delegates):
        if name not in project.agents:
            yield "delegate", name, ("delegates", index)
    for index, server in enumerate(agent.mcp_servers or ()):
        if server.kind and not project.default_server:
            yield "setting", "mcp_url", ("mcp_servers", index)
        elif not (server.kind or server.transport or server.id in project.mcp_servers):
            yield "MCP server", server.id, ("mcp_servers", index)


def _may_have_remote_tools(agent: AgentDefinition, project: Project) -> bool:
    """Only a server can say which tools it has, and checking calls nobody."""
    if agent.mcp_servers is None:
        return bool(project.mcp_servers or project.default_server)
    return bool(agent.mcp_servers)


def _tools_in(patterns: Any) -> list[str | None]:
    """The tool that each pattern names, or None where that is a glob."""
    names = (pattern.partition(":")[0].strip() for pattern in _items(patterns))
    return [None if "*" in name or "?" in name else name for name in names]


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | dict) else []
