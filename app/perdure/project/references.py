"""Checking that the names in a definition lead somewhere."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from perdure.core.agent import AgentDefinition, delegate_tool, namespace
from perdure.core.denials import is_glob, meanings, tool_in, unmatched
from perdure.core.section import snake_case
from perdure.core.settings import Settings
from perdure.core.skills import STORED
from perdure.core.tools import Tool
from perdure.project.agent_file import ParsedAgent
from perdure.project.catalog import Project
from perdure.project.config_file import CONFIG_FILE
from perdure.project.frontmatter import Location
from perdure.project.problems import Report, did_you_mean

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
                known = chain(project.visible_tools(agent.id), project.provided.builtin_names)
            elif kind == "skill":
                known = project.visible_skills(agent.id)
            elif kind == "MCP server":
                known = project.mcp_servers
            suggestions -= 1
            ending = did_you_mean(name, known) if suggestions >= 0 else "."
            parsed.add("warning", f"There is no {kind} {name!r} for this agent{ending}", *where)
        for message, where in _surprises(agent, project):
            parsed.add("warning", message, *where)


def check_knowledge(agents: Iterable[ParsedAgent], root: Path, settings: Settings) -> None:
    paths = settings.paths
    private = [root / name for name in (*paths.agents, *paths.tools, *paths.skills)]
    for parsed in agents:
        for folder in parsed.definition.knowledge if parsed.definition else ():
            if not os.path.isdir(root / folder):
                message = f"The project has no folder {folder!r}. Name one from its root."
            elif any(map((root / folder).is_relative_to, private)):
                message = f"{folder!r} is among the project's definitions. Move it out to serve it."
            else:
                continue
            parsed.add("warning", message, "knowledge")


def missing(agent: AgentDefinition, project: Project, key: str) -> list[str]:
    """The names under `tools` or `skills` that lead nowhere."""
    named = agent.named_tools if key == "tools" else _items(agent.skills)
    return [n for _, n, where in _unresolved(agent, project) if where[0] == key and n in named]


def unmet_needs(agent: AgentDefinition, project: Project) -> Iterator[tuple[str, str]]:
    """For each disabled feature that the agent needs, what to say, and the key that needs it."""
    lists = {"tools": agent.named_tools, "tool-policy": agent.tool_policy.preloaded}
    for feature in project.provided.disabled:
        theirs = {name for tool in feature.tools for name in (tool.name, *tool.aliases)}
        if feature.name == "mcp" and _may_have_remote_tools(agent, project):
            theirs.update(remote_names(agent, project))
        needs = [
            (f"The tool {name!r}", key)
            for key, names in lists.items()
            for name in names
            if name in theirs and not project.resolve_tool(agent.id, name)
        ]
        if not needs and (key := feature.needed_by(agent)):
            needs = [(f"The key {key!r}", key)]
        for subject, key in needs[:1]:
            advice = "Take it out of this agent, or the feature out of disabled_features."
            yield f"{subject} needs the feature {feature.name!r}, which is off. {advice}", key


def check_needs(parsed: ParsedAgent, project: Project) -> bool:
    """Add an error for each disabled feature that an agent needs. Whether it can be served."""
    needs = list(unmet_needs(parsed.definition, project)) if parsed.definition else []
    for message, key in needs:
        parsed.add("error", message, snake_case(key))
    return not needs


def check_project_denials(project: Project, settings: Settings, report: Report) -> None:
    """Where an agent may have tools from a server, its runs check these instead."""
    agents = project.agents.values()
    if any(_lists_remote_tools(agent, project) for agent in agents):
        return
    known = {name for agent in agents for name in local_names(agent, project)}
    known = known.union(project.provided.names, project.tools, ["web_search"])
    restrictions = project.restrictions
    files = {
        Path("perdure.toml"): settings.disabled_tools,
        CONFIG_FILE: [*restrictions.denied_tools, *map(tool_in, restrictions.denied_calls)],
    }
    for file, names in files.items():
        for count, name in enumerate(_of_no_server(unmatched(names, known), project.mcp_servers)):
            ending = did_you_mean(name, known) if count < MAX_SUGGESTIONS else "."
            report.warn(project.root / file, f"There is no tool {name!r} to deny{ending}")


def local_names(agent: AgentDefinition, project: Project) -> set[str]:
    """All that its denials can mean without asking a server. They bind its delegates too."""
    tools = project.tools if agent.delegates else project.visible_tools(agent.id)
    return {
        *project.provided.names,
        *(name for tool in tools.values() for name in (tool.name, *tool.aliases)),
        *(tool.name for tool in _items(agent.tools) if isinstance(tool, Tool)),
        *map(delegate_tool, project.agents if agent.delegates else ()),
        *map(delegate_tool, agent.delegates),
        *agent.provider_tools,
    }


def remote_names(agent: AgentDefinition, project: Project) -> Iterator[str]:
    """The names that it is given and that only a server can have."""
    preloaded = agent.tool_policy.preloaded if agent.all_tools else ()
    provided = project.provided.names.union(map(delegate_tool, agent.delegates))
    for name in (*agent.named_tools, *preloaded):
        if not (name in provided or project.resolve_tool(agent.id, name)):
            yield name


def server_of(name: str, servers: Iterable[str]) -> str | None:
    """The server whose tools a name or a glob is about, if it says."""
    starts = meanings(name)
    for server in servers:
        prefixes = (f"{namespace(server)}__", f"mcp__{namespace(server)}_", f"mcp__{server}_")
        if any(start.startswith(prefixes) for start in starts):
            return server
    return None


def _of_no_server(names: Iterable[str], servers: Iterable[str]) -> list[str]:
    return [name for name in names if not server_of(name, servers)]


def _unmatched_denials(agent: AgentDefinition, project: Project) -> Iterator[tuple[str, Location]]:
    restrictions = agent.restrictions
    lists: dict[Location, Iterable[str]] = {
        ("denied_tools",): agent.denied_tools,
        ("tool_policy", "excluded"): agent.tool_policy.excluded,
        ("permissions", "deny"): map(tool_in, agent.permissions.deny if agent.permissions else ()),
        ("tools",): [name for name in _items(agent.tools) if _is_off(agent, name)],
        ("approvers",): agent.approvers,
        ("disallowed_tools",): [
            *restrictions.denied_tools,
            *map(tool_in, restrictions.denied_calls),
        ],
    }
    places = {name: (*where, at) for where, names in lists.items() for at, name in enumerate(names)}
    if places:
        servers = [*project.mcp_servers, *(server.id for server in agent.mcp_servers or ())]
        for name in _of_no_server(unmatched(places, local_names(agent, project)), servers):
            yield name, places[name]


def _is_off(agent: AgentDefinition, name: object) -> bool:
    return isinstance(agent.tools, dict) and not agent.tools[name]


def _surprises(agent: AgentDefinition, project: Project) -> Iterator[tuple[str, Location]]:
    """Where a restriction takes more than its author may think."""
    lists: dict[Location, list[str]] = {
        ("denied_tools",): agent.denied_tools,
        ("tool_policy", "excluded"): agent.tool_policy.excluded,
    }
    for where, names in lists.items():
        for index, name in enumerate(names):
            if tool_in(name) != name:
                message = f"{name!r} denies the whole tool. Deny some calls in permissions.deny."
                yield message, (*where, index)
    for name, on in agent.tools.items() if isinstance(agent.tools, dict) else ():
        if on and name in agent.denials and name not in agent.blocked_tools:
            yield f"{name!r} is denied too, and the denial wins.", ("tools", name)
    for index, name in enumerate(_items(agent.skills)):
        if (skill := project.resolve_skill(agent.id, name)) and not skill.for_models:
            message = f"The skill {name!r} has disable-model-invocation, so no agent can load it."
            yield message, ("skills", index)


def _unresolved(agent: AgentDefinition, project: Project) -> Iterator[tuple[str, str, Location]]:
    if not _lists_remote_tools(agent, project):
        yield from (("tool", *found) for found in _unmatched_denials(agent, project))
    if not _may_have_remote_tools(agent, project):
        own = {tool.name for tool in _items(agent.tools) if isinstance(tool, Tool)}
        own |= {*map(delegate_tool, agent.delegates), *agent.provider_tools}
        lists: dict[Location, list[Any]] = {
            ("tools",): [None if _is_off(agent, name) else name for name in _items(agent.tools)],
            ("tool_policy", "preloaded"): agent.tool_policy.preloaded,
            ("permissions", "allow"): _tools_in(agent.permissions and agent.permissions.allow),
        }
        for where, names in lists.items():
            for index, name in enumerate(names):
                if not isinstance(name, str) or name in own or name in project.provided.names:
                    continue
                meant = agent.spellings.meant.get(name) if where == ("tools",) else None
                is_local = meant is not None and not any(each.startswith("mcp__") for each in meant)
                if not (is_local or project.resolve_tool(agent.id, name)):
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
        elif not (
            server.kind or server.transport or server.is_off or server.id in project.mcp_servers
        ):
            yield "MCP server", server.id, ("mcp_servers", index)


def _lists_remote_tools(agent: AgentDefinition, project: Project) -> bool:
    """Whether its runs ask a server for its tools."""
    wants_some = agent.all_tools or any(remote_names(agent, project))
    return wants_some and _may_have_remote_tools(agent, project)


def _may_have_remote_tools(agent: AgentDefinition, project: Project) -> bool:
    """Only a server can say which tools it has, and checking calls nobody."""
    if agent.mcp_servers is None:
        return bool(project.mcp_servers or project.default_server)
    return bool(agent.mcp_servers)


def _tools_in(patterns: Any) -> list[str | None]:
    """The tool that each pattern names, or None where that is a glob."""
    return [None if is_glob(name) else name for name in map(tool_in, _items(patterns))]


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | dict) else []
