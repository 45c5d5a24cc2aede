from perdure.cluster.agents import Agents
from perdure.features.stored_agents import access, file_versions
from perdure.features.stored_agents.agents import StoredAgents
from perdure.features.stored_agents.capability import narrow, stored_agent
from perdure.features.stored_agents.ids import make_way_for_files
from perdure.features.stored_agents.personal import PERSONAL
from perdure.features.stored_agents.profiles import StoredProfiles
from perdure.features.stored_agents.routes import router
from perdure.features.stored_agents.tools import TOOLS, agent_tools
from perdure.project.catalog import Project
from perdure.run.capability import Stage
from perdure.store.database import Database
from perdure.web.feature import Feature
from perdure.web.profiles import Profiles


async def take_in_files(project: Project, database: Database) -> None:
    await make_way_for_files(project, database)
    await database.write(file_versions.record, project)


FEATURE = Feature(
    "stored_agents",
    capabilities={Stage.CONFINE: stored_agent, Stage.PROVIDE: agent_tools},
    tools=TOOLS,
    prepares={Stage.CONFINE: narrow},
    routers=[router, access.router],
    before_serving=take_in_files,
    replaces={Agents: StoredAgents, Profiles: StoredProfiles},
    personal=PERSONAL,
)
