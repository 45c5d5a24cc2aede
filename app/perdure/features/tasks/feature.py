from perdure.features.tasks import store
from perdure.features.tasks.capability import tasks
from perdure.features.tasks.personal import PERSONAL
from perdure.features.tasks.resources import TaskNeed
from perdure.features.tasks.routes import router
from perdure.features.tasks.starter import start
from perdure.features.tasks.tools import REPORT, SUBMIT
from perdure.run.capability import Stage
from perdure.web.feature import Feature, NeedList

FEATURE = Feature(
    "tasks",
    capabilities={Stage.PROVIDE: tasks},
    tools=[SUBMIT, REPORT],
    routers=[router],
    start=start,
    needs_you=NeedList(store.needing, "updated_at", store.TaskRow, TaskNeed),
    personal=PERSONAL,
)
