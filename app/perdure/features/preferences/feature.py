from perdure.features.preferences.capability import preferences
from perdure.features.preferences.store import ANY_APPLY
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "preferences",
    capabilities={Stage.INSTRUCT: preferences},
    run_columns={"has_preferences": ANY_APPLY},
)
