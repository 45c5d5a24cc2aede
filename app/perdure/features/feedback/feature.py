from perdure.features.feedback.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("feedback", routers=[router])
