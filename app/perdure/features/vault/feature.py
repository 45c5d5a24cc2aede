from perdure.features.vault import store
from perdure.features.vault.capability import needed_by, with_secrets
from perdure.features.vault.routes import router
from perdure.features.vault.sealed_values import sealed_values
from perdure.features.vault.sealing import keep_rotating
from perdure.run.capability import Stage
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    deleted=[store.secrets.c.owner, sealed_values.c.owner],
    exported=[
        Section("secrets", store.secrets.c.owner, "name updated_at"),
        Section(
            "secretAssignments",
            store.secrets.c.owner,
            "agent lent urls",
            [store.secrets.c.name],
            parts=store.secret_agents,
        ),
        Section("sealedValues", sealed_values.c.owner, "name agent expires_at"),
    ],
)
FEATURE = Feature(
    "vault",
    prepares={Stage.PROVIDE: with_secrets},
    routers=[router],
    start=keep_rotating,
    forget_agent=store.forget_agent,
    needed_by=needed_by,
    personal=PERSONAL,
)
