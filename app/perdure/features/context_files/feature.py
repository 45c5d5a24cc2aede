from perdure.features.context_files import knowledge_routes, routes, store, upkeep
from perdure.features.context_files.capability import context_files
from perdure.features.context_files.store import forget_agent
from perdure.features.context_files.tools import TOOLS
from perdure.run.capability import Stage
from perdure.store.personal import PersonalData, Section
from perdure.web.feature import Feature

PERSONAL = PersonalData(
    renamed=[store.context_files.c.author],
    exported=[
        Section("contextFiles", store.context_files.c.author, "agent path content data updated_at")
    ],
)
FEATURE = Feature(
    "context_files",
    capabilities={Stage.PROVIDE: context_files},
    tools=TOOLS,
    routers=[routes.router, knowledge_routes.router],
    before_serving=upkeep.check_vectors,
    start=upkeep.start,
    needed_by=lambda agent: "knowledge" if agent.knowledge else None,
    forget_agent=forget_agent,
    personal=PERSONAL,
)
