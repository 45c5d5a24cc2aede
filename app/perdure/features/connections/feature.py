from perdure.features.connections.capability import adopted_servers
from perdure.features.connections.routes import router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("connections", capabilities={Stage.PROVIDE: adopted_servers}, routers=[router])
