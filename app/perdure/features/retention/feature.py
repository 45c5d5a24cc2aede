from perdure.features.retention.pruning import keep_pruning
from perdure.web.feature import Feature

FEATURE = Feature("retention", start=keep_pruning)
