from perdure.features.builtins.capability import builtins
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("builtins", capabilities={Stage.PROVIDE: builtins})
