from perdure.features.vault.routes import router
from perdure.features.vault.secrets import keep_rotating, vault
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("vault", prepares={Stage.PROVIDE: vault}, routers=[router], start=keep_rotating)
