from perdure.features.feedback.routes import router
from perdure.features.feedback.store import feedback
from perdure.store.personal import PersonalData, Section
from perdure.store.tables import threads
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    deleted=[feedback.c.owner],
    exported=[
        Section(
            "feedback",
            feedback.c.owner,
            "message_id run_id agent version score comment updated_at",
            [threads.c.id.label("thread_id")],
        )
    ],
)
FEATURE = Feature(
    "feedback",
    routers=[router],
    personal=PERSONAL,
)
