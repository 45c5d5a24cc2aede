from perdure.features.automations.capability import automations
from perdure.features.automations.routes import router
from perdure.features.automations.scheduler import Scheduler
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "automations",
    capabilities={Stage.PROVIDE: automations},
    routers=[router],
    start=Scheduler.start,
)
