from perdure.features.mcp.capability import mcp_servers
from perdure.features.mcp.routes import browser_router, router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "mcp",
    capabilities={Stage.PROVIDE: mcp_servers},
    routers=[router, browser_router],
    needed_by=lambda agent: "mcp-servers" if agent.mcp_servers else None,
)
