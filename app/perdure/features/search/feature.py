from perdure.features.search.capability import tool_search
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("search", capabilities={Stage.SELECT: tool_search}, always_on=True)
