from perdure.features.preferences import store
from perdure.features.preferences.capability import preferences
from perdure.features.preferences.routes import router
from perdure.features.preferences.store import ANY_APPLY, forget_agent
from perdure.run.capability import Stage
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    deleted=[store.preferences.c.owner],
    exported=[Section("preferences", store.preferences.c.owner, "agent body")],
)
FEATURE = Feature(
    "preferences",
    capabilities={Stage.INSTRUCT: preferences},
    run_columns={"has_preferences": ANY_APPLY},
    routers=[router],
    forget_agent=forget_agent,
    always_on=True,  # Or the tools that people have switched off would come back.
    personal=PERSONAL,
)
