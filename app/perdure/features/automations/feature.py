from perdure.features.automations import store
from perdure.features.automations.capability import automations, schedules_itself
from perdure.features.automations.resources import AutomationNeed
from perdure.features.automations.routes import router
from perdure.features.automations.scheduler import start
from perdure.features.automations.tools import CREATE, DELETE, LIST
from perdure.run.capability import Stage
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature, NeedList

PERSONAL = PersonalData(
    deleted=[store.automations.c.owner],
    exported=[
        Section(
            "automations",
            store.automations.c.owner,
            "id agent input cron at timezone status created_at",
        ),
        Section(
            "firings",
            store.automations.c.owner,
            "due_at outcome reason run_id thread_id",
            [store.automations.c.id.label("automation")],
            parts=store.firings,
        ),
    ],
)
FEATURE = Feature(
    "automations",
    capabilities={Stage.PROVIDE: automations},
    tools=[CREATE, LIST, DELETE],
    routers=[router],
    start=start,
    needs_you=NeedList(store.needing, "since", store.TroubledRow, AutomationNeed),
    needed_by=lambda agent: "dynamic-automations" if schedules_itself(agent) else None,
    personal=PERSONAL,
)
