"""Which agents there are, and who may run them."""

from typing import TYPE_CHECKING

from perdure.core.agent import AgentDefinition
from perdure.core.errors import AgentNotFound, Forbidden
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.store import runs
from perdure.store.tables import Row

if TYPE_CHECKING:
    from perdure.runs.runtime import Runtime


class Agents:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime

    async def listing(self, user: User) -> list[AgentDefinition]:
        return sorted(self._runtime.project.agents.values(), key=lambda agent: agent.id)

    async def get(self, user: User, agent_id: str, thread_id: str | None = None) -> AgentDefinition:
        """The definition that a new run by this person, on that thread, would use."""
        agents = self._runtime.project.agents
        if agent_id not in agents:
            raise AgentNotFound(agent_id, agents)
        return agents[agent_id]

    async def may_edit(self, user: User, agent_id: str) -> bool:
        """Whether this person may change what an agent does for everyone."""
        return user.admin

    async def for_run(self, run: Row) -> AgentDefinition:
        return await self.get(runs.owner_of(run), run.agent)


def check_options(agent: AgentDefinition, options: Json) -> None:
    model, project = options.get("model"), options.get("project")
    if model is not None and model != agent.model and model not in agent.allowed_models:
        allowed = ", ".join(agent.allowed_models) or "none"
        message = (
            f"model: {agent.id!r} cannot switch to {model!r}. Its allowed-models are: {allowed}."
        )
        raise Forbidden(message, code="model_not_allowed")
    if project is not None and "*" not in agent.projects and project not in agent.projects:
        message = (
            f"project: {agent.id!r} does not work on {project!r}. Choose one of its projects "
            f"({', '.join(agent.projects) or 'none'}), or have its editor add this to `projects`."
        )
        raise Forbidden(message, code="project_not_allowed")
