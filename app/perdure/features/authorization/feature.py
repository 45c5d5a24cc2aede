from perdure.features.authorization.capability import authorization
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("authorization", capabilities={Stage.GATE: authorization}, always_on=True)
