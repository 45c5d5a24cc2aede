from perdure.features.search.capability import SEARCH, tool_search
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "search", capabilities={Stage.SELECT: tool_search}, tools=[SEARCH], always_on=True
)
