from perdure.features.tasks.capability import tasks
from perdure.features.tasks.routes import router
from perdure.features.tasks.tools import REPORT, SUBMIT
from perdure.features.tasks.waker import Waker
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "tasks",
    capabilities={Stage.PROVIDE: tasks},
    tools=[SUBMIT, REPORT],
    routers=[router],
    console="perdure.features.tasks",
    start=Waker.start,
)
