from perdure.features.limits.capability import limits
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("limits", capabilities={Stage.LIMIT: limits}, always_on=True)
