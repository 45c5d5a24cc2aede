from perdure.features.history.capability import history
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("history", capabilities={Stage.FIT: history}, always_on=True)
