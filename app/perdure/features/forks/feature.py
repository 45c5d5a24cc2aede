from perdure.features.forks.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("forks", routers=[router])
