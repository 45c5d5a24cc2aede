from perdure.features.history.capability import CLOSE, READ, history
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("history", capabilities={Stage.FIT: history}, tools=[READ, CLOSE], always_on=True)
