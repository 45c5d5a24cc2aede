from perdure.cluster.agents import Agents
from perdure.features.stored_agents import access
from perdure.features.stored_agents.agents import StoredAgents
from perdure.features.stored_agents.capability import narrow, stored_agent
from perdure.features.stored_agents.ids import make_way_for_files
from perdure.features.stored_agents.profiles import StoredProfiles
from perdure.features.stored_agents.routes import router
from perdure.features.stored_agents.tools import TOOLS, agent_tools
from perdure.run.capability import Stage
from perdure.web.feature import Feature
from perdure.web.profiles import Profiles

FEATURE = Feature(
    "stored_agents",
    capabilities={Stage.CONFINE: stored_agent, Stage.PROVIDE: agent_tools},
    tools=TOOLS,
    prepares={Stage.CONFINE: narrow},
    routers=[router, access.router],
    before_serving=make_way_for_files,
    replaces={Agents: StoredAgents, Profiles: StoredProfiles},
)
