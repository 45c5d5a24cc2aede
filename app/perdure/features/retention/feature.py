from perdure.features.retention.pruning import start_pruning
from perdure.web.feature import Feature

# Switched off, it would keep what the `retention` setting says must go.
FEATURE = Feature("retention", start=start_pruning, always_on=True)
