from perdure.features.evals.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("evals", routers=[router])
