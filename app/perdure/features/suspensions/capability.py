"""Nothing starts, and no further call is made, for a person who has lost their access."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from perdure.access.credentials import Credential, Credentials
from perdure.access.monitor import AccessMonitor, Session
from perdure.cluster.agents import Agents
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.tools import ToolResult
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.facts import Facts
from perdure.run.options import INLINE
from perdure.run.run import Run
from perdure.store import runs, threads


class AccessChecks(Capability):
    def __init__(self, run: Run, monitor: AccessMonitor) -> None:
        self._run, self._monitor = run, monitor
        self._just_began = True

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        session = Session(Credential(self._run.user))
        if not self._just_began:
            await self._monitor.check_with_other_runs(session)
        self._just_began = False
        async with self._until_refused(session):
            return await proceed(request)

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        session, self._just_began = Session(Credential(self._run.user)), False
        await self._monitor.check_with_other_runs(session)
        if call.tool.effect != "read":  # Cutting it short would leave its outcome unknown.
            return await proceed(call)
        async with self._until_refused(session):
            return await proceed(call)

    @asynccontextmanager
    async def _until_refused(self, session: Session) -> AsyncIterator[None]:
        with self._monitor.watching(session):
            async with session.until_refused():
                yield


def _is_checked(run: Facts) -> bool:
    return run.replica.durable and run.settings.sign_in_is_on(run.user)


async def with_present_authority(
    run: Facts, monitor: AccessMonitor, credentials: Credentials, agents: Agents
) -> Facts:
    if not _is_checked(run) or _just_signed_in(run, monitor):
        return run
    look_up = credentials.of_user if run.row.continues is None else credentials.after_wait
    user = (await look_up(run.user)).user
    if user != run.user:
        await _go_on_with_less(run, user, agents)
    return replace(run, user=user)


async def access_checks(run: Run, monitor: AccessMonitor) -> Capability | None:
    return AccessChecks(run, monitor) if _is_checked(run) else None


def _just_signed_in(run: Facts, monitor: AccessMonitor) -> bool:
    """Whether it began at once, at the request of its own person, who has just been checked."""
    answerers = {row.answered_by for row in run.record.answers.values()} - {None, run.user.id}
    at_once = run.row.epoch == 0 and run.row.parent is None and not answerers
    return at_once and run.row.continues is None and monitor.is_watching(run.user)


async def _go_on_with_less(run: Facts, user: User, agents: Agents) -> None:
    """Raises if only an admin could have started this run."""
    if user.admin != run.user.admin:
        await run.database.read(threads.get, user, run.thread_id, "contribute")
        if not INLINE.get(run):
            await agents.get(user, run.row.agent)
    left = {"admin": user.admin, "roles": list(user.roles) or None}
    run.record.also(lambda db: runs.update(db, run.row.key, **left))
