from perdure.features.automations.capability import automations, schedules_itself
from perdure.features.automations.routes import router
from perdure.features.automations.scheduler import start
from perdure.features.automations.tools import CREATE, DELETE, LIST
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "automations",
    capabilities={Stage.PROVIDE: automations},
    tools=[CREATE, LIST, DELETE],
    routers=[router],
    start=start,
    needed_by=lambda agent: "dynamic-automations" if schedules_itself(agent) else None,
)
