from perdure.features.vault import store
from perdure.features.vault.routes import router
from perdure.features.vault.secrets import keep_rotating, vault
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "vault",
    prepares={Stage.PROVIDE: vault},
    routers=[router],
    console="perdure.features.vault",
    start=keep_rotating,
    forget_agent=store.forget_agent,
)
