from perdure.features.budgets.plans import Plans
from perdure.features.budgets.routes import router
from perdure.run.caps import Budgets
from perdure.web.feature import Feature

FEATURE = Feature("budgets", routers=[router], replaces={Budgets: Plans}, always_on=True)
