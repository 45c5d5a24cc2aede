from perdure.features.usage.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("usage", routers=[router])
