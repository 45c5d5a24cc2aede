from perdure.features.builtins.capability import builtins
from perdure.features.builtins.tools import TOOLS
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("builtins", capabilities={Stage.PROVIDE: builtins}, tools=TOOLS)
