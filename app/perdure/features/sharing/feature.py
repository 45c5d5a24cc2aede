from perdure.features.sharing.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("sharing", routers=[router])
