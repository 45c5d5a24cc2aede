from perdure.features.permissions.capability import permissions
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("permissions", capabilities={Stage.GATE: permissions}, always_on=True)
