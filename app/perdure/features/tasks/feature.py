from perdure.features.tasks.capability import tasks
from perdure.features.tasks.routes import router
from perdure.features.tasks.waker import Waker
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("tasks", capabilities={Stage.PROVIDE: tasks}, routers=[router], start=Waker.start)
