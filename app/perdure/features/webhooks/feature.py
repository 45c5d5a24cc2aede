from perdure.features.webhooks import store
from perdure.features.webhooks.routes import router
from perdure.features.webhooks.sender import start_sending, subscribe
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    deleted=[store.c.owner],
    exported=[Section("webhookDeliveries", store.c.owner, "id type body created_at")],
    forget=store.forget,
)
FEATURE = Feature(
    "webhooks",
    routers=[router],
    before_serving=subscribe,
    start=start_sending,
    always_on=True,
    personal=PERSONAL,
)
