"""The tools that start a run of another agent, or of a helper."""

from dataclasses import replace

from perdure.core.agent import AgentDefinition, delegate_tool
from perdure.core.tools import Tool
from perdure.toolkit.parameters import TEXT, fields

INPUT = TEXT | {
    "minLength": 1,
    "description": "The whole task. It sees nothing else of this conversation.",
}
TOOL_NAMES = {
    "type": "array",
    "items": TEXT,
    "description": "Which of your tools it gets. Leave this out to give it all of them.",
}

_STARTS_A_RUN = Tool("", "", {}, effect="idempotent", timeout=float("inf"), delegates=True)
SPAWN = replace(
    _STARTS_A_RUN,
    name="spawn_agent",
    description="Give one task to a quick helper that starts with no context.",
    parameters=fields({"tools": TOOL_NAMES}, input=INPUT),
    source="builtin",
    category="agents",
    for_helpers=False,
)


def for_delegate(agent: AgentDefinition) -> Tool:
    about = f"Give a task to the agent {agent.name or agent.id}. {agent.description}"
    return replace(
        _STARTS_A_RUN,
        name=delegate_tool(agent.id),
        description=about.strip(),
        parameters=fields(input=INPUT),
        source="feature",
    )
