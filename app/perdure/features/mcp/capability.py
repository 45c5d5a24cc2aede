"""Tools from MCP servers."""

from perdure.cluster.runtime import Runtime
from perdure.features.mcp.declared import DeclaredServers
from perdure.features.mcp.pool import Pool
from perdure.features.mcp.target import Targets
from perdure.run.capability import Capability
from perdure.run.run import Run


class Shared:
    def __init__(self, runtime: Runtime) -> None:
        settings = runtime.settings
        self.pool = Pool(settings)
        self.targets = Targets(runtime.project.root, runtime.environ, settings.mcp_timeout_seconds)
        runtime.closing.push_async_callback(self.pool.aclose)


async def mcp_servers(run: Run) -> Capability | None:
    agent, project = run.agent, run.project
    inherits = agent.mcp_servers is None and (project.mcp_servers or project.default_server)
    if not ((agent.mcp_servers or inherits) and (agent.all_tools or agent.named_tools)):
        return None
    shared = run.runtime.service(Shared)
    servers = DeclaredServers(run, shared.pool, shared.targets)
    return servers if await servers.connect() else None
