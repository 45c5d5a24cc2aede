from perdure.features.mcp.capability import mcp_servers
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "mcp",
    capabilities={Stage.PROVIDE: mcp_servers},
    needed_by=lambda agent: "mcp-servers" if agent.mcp_servers else None,
)
