"""The service behind every face: submit a run, follow it, cancel it."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any, Self

import sqlalchemy as sa

from perdure.cluster import admission
from perdure.cluster.agents import Agents, check_options
from perdure.cluster.dispatch import Dispatcher
from perdure.cluster.expiring import watch_for_expiries
from perdure.cluster.following import POLL_SECONDS, Following, Wakeups
from perdure.cluster.membership import Membership
from perdure.cluster.overload import LoadShedder
from perdure.cluster.routing import Routing
from perdure.cluster.runs import Runs, Submitted
from perdure.cluster.waking import PRUNE_SECONDS, RunColumns, Waits
from perdure.core.agent import AgentDefinition
from perdure.core.chores import Chores
from perdure.core.errors import AgentNotFound, Unavailable
from perdure.core.host import Environ, Host
from perdure.core.identity import User
from perdure.core.parts import Parts
from perdure.core.secrets import secret_values
from perdure.core.settings import Settings
from perdure.models.registry import Models
from perdure.project.catalog import Project
from perdure.run import authority
from perdure.run.cancelling import request_cancel
from perdure.run.caps import Budgets
from perdure.run.equipping import Equipper, Hooks
from perdure.run.journal import Journal
from perdure.run.metering import Meter
from perdure.run.options import INLINE
from perdure.run.submission import Submission, trace_parent
from perdure.run.unstarted import RunOnThread, UnstartedRuns
from perdure.store import runs
from perdure.store.database import Database
from perdure.store.rows import RunRow


class Runtime:
    def __init__(
        self, parts: Parts, hooks: Hooks, run_columns: Mapping[str, sa.ColumnElement[Any]]
    ) -> None:
        self.parts, self._run_columns = parts, run_columns
        self.project, self.settings = project, settings = parts.get(Project), parts.get(Settings)
        self.database, self.models = parts.get(Database), parts.get(Models)
        self.durable = False  # Whether this is a server, whose runs outlive it.
        self._agents, self._chores = parts.get(Agents), parts.get(Chores)
        self._wakeups = parts.get(Wakeups)
        journal = Journal(self.database, settings.lease_seconds / 2, self._wakeups.announce)
        self._budgets = parts.get(Budgets)
        meter = Meter(self.database, journal, self._budgets, self)
        equipper = Equipper(
            hooks=hooks,
            meter=meter,
            find_agent=self._agents.for_run,
            resolve_model=self.models.resolve,
            server_secrets=secret_values(parts.get(Environ)),
            settings=settings,
            project=project,
            database=self.database,
            replica=self,
            dependencies=parts.get(Host).dependencies,
        )
        parts.add(Runs, self)
        parts.add(RunColumns, RunColumns(run_columns))
        parts.add(Equipper, equipper)
        parts.add(Journal, journal)
        parts.add(Meter, meter)
        self.following, self.dispatcher = parts.get(Following), parts.get(Dispatcher)
        self._unstarted, self._routing = parts.get(UnstartedRuns), parts.get(Routing)
        self._load_shedder = LoadShedder(settings, self.dispatcher.workers)

    @asynccontextmanager
    async def running(self, durable: bool) -> AsyncIterator[Self]:
        self.durable = durable
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.models.aclose)
            await stack.enter_async_context(self._chores.closing)
            if durable:
                await stack.enter_async_context(self.parts.get(Membership).joined())
            stack.push_async_callback(self._chores.stop)
            stack.push_async_callback(self.drain)
            self.dispatcher.keep_sweeping(self._chores)
            self._chores.every(POLL_SECONDS, self.following.poll)
            waits = self.parts.get(Waits)
            self._chores.poll(waits.look, self.dispatcher.waits_changed)
            self._chores.every(PRUNE_SECONDS, waits.prune)
            if durable:
                watch_for_expiries(self.database, self.settings, self._chores)
            yield self

    async def drain(self) -> None:
        """Take no more runs, let steps finish for the grace period, and cut the streams."""
        await self.dispatcher.drain(self.settings.shutdown_grace_seconds if self.durable else 0)
        self.following.stop()

    @property
    def draining(self) -> bool:
        return self.dispatcher.draining

    @property
    def executor(self) -> str:
        return self.dispatcher.executor

    @property
    def driven(self) -> Collection[int]:
        return self.dispatcher.workers.keys()

    async def deleted(self, unfinished: Sequence[RunOnThread]) -> None:
        for run, _ in unfinished:
            self.dispatcher.pop_local(run)
        self.dispatcher.nudge()
        self._wakeups.announce([run.key for run, _ in unfinished])
        await self._unstarted.tell_of_deletion(unfinished)

    async def submit(self, submission: Submission) -> Submitted:
        if not self.durable:  # A script paces itself.
            return await self._admit(submission)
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
            options = submission.options | INLINE.given(True)
            local = {**submission.local, "agent": agent}
            submission = replace(submission, options=options, local=local, background=False)
        elif submission.parent and submission.parent.agent == agent:
            agent = await self._agents.for_run(submission.parent)  # In its caller's version.
        else:
            agent = await self._agent_of(submission, agent)
        check_options(agent, submission)
        await self._budgets.admit(submission, agent)
        executor: str | None = dispatcher.executor
        if await self._routing.asked_by_another_version(submission):
            executor = None
        try:
            with dispatcher.keeping(submission):
                admitted = await self.database.write(
                    admission.admit,
                    submission,
                    agent,
                    executor,
                    self.settings,
                    self._run_columns,
                )
        except admission.AlreadySubmitted as known:
            row = await self.database.read(admission.known_run, submission, agent, known.run_id)
            return _submitted(row, submission, agent, is_new=False)
        if admitted.start and not dispatcher.draining:
            dispatcher.start(admitted.start)
        else:
            for key in admitted.displaced:
                await self.cancel(key, user, yielding=True)
            dispatcher.nudge()
        return _submitted(admitted.run, submission, agent, is_new=True)

    async def _agent_of(self, submission: Submission, name: str) -> AgentDefinition:
        try:
            return await self._agents.get(submission.user, name, submission.thread_id)
        except AgentNotFound:
            if submission.resume and await self._routing.worth_waiting_for(name):
                message = "This replica does not have the agent that asked. Try again."
                raise Unavailable(message, code="agent_elsewhere") from None
            raise

    async def cancel(self, key: int, by: User | None = None, *, yielding: bool = False) -> None:
        # Whoever asks may leave at once, as a client that disconnects does.
        await asyncio.shield(self._cancel(key, by, yielding))

    async def _cancel(self, key: int, by: User | None, yielding: bool) -> None:
        if unstarted := await self._unstarted.cancel(key, by):
            self.dispatcher.pop_local(unstarted)
            self.dispatcher.nudge(unstarted.thread_key)
        else:
            await self.database.write_retrying(request_cancel, key, yielding, by)
        self.dispatcher.cancel(key)
        self.dispatcher.nudge()
        self._wakeups.announce([key])
        if not yielding:
            self.dispatcher.waits_changed.set()
            for later in await self.database.read(runs.continuing, key):
                await self._cancel(later, by, yielding)

    def keep_objects(self, wait_id: str, local: Mapping[str, Any]) -> None:
        if "agent" in local:
            self.dispatcher.kept_for_waits[wait_id] = local

    async def wait(self, key: int) -> None:
        """Until the run has ended."""
        async for _ in self.following.pages(key):
            pass


def _submitted(
    run: RunRow, submission: Submission, agent: AgentDefinition, is_new: bool
) -> Submitted:
    thread_id = submission.thread_id
    return Submitted(run.key, run.id, run.thread_key, thread_id, is_new, agent, submission.user)
