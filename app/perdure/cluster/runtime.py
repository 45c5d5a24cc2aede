"""The service behind every face: submit a run, follow it, cancel it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import Context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from perdure.cluster import admission
from perdure.cluster.agents import Agents, check_options
from perdure.cluster.dispatch import Dispatcher
from perdure.cluster.following import POLL_SECONDS, Following, Wakeups
from perdure.cluster.membership import Cluster
from perdure.cluster.overload import LoadShedder
from perdure.core.agent import AgentDefinition
from perdure.core.errors import ConfigError, Unavailable
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.models.registry import Models
from perdure.project.catalog import Project
from perdure.run import authority
from perdure.run.cancelling import request_cancel
from perdure.run.capability import CapabilityFactory, Outcome
from perdure.run.journal import Journal
from perdure.run.submission import Submission, trace_parent
from perdure.run.unstarted import end_unstarted
from perdure.store.database import Database
from perdure.store.tables import Row

logger = logging.getLogger("perdure")


class Service(Protocol):
    def __init__(self, runtime: "Runtime") -> None: ...


S = TypeVar("S", bound=Service)


@dataclass(frozen=True, slots=True)
class Host:
    """What the program that hosts Perdure has registered, by id."""

    context_providers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    authorization_policies: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    authenticate: Callable[..., Any] | None = None
    # Where the only caller is a person at a terminal, the folder in which their tools work.
    terminal_folder: Path | None = None

    def check(self, agent: AgentDefinition) -> None:
        """Raises ConfigError if the agent names a context provider that is not here."""
        for name in agent.context_providers:
            if name not in self.context_providers:
                raise ConfigError(
                    f"The agent {agent.id!r} names the context provider {name!r}, which was not "
                    f"given to create_app. Known: {', '.join(self.context_providers) or 'none'}.",
                    code="unknown_context_provider",
                )


@dataclass(frozen=True, slots=True)
class Submitted:
    key: int
    id: str
    thread_key: int
    thread_id: str
    is_new: bool
    agent: AgentDefinition
    user: User


class Runtime:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        environ: Mapping[str, str],
        database: Database,
        capabilities: Sequence[CapabilityFactory],
        observers: Sequence[CapabilityFactory],
        host: Host,
    ) -> None:
        self.project, self.settings, self.environ = project, settings, environ
        self.database, self.capabilities, self.host = database, capabilities, host
        self.observers = observers
        self.durable = False  # Whether this is a server, whose runs outlive it.
        self.models = Models(settings, environ, project.root)
        self.agents = Agents(self)
        self.wakeups = Wakeups()
        self.announce_to_others: Callable[[Collection[int]], None] = lambda keys: None
        self.journal = Journal(database, settings.lease_seconds / 2, self.announce)
        self.following = Following(database, self.journal, self.wakeups)
        self.dispatcher = Dispatcher(self)
        self.closing = AsyncExitStack()  # Services push their clean-up here.
        self._load_shedder = LoadShedder(self)
        self._services: dict[type, Any] = {}
        self._chores: list[asyncio.Task[None]] = []

    @asynccontextmanager
    async def running(self, durable: bool) -> AsyncIterator[Self]:
        self.durable = durable
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.models.aclose)
            await stack.enter_async_context(self.closing)
            if durable:
                await stack.enter_async_context(Cluster(self).joined())
            stack.push_async_callback(self._stop_chores)
            stack.push_async_callback(self.drain)
            self.every(0, self.dispatcher.sweep)
            self.every(POLL_SECONDS, self.following.poll)
            yield self

    async def drain(self) -> None:
        """Take no more runs, let steps finish for the grace period, and cut the streams."""
        await self.dispatcher.drain(self.settings.shutdown_grace_seconds if self.durable else 0)
        self.following.stop()

    def service(self, kind: type[S]) -> S:
        """The runtime's one instance of what a feature shares between runs, made on first use."""
        if kind not in self._services:
            self._services[kind] = kind(self)
        service: S = self._services[kind]
        return service

    def every(self, seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
        """Repeat `chore`, with this pause after each time, for as long as the runtime runs."""

        async def repeat() -> None:
            while True:
                try:
                    await chore()
                except Exception as error:
                    logger.warning("%s failed: %s", chore.__qualname__, error)
                    await asyncio.sleep(0.5)
                await asyncio.sleep(seconds)

        self._chores.append(asyncio.create_task(repeat(), context=Context()))

    async def _stop_chores(self) -> None:
        for task in self._chores:
            task.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)

    def announce(self, keys: Collection[int]) -> None:
        self.wakeups.wake(keys)
        self.announce_to_others(keys)

    async def submit(self, submission: Submission) -> Submitted:
        async with self._load_shedder.admitting(submission):
            return await self._admit(submission)

    async def _admit(self, submission: Submission) -> Submitted:
        dispatcher, user = self.dispatcher, submission.user
        if dispatcher.draining and submission.parent is None:
            raise Unavailable("This server is stopping. Try again.", code="shutting_down")
        submission.check_ids(self.settings)
        if submission.resume and user.admin and submission.parent is None:
            submission = await self.database.read(authority.for_requester, submission)
        if parent := trace_parent():
            submission = replace(submission, options=submission.options | parent)
        if isinstance(agent := submission.agent, AgentDefinition):
            options, local = (
                {**submission.options, "inline": True},
                {**submission.local, "agent": agent},
            )
            submission = replace(submission, options=options, local=local, background=False)
        elif submission.parent and submission.parent.agent == agent:
            agent = await self.agents.for_run(submission.parent)  # In its caller's version.
        else:
            agent = await self.agents.get(user, agent, submission.thread_id)
        check_options(agent, submission.options)
        try:
            with dispatcher.keeping(submission):
                admitted = await self.database.write(
                    admission.admit, submission, agent, dispatcher.executor, self.settings
                )
        except admission.AlreadySubmitted as known:
            row = await self.database.read(admission.known_run, submission, agent, known.run_id)
            return _submitted(row, submission, agent, is_new=False)
        if admitted.start and not dispatcher.draining:
            dispatcher.start(admitted.start)
        else:
            for key in admitted.displaced:
                await self.cancel(key, yielding=True)
            dispatcher.nudge()
        return _submitted(admitted.run, submission, agent, is_new=True)

    async def cancel(self, key: int, yielding: bool = False) -> None:
        """Ask a run to stop, or withdraw its questions. The caller has checked that it may."""
        if queued := await self.database.insist(request_cancel, key, yielding):
            self.dispatcher.pop_local(queued[0])
            await end_unstarted(self, *queued, Outcome("cancelled"))
            self.dispatcher.nudge(queued[0].thread_key)
        self.dispatcher.cancel(key)
        self.dispatcher.nudge()
        self.announce([key])

    async def wait(self, key: int) -> None:
        """Until the run has ended."""
        async for _ in self.following.pages(key):
            pass


def _submitted(run: Row, submission: Submission, agent: AgentDefinition, is_new: bool) -> Submitted:
    thread_id = submission.thread_id if is_new else run.thread_id
    return Submitted(run.key, run.id, run.thread_key, thread_id, is_new, agent, submission.user)
