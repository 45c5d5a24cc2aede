from perdure.features.personal_data.engine import HELD
from perdure.features.personal_data.eraser import finish_erasures
from perdure.features.personal_data.routes import router
from perdure.web.feature import Feature

FEATURE = Feature("personal_data", routers=[router], start=finish_erasures, personal=HELD)
