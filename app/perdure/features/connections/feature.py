from perdure.features.connections.capability import ADD, REMOVE, adopted_servers
from perdure.features.connections.routes import router
from perdure.features.connections.store import remove_all
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "connections",
    capabilities={Stage.PROVIDE: adopted_servers},
    tools=[ADD, REMOVE],
    routers=[router],
    forget_agent=remove_all,
)
