from perdure.features.vault import store
from perdure.features.vault.capability import needed_by, with_secrets
from perdure.features.vault.routes import router
from perdure.features.vault.sealing import keep_rotating
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "vault",
    prepares={Stage.PROVIDE: with_secrets},
    routers=[router],
    start=keep_rotating,
    forget_agent=store.forget_agent,
    needed_by=needed_by,
)
