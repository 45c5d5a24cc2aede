"""The tools of the servers that an agent, its project or the settings declare."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, partial

from perdure.core.denials import names_of, tool_in, unmatched
from perdure.core.mcp import McpServer, ServerPolicy
from perdure.core.tool_aliases import TOOL_SETS
from perdure.core.tools import Tool
from perdure.features.mcp.link import Link, Links
from perdure.features.mcp.target import RunIdentity, Targets
from perdure.project.problems import did_you_mean
from perdure.project.references import local_names, remote_names, server_of
from perdure.run.capability import Capability
from perdure.run.run import Run


class DeclaredServers(Capability):
    quotes_data = True

    def __init__(self, run: Run, links: Links, targets: Targets) -> None:
        self._run, self._links, self._targets = run, links, targets
        self._tools: dict[str, Tool] = {}
        self._by_alias: dict[str, list[Tool]] = {}
        self._looked_up: dict[str, Tool] = {}  # On the default server, by the name as written.
        self._asked: list[Link] = []
        self._wanted: list[str] = []
        self._by_bare_name: list[Tool] = []
        self._displaced: set[str] = set()  # Tools that such a name would otherwise have meant.

    def catalogue(self) -> Sequence[Mapping[str, Tool]]:
        return [self._tools] if self._run.agent.all_tools else []

    def sections(self) -> Iterable[str]:
        return self._instructions

    def resolve(self, name: str) -> Tool | None:
        if tool := self._tools.get(name) or self._looked_up.get(name):
            return tool
        if name in self._run.project.provided.names:
            return None
        if tools := self._by_alias.get(name):
            return tools[0] if len(tools) == 1 else None
        # A call to a tool of a server that is locked asks for the sign-in, and is then made again.
        locked = next((link for link in self._asked if self._stands_for(link, name)), None)
        return locked.sign_in_tool if locked else None

    def matching(self, glob: str) -> Iterable[Tool]:
        """Only a glob that names its server grants anything."""
        for link in self._asked:
            if link.claims(glob):
                own = glob.removeprefix("mcp__") if glob.startswith(f"mcp__{link.prefix}") else glob
                yield from (t for name, t in self._tools.items() if fnmatchcase(name, own))
                yield from [link.sign_in_tool] if link.is_locked else ()

    def admits(self, tool: Tool) -> bool:
        return tool.name not in self._displaced

    def _settle_spellings(self) -> None:
        """`search` is a server's tool if one has that name, and otherwise another program's word.

        While a server is silent, one such name alone may well be its tool's, and grants nothing.
        """
        agent = self._run.agent
        doubtful, meant = agent.spellings.unless_remote, agent.spellings.meant
        self._by_bare_name = [tool for name in sorted(doubtful) if (tool := self.resolve(name))]
        lost = {name for name in doubtful if name in self._by_alias or name in self._looked_up}
        if len(meant) == 1 and any(link.listed is None for link in self._asked):
            lost |= {name for name in doubtful if name.lower() in TOOL_SETS}
        kept = {
            n for name in agent.written_tools if name not in lost for n in meant.get(name, [name])
        }
        self._displaced = {each for name in lost for each in meant[name]} - kept

    def _stands_for(self, link: Link, name: str) -> bool:
        if not link.is_locked:
            return False
        is_bare = not any(other.claims(name) for other in self._asked)
        return link.claims(name) or (is_bare and name in self._wanted)

    def _is_needed(self, link: Link) -> bool:
        missing = (name for name in self._wanted if name not in self._by_alias)
        return self._run.agent.all_tools or any(self._stands_for(link, name) for name in missing)

    def tools(self) -> Iterable[Tool]:
        yield from self._by_bare_name
        for link in self._asked:
            if link.is_signing_in or (link.is_locked and self._is_needed(link)):
                yield link.sign_in_tool

    @cached_property
    def _instructions(self) -> list[str]:
        """Of the servers that have a tool for this agent."""
        run, toolbox = self._run, self._run.toolbox
        tools = [
            *toolbox.named,
            *self._by_bare_name,
            *(self._tools.values() if run.agent.all_tools else ()),
        ]
        used = {tool.category for tool in tools if tool.source == "mcp" and toolbox.allows(tool)}
        return [text for link in self._asked if link.id in used for text in link.instructions()]

    async def connect(self) -> bool:
        """Ask only the servers that may have a tool for this agent. Whether any had one."""
        agent, project = self._run.agent, self._run.project
        wanted = [*remote_names(agent, project), *sorted(agent.spellings.unless_remote)]
        self._wanted = wanted
        links = [self._link(*server) for server in self._servers()]
        if not agent.all_tools:
            links = _that_may_have(wanted, links)
        self._asked += links
        listings = await asyncio.gather(*(link.tools_or_warning() for link in links))
        for tools in listings:
            self._add(tools)
        for name in wanted:
            if len(rivals := self._by_alias.get(name, ())) > 1 and name not in self._tools:
                ids = " or ".join(sorted(tool.name for tool in rivals))
                self._run.warn(f"Several MCP servers have a tool {name!r}. Write {ids}.")
        if agent.mcp_servers is None and project.default_server:
            unclaimed = (name for name in wanted if not any(link.claims(name) for link in links))
            missing = [name for name in unclaimed if name not in self._by_alias]
            await self._look_up(missing, project.default_server)
        if agent.all_tools or wanted:
            self._warn_of_unmatched_denials()
        self._settle_spellings()
        signs_in = any(link.is_locked or link.is_signing_in for link in self._asked)
        return bool(self._tools or self._looked_up or self._displaced or signs_in)

    def _warn_of_unmatched_denials(self) -> None:
        """`perdure check` asks no server, so only a run can tell."""
        run = self._run
        agent, project = run.agent, run.project
        written = [
            *sorted(map(tool_in, agent.blocked_tools)),
            *run.settings.disabled_tools,
            *project.restrictions.denied_tools,
            *map(tool_in, [*agent.denied_calls, *project.restrictions.denied_calls]),
        ]
        if not (written or agent.approvers):
            return
        answered = {link.id for link in self._asked if link.listed is not None}
        servers = [*project.mcp_servers, *(server.id for server in agent.mcp_servers or ())]
        listed = (name for link in self._asked for name in link.names())
        everyones = (name for tool in project.tools.values() for name in names_of(tool))
        known = {*local_names(agent, project), *everyones, *listed}
        for name in unmatched([*written, *agent.approvers], known):
            server = server_of(name, servers)
            if server in answered if server else len(answered) == len(self._asked):
                purpose = "to deny" if name in written else "for its approvers"
                run.warn(f"There is no tool {name!r} {purpose}{did_you_mean(name, known)}")

    def _servers(self) -> Iterator[tuple[McpServer, list[ServerPolicy]]]:
        """Each with the agent's own policies for it, which can only narrow the project's."""
        agent, project = self._run.agent, self._run.project
        entries = project.mcp_servers.values() if agent.mcp_servers is None else agent.mcp_servers
        for entry in entries:
            server: McpServer | None = entry
            if entry.kind:
                server = project.default_server
            elif not entry.transport:
                server = project.mcp_servers.get(entry.id)
            if entry.is_off or (server and server.is_off):
                continue
            if server is None:
                self._run.warn(f"The MCP server {entry.id!r} is not configured.")
            else:
                yield server.model_copy(update={"id": entry.id}), entry.policies

    def _link(self, server: McpServer, policies: Sequence[ServerPolicy] = ()) -> Link:
        run = self._run
        caller = RunIdentity(run.id, run.thread_id, run.agent.id, run.user, run.secrets.fetch)
        find_target = partial(self._targets.resolve, server, caller)
        every_policy = (*server.policies, *policies)
        return self._links.new(
            run, server.id, find_target, every_policy, is_trusted=server.is_trusted
        )

    def _add(self, tools: Mapping[str, Tool]) -> None:
        local = self._run.project.visible_tools(self._run.agent.id)
        for name, tool in tools.items():
            if name in self._tools or name in local:
                self._run.warn(f"The MCP tool {name!r} is left out: another tool has that id.")
                continue
            self._tools[name] = tool
            for alias in tool.aliases:
                self._by_alias.setdefault(alias, []).append(tool)

    async def _look_up(self, names: Sequence[str], server: McpServer) -> None:
        if names:
            self._asked.append(link := self._link(server))
            for tool in (await link.tools_or_warning()).values():
                for name in {tool.name, *tool.aliases}.intersection(names):
                    self._looked_up[name] = self._looked_up[tool.name] = tool


def _that_may_have(names: Sequence[str], links: list[Link]) -> list[Link]:
    if any(not any(link.claims(name) for link in links) for name in names):
        return links  # A bare name could be anyone's.
    return [link for link in links if any(map(link.claims, names))]
