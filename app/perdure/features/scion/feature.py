from perdure.features.scion.capability import STATUS, scion
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("scion", capabilities={Stage.OBSERVE: scion}, tools=[STATUS])
