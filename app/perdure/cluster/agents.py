"""Which agents there are, and who may run them."""

from typing import Literal

from perdure.core.agent import AgentDefinition
from perdure.core.errors import AgentNotFound, Forbidden
from perdure.core.identity import User
from perdure.core.slots import HasOptions
from perdure.project.catalog import Project
from perdure.run.options import MODEL, PROJECT
from perdure.store.rows import RunRow

Level = Literal["use", "edit", "own"]


class Agents:
    """The project's files. A feature that keeps more agents replaces this with a subclass."""

    def __init__(self, project: Project) -> None:
        self._project = project

    async def listing(self, user: User) -> list[AgentDefinition]:
        return [agent for agent, _ in await self.with_levels(user)]

    async def with_levels(self, user: User) -> list[tuple[AgentDefinition, Level]]:
        return [(agent, "use") for _, agent in sorted(self._project.agents.items())]

    async def get(self, user: User, agent_id: str, thread_id: str | None = None) -> AgentDefinition:
        """The definition that a new run by this person, on that thread, would use."""
        return self._file(agent_id)

    async def for_run(self, run: RunRow) -> AgentDefinition:
        agent = await self._of_run(run)
        check_options(agent, run)  # A run that resumes another inherits its options.
        return agent

    async def level(self, user: User, agent_id: str) -> Level:
        """Raises AgentNotFound for a person who may not use the agent."""
        self._file(agent_id)
        return "use"

    async def may_edit(self, user: User, agent_id: str) -> bool:
        """Whether this person may change what an agent does for everyone."""
        return user.admin

    async def before_other_editors(self, user: User, agent_id: str) -> AgentDefinition | None:
        """The agent as it was until anyone but its creator and this person first changed it."""
        return self._file(agent_id)

    async def _of_run(self, run: RunRow) -> AgentDefinition:
        return self._file(run.agent)

    def _file(self, agent_id: str) -> AgentDefinition:
        if agent_id not in self._project.agents:
            raise AgentNotFound(agent_id, self._project.agents)
        return self._project.agents[agent_id]


def check_options(agent: AgentDefinition, run: HasOptions) -> None:
    model, project = MODEL.get(run), PROJECT.get(run)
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
