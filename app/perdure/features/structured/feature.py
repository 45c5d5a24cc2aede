from perdure.features.structured.capability import structured_output
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("structured", capabilities={Stage.ANSWER: structured_output}, always_on=True)
