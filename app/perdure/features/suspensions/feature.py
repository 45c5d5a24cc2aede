from perdure.features.suspensions.capability import access_checks, with_present_authority
from perdure.features.suspensions.routes import router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "suspensions",
    capabilities={Stage.IDENTIFY: access_checks},
    prepares={Stage.IDENTIFY: with_present_authority},
    routers=[router],
    always_on=True,  # Or the runs of people who have lost their access would go on.
)
