from perdure.features.connections.capability import ADD, REMOVE, adopted_servers, needed_by
from perdure.features.connections.routes import router
from perdure.features.connections.store import connections, forget_agent
from perdure.run.capability import Stage
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    deleted=[connections.c.owner],
    exported=[Section("connections", connections.c.owner, "agent name url")],
)
FEATURE = Feature(
    "connections",
    capabilities={Stage.PROVIDE: adopted_servers},
    tools=[ADD, REMOVE],
    routers=[router],
    forget_agent=forget_agent,
    needed_by=needed_by,
    personal=PERSONAL,
)
