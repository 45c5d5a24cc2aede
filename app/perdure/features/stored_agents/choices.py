"""What a person can give to an agent that they store."""

from perdure.core.agent import AgentDefinition
from perdure.core.denials import Denials
from perdure.core.settings import Settings
from perdure.features.stored_agents import untrusted
from perdure.features.stored_agents.opened import Opened
from perdure.web.routing import Resource


class Choice(Resource):
    name: str
    description: str


class AgentChoices(Resource):
    tools: list[Choice]
    skills: list[Choice]
    has_mcp_servers: bool  # Their tools can be named too, and are known only in a run.


def choices_in(opened: Opened, settings: Settings) -> AgentChoices:
    project = opened.project
    off = {tool.name for feature in project.provided.disabled for tool in feature.tools}
    builtins = (t for t in project.provided.tools if t.source == "builtin" and t.name not in off)
    denied = Denials([*project.restrictions.denied_tools, *settings.disabled_tools])

    def is_allowed(name: str) -> bool:
        agent = AgentDefinition(id="new", tools=[name])
        return not any(untrusted.refusals(agent, project, settings))

    return AgentChoices(
        tools=[
            *(
                Choice(name=name, description=tool.description)
                for name, tool in sorted(project.tools.items())
                if tool not in denied
            ),
            *(
                Choice(name=tool.name, description=tool.description)
                for tool in builtins
                if tool not in denied and tool.name not in project.tools and is_allowed(tool.name)
            ),
        ],
        skills=[
            Choice(name=name, description=skill.description)
            for name, skill in sorted(project.skills.items())
            if skill.for_models
        ],
        has_mcp_servers=bool(project.mcp_servers or project.default_server),
    )
