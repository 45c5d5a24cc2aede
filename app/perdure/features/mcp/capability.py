"""Tools from MCP servers."""

from perdure.features.mcp.declared import DeclaredServers
from perdure.features.mcp.link import Links
from perdure.features.mcp.target import Targets
from perdure.run.capability import Capability
from perdure.run.run import Run


async def mcp_servers(run: Run, links: Links, targets: Targets) -> Capability | None:
    agent, project = run.agent, run.project
    inherits = agent.mcp_servers is None and (project.mcp_servers or project.default_server)
    if not ((agent.mcp_servers or inherits) and (agent.all_tools or agent.written_tools)):
        return None
    servers = DeclaredServers(run, links, targets)
    return servers if await servers.connect() else None
