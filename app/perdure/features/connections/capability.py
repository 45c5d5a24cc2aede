"""`dynamic-connections`: servers that an agent adopts for the person it works for."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from yarl import URL

from perdure.core.agent import AgentDefinition, DynamicConnections, namespace
from perdure.core.errors import ToolError
from perdure.core.mcp import DEFAULT_SERVER, read_url
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.connections import store as connections
from perdure.features.mcp.access import SignInNeeded
from perdure.features.mcp.link import Link, Links
from perdure.features.mcp.target import OAuthClient, ServerDown, Target
from perdure.net.hosts import vetted_addresses
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run

MAX_CONNECTIONS = 20
NAMED_TOOLS = 20
NAME = re.compile(r"(?=.{1,32}\Z)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")


def _schema(**descriptions: str) -> Json:
    fields = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"type": "object", "properties": fields, "required": list(fields)}


ADD = Tool(
    "add_connection",
    "Connect to an MCP server over HTTP, for this person, from now on. "
    "Find its tools with tool_search.",
    _schema(name="A short name, which starts the name of each of its tools.", url="Its address."),
    effect="idempotent",
    source="feature",
    for_helpers=False,
)
REMOVE = Tool(
    "remove_connection",
    "Disconnect from an MCP server that was added with add_connection.",
    _schema(name="The connection's name."),
    effect="idempotent",
    source="feature",
    for_helpers=False,
)


class AdoptedServers(Capability):
    quotes_data = True

    def __init__(self, run: Run, links: Links, options: DynamicConnections) -> None:
        self._run, self._new_link, self._hosts = run, links.new, tuple(options.allowed_hosts)
        self._add_tool = replace(ADD, run=self._add, approval=options.approval)
        self._remove_tool = replace(REMOVE, run=self._remove)
        self._tools: dict[str, dict[str, Tool]] = {}  # By connection.
        self._links: dict[str, Link] = {}

    async def connect(self) -> None:
        run = self._run
        urls = await run.database.read(connections.urls, run.user, run.agent.id)
        self._tools = {name: {} for name in urls}
        links = []
        for name, url in urls.items():
            if self._is_declared(name):
                run.warn(f"The connection {name!r} is left out: a declared server has its name.")
            else:
                links.append(self._link(name, url))
        self._links = {link.id: link for link in links}
        listings = await asyncio.gather(*(link.tools_or_warning() for link in links))
        self._tools.update(zip((link.id for link in links), listings, strict=True))

    def tools(self) -> Iterable[Tool]:
        yield self._add_tool
        if self._tools:
            yield self._remove_tool
        for name, link in self._links.items():
            if name in self._tools and (link.is_locked or link.is_signing_in):
                yield link.sign_in_tool

    def catalogue(self) -> Sequence[Mapping[str, Tool]]:
        return [tools for tools in self._tools.values() if tools]

    def resolve(self, name: str) -> Tool | None:
        return {ADD.name: self._add_tool, REMOVE.name: self._remove_tool}.get(name)

    def sections(self) -> Iterable[str]:
        yield f"add_connection can reach these hosts: {', '.join(self._hosts)}."
        if self._tools:
            yield f"This person's connections: {', '.join(sorted(self._tools))}."
        for name in sorted(self._tools.keys() & self._links.keys()):
            yield from self._links[name].instructions()

    async def permit(self, call: Call) -> None:
        """Nobody is asked to approve what would be refused anyway."""
        if call.tool is not self._add_tool:
            return
        name = call.arguments["name"]
        if not NAME.fullmatch(name):
            raise ToolError("A name is up to 32 letters and digits, with single - or _ between.")
        if self._is_declared(name):
            raise ToolError(f"The name {name!r} is taken by a declared server. Choose another.")
        if name not in self._tools and len(self._tools) >= MAX_CONNECTIONS:
            raise ToolError(f"There are {MAX_CONNECTIONS} connections already. Remove one first.")
        try:
            url = URL(read_url(call.arguments["url"]))
        except ValueError as error:
            raise ToolError(f"The url is wrong: {error}.") from None
        await vetted_addresses(url, self._hosts, "allowed-hosts")

    async def _add(self, arguments: Json, call: Call) -> Json:
        run, name, url = self._run, arguments["name"], arguments["url"].strip()
        link = self._link(name, url)
        try:
            tools = self._tools[name] = await link.tools()
        except SignInNeeded as needed:
            await link.ask_to_sign_in(call, needed)
        except ServerDown as failure:
            raise ToolError(f"{link.describe(failure)} It was not added.") from None
        self._links[name] = link
        run.record.also(lambda db: connections.put(db, run.user, run.agent.id, name, url))
        return {"name": name, "toolCount": len(tools), "tools": list(tools)[:NAMED_TOOLS]}

    async def _remove(self, arguments: Json, call: Call) -> Json:
        run, name = self._run, arguments["name"]
        if self._tools.pop(name, None) is None:
            raise ToolError(
                f"There is no connection {name!r}. There are: {', '.join(self._tools)}."
            )
        run.record.also(lambda db: connections.remove(db, run.user, run.agent.id, name))
        return {"removed": name}

    def _is_declared(self, name: str) -> bool:
        """Tool ids that start with such a name are spoken for, even while their server is down."""
        own = (server.id for server in self._run.agent.mcp_servers or ())
        ids = (*own, *self._run.project.mcp_servers, DEFAULT_SERVER, "mcp")
        return name in (namespace(server).partition("__")[0] for server in ids)

    def _link(self, name: str, url: str) -> Link:
        async def target() -> Target:
            return Target(url, allowed_hosts=self._hosts, owner=self._run.user, oauth=OAuthClient())

        return self._new_link(self._run, name, target, is_trusted=False)


def needed_by(agent: AgentDefinition) -> str | None:
    options = agent.dynamic_connections
    return "dynamic-connections" if options and options.dynamic else None


async def adopted_servers(run: Run, links: Links) -> Capability | None:
    options = run.agent.dynamic_connections
    if not (options and options.dynamic):
        return None
    servers = AdoptedServers(run, links, options)
    await servers.connect()
    return servers
