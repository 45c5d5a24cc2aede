"""The Python face: define an agent, find one, and run it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any, Generic, TypedDict, Unpack, overload

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import TypeVar

from perdure.core.agent import AgentDefinition
from perdure.core.errors import AgentNotFound, ConfigError
from perdure.core.identity import DEFAULT_TENANT, User
from perdure.core.result import Result
from perdure.core.values import Json
from perdure.project.catalog import Project
from perdure.project.discovery import discovering
from perdure.project.problems import did_you_mean

if TYPE_CHECKING:
    from ag_ui.core import Event
    from starlette.requests import Request
    from starlette.responses import Response

    from perdure.cluster.runs import Submitted
    from perdure.web.gateway import Gateway

T = TypeVar("T", default=Any)
S = TypeVar("S")
Input = str | Sequence[Mapping[str, Any]]  # Text, or AG-UI's content parts.


class RunOptions(TypedDict, total=False):
    thread_id: str | None
    model: str | None
    project: str | None
    time_zone: str | None
    metadata: Json | None
    user: User | None
    resume: Sequence[Json]  # AG-UI's answers to the interrupts of an earlier result.


def _explain(fault: ErrorDetails) -> str:
    where, message = fault["loc"], fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if fault["type"] == "extra_forbidden" and len(where) == 1:
        key = "system" if where[0] in ("instructions", "prompt", "system_prompt") else str(where[0])
        message = f"There is no such key{did_you_mean(key, AgentDefinition.model_fields)}"
    return f"{'.'.join(map(str, where))}: {message}"


class Agent(Generic[T]):
    """Takes the keys of an agent file, in snake_case."""

    definition: AgentDefinition

    def __init__(self, *, output_schema: type[T] | Json | None = None, **keys: Any) -> None:
        try:
            self.definition = AgentDefinition(output_schema=output_schema, **keys)
        except ValidationError as error:
            raise ConfigError(f"Agent: {' '.join(map(_explain, error.errors()))}") from None

    @property
    def id(self) -> str:
        return self.definition.id

    def __repr__(self) -> str:
        return f"Agent(id={self.id!r})"

    @overload
    async def generate(
        self,
        input: Input | None = None,
        *,
        output_schema: None = None,
        **options: Unpack[RunOptions],
    ) -> Result[T]: ...
    @overload
    async def generate(
        self, input: Input | None = None, *, output_schema: type[S], **options: Unpack[RunOptions]
    ) -> Result[S]: ...
    @overload
    async def generate(
        self, input: Input | None = None, *, output_schema: Any, **options: Unpack[RunOptions]
    ) -> Result[Any]: ...
    async def generate(
        self,
        input: Input | None = None,
        *,
        output_schema: Any = None,
        **options: Unpack[RunOptions],
    ) -> Result[Any]:
        """Run to the end. Raises RunFailed if the run fails."""
        async with self._run(input, output_schema, options) as (gateway, run):
            answer = await gateway.local_result(run)
        return Result.of(answer, output_schema or self.definition.output_schema)

    async def stream(
        self,
        input: Input | None = None,
        *,
        output_schema: Any = None,
        **options: Unpack[RunOptions],
    ) -> AsyncIterator["Event"]:
        """AG-UI events, each committed first. The last is RUN_FINISHED or RUN_ERROR."""
        from perdure.web import inputs

        async with (
            self._run(input, output_schema, options) as (gateway, run),
            aclosing(gateway.local_events(run)) as batches,
        ):
            async for batch in batches:
                for entry in batch:
                    yield inputs.event_reader().validate_json(entry.body)

    async def respond(self, request: "Request", *, user: User | None = None) -> "Response":
        """Answer an AG-UI request. Without `user`, the caller is checked as `auth` says."""
        from perdure import process
        from perdure.faces.agui.exchange import Exchange
        from perdure.web import route

        server = process.server()
        return await route.guarded(
            request,
            server,
            lambda caller, parts: parts.get(Exchange).answer(
                caller, self._as_known_to(server.loaded.project), None
            ),
            user,
        )

    def _as_known_to(self, project: Project) -> str | AgentDefinition:
        """Its id if it is the project's, so that any replica can continue its runs."""
        mine = self.definition
        if project.agents.get(mine.id) is mine:
            return mine.id
        return mine if mine.id else mine.model_copy(update={"id": "agent"})

    @asynccontextmanager
    async def _run(
        self, content: Input | None, schema: Any, options: RunOptions, **marks: bool
    ) -> AsyncIterator[tuple["Gateway", "Submitted"]]:
        from perdure import process
        from perdure.cluster.runs import Runs
        from perdure.web import inputs
        from perdure.web.gateway import Gateway

        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        parts = await process.current_parts()
        gateway, agent = parts.get(Gateway), self._as_known_to(parts.get(Project))
        submission = inputs.from_python(agent, content, schema, **options)
        submission.options |= marks
        run = await gateway.submit(submission)
        try:
            yield gateway, run
        except BaseException as error:
            left = not isinstance(error, Exception)  # The caller was cancelled, or stopped reading.
            if left and (not parts.get(Runs).durable or run.agent.on_disconnect == "cancel"):
                await gateway.cancel(run.key, run.user)
            raise


class _ProjectAgent(Agent[Any]):
    """Looked up at each use, so that a project's files can name an agent while they load."""

    def __init__(self, agent_id: str) -> None:
        self._id = agent_id

    @property
    def id(self) -> str:
        return self._id

    def __getattr__(self, name: str) -> AgentDefinition:
        if name != "definition" or discovering.get():
            raise AttributeError(name)
        return _definition_of(self._id)


def _definition_of(agent_id: str) -> AgentDefinition:
    from perdure import process

    agents = process.current_project().project.agents
    if agent_id not in agents:
        raise AgentNotFound(agent_id, agents)
    return agents[agent_id]


def get_agent(id: str) -> Agent[Any]:
    """One of the project's agents. Raises AgentNotFound, which lists the known ids."""
    if not discovering.get():
        _definition_of(id)
    return _ProjectAgent(id)


async def generate(
    input: Input,
    *,
    system: str = "",
    output_schema: type[T] | Json | None = None,
    model: str | None = None,
    temperature: float | None = None,
) -> Result[T]:
    """One answer, with no tools, skills or memory. Nothing of it is kept."""
    from perdure import process
    from perdure.core.settings import Settings
    from perdure.web.conversations import ThreadDeleter

    parts = await process.current_parts()
    retries = 1 if output_schema is None else parts.get(Settings).output_retries
    agent: Agent[T] = Agent(
        id="generate",
        system=system,
        output_schema=output_schema,
        model=model,
        temperature=temperature,
        skills=False,
        mcp_servers=[],
        memory=False,
        max_steps=1 + retries,
        on_step_limit="fail",
        on_disconnect="cancel",
    )
    deleter = parts.get(ThreadDeleter)
    async with agent._run(input, None, {}, no_context_providers=True) as (gateway, run):
        try:
            return Result.of(await gateway.local_result(run), output_schema)
        finally:
            await deleter.delete(run.user, run.thread_id)


async def signal(key: str, payload: object = None, *, tenant: str = DEFAULT_TENANT) -> bool:
    """End the waits for `key` in a tenant. False if an earlier signal has that key, and stands."""
    from perdure import process
    from perdure.run.context import as_json

    return await process.send_signal(tenant, key, as_json(payload))
