from perdure.features.budgets.plans import Plans
from perdure.features.budgets.routes import router
from perdure.features.budgets.store import budget_alerts
from perdure.run.caps import Budgets
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    deleted=[budget_alerts.c.owner],
    exported=[Section("budgetAlerts", budget_alerts.c.owner, "limit_usd percent starts_at")],
)
FEATURE = Feature(
    "budgets",
    routers=[router],
    replaces={Budgets: Plans},
    always_on=True,
    personal=PERSONAL,
)
