from perdure.features.suspensions.capability import suspension, with_present_authority
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "suspensions",
    capabilities={Stage.IDENTIFY: suspension},
    prepares={Stage.IDENTIFY: with_present_authority},
    always_on=True,
)
