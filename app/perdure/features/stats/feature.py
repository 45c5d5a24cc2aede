from perdure.features.stats.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("stats", routers=[router])
