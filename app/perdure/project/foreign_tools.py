"""Other programs' names in `tools`. What each means depends on the tools that a project has."""

import re

from perdure.core.agent import AgentDefinition, Spellings, namespace
from perdure.core.denials import ONE_TOOL, WHOLE_SERVER, is_glob, underscored
from perdure.core.tool_aliases import TOOL_SETS
from perdure.project.catalog import Project

DELEGATES = re.compile(r"(?:Agent|Task)\s*\((.*)\)")


def understood(agent: AgentDefinition, project: Project) -> AgentDefinition:
    own = agent.mcp_servers
    servers = [*project.mcp_servers] if own is None else [server.id for server in own]
    has_servers = bool(servers or (own is None and project.default_server))
    delegates, doubtful = list(agent.delegates), set[str]()
    meant: dict[str, tuple[str, ...]] = {}
    for name in agent.written_tools:
        if _is_local(name, agent, project):
            continue
        if named := DELEGATES.fullmatch(name):
            delegates += filter(None, map(str.strip, named[1].split(",")))
            meant[name] = ()
        elif remote := _remote(name, servers):
            meant[name] = (remote,)
        elif local := _local(name, agent, project, servers):
            meant[name] = local
            doubtful |= {name} if has_servers and "/" not in name else set()
    if not meant:
        return agent
    spellings = Spellings(meant, frozenset(doubtful))
    return agent.model_copy(
        update={"spellings": spellings, "delegates": [*dict.fromkeys(delegates)]}
    )


def _is_local(name: str, agent: AgentDefinition, project: Project) -> bool:
    return name in project.provided.names or project.resolve_tool(agent.id, name) is not None


def _remote(name: str, servers: list[str]) -> str | None:
    """`gh/list`, `gh/*` and `mcp__gh` in the one form that every server's tools answer to."""
    if whole := WHOLE_SERVER.fullmatch(name):
        return f"mcp__{namespace(whole[1])}__*"
    if (one := ONE_TOOL.fullmatch(name)) and one[1] in servers:
        return f"mcp__{namespace(one[1])}__{one[2] if is_glob(one[2]) else namespace(one[2])}"
    return None


def _local(
    name: str, agent: AgentDefinition, project: Project, servers: list[str]
) -> tuple[str, ...] | None:
    if _is_local(underscored(name), agent, project):
        return (underscored(name),)
    if name in servers:
        return (f"mcp__{namespace(name)}__*",)
    if project.has_broken_tools:  # One of those may have the name, and `execute` would be a shell.
        return None
    return TOOL_SETS.get(name.lower())
