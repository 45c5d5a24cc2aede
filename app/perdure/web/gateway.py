"""All that a face does with runs: submit one, read its events or its result, and cancel it.

A face turns a request into a `Submission`, and what it reads here into its own protocol. One that
streams puts its translation between `events` and `stream`.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import partial

from perdure.access.monitor import AccessMonitor
from perdure.cluster.following import Stopping
from perdure.cluster.runs import Runs, Submitted
from perdure.core.errors import BudgetExceeded, PerdureError, RunFailed, Unavailable
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.run.events import thread_url
from perdure.run.submission import Submission
from perdure.store.database import Database
from perdure.store.log import Entry
from perdure.web import views
from perdure.web.callers import Caller
from perdure.web.followers import Followers
from perdure.web.pieces import S
from perdure.web.sessions import until_signed_out, while_signed_in
from perdure.web.sse import EventStream, FollowerStream, Outgoing, disconnection
from perdure.web.streams import Batches, Streams, require_events


class Gateway:
    def __init__(
        self,
        runs: Runs,
        database: Database,
        settings: Settings,
        followers: Followers,
        monitor: AccessMonitor,
    ) -> None:
        self._runs, self._database, self._ping_seconds = runs, database, settings.ping_seconds
        self._followers, self._monitor = followers, monitor

    async def submit(self, submission: Submission) -> Submitted:
        return await self._runs.submit(submission)

    async def cancel(self, key: int, by: User) -> None:
        """The face has checked that this person may."""
        await self._runs.cancel(key, by)

    async def events(self, caller: Caller, run: Submitted, base_url: str | None) -> Batches:
        """They end in an error if the caller loses their credential or the thread.

        `base_url` is where the service's own routes are, if they are served.
        """
        url = base_url and thread_url(base_url, run.thread_id)
        streams = self._streams(run.thread_key, url)
        if run.is_new:  # Revoking a thread cancels this person's own runs.
            return self._until_signed_out(caller, streams.in_pieces(run.key))
        await self._database.read(require_events, run.key)
        batches = streams.while_shared(caller.user, streams.reattached(run.key))
        return self._until_signed_out(caller, batches)

    def stream(
        self, caller: Caller, run: Submitted, batches: Outgoing, leaving_cancels: bool = False
    ) -> EventStream:
        """The response to the request that submitted the run."""
        cancels = leaving_cancels or run.agent.on_disconnect == "cancel"
        cancel = partial(self.cancel, run.key, caller.user) if cancels else None
        if run.is_new:
            return EventStream(batches, self._ping_seconds, cancel)
        place = self._followers.place(caller.user)
        return FollowerStream(place, batches, self._ping_seconds, cancel)

    def follow(
        self, caller: Caller, thread_key: int, url: str, choose: Callable[[Streams], Outgoing]
    ) -> EventStream:
        """The response to a request that only reads one of a thread's streams."""
        batches = choose(self._streams(thread_key, url))
        return self.follower_stream(caller, self.while_allowed(caller, thread_key, batches))

    def follower_stream(self, caller: Caller, batches: Outgoing) -> EventStream:
        return FollowerStream(self._followers.place(caller.user), batches, self._ping_seconds)

    def replay(self, caller: Caller, thread_key: int, key: int) -> Batches:
        """A run's log from its start, and then live."""
        batches = self._streams(thread_key, None).in_pieces(key)
        return self.while_allowed(caller, thread_key, batches)

    def while_allowed(
        self, caller: Caller, thread_key: int, batches: AsyncGenerator[Sequence[S], None]
    ) -> AsyncGenerator[Sequence[S | Entry], None]:
        """They end in an error if the caller loses their credential or the thread."""
        shared = self._streams(thread_key, None).while_shared(caller.user, batches)
        return self._until_signed_out(caller, shared)

    async def result(self, caller: Caller, run: Submitted) -> Json:
        """Wait for it, for as long as the caller's credential holds."""

        async def cancel_on_disconnect() -> None:
            if run.agent.on_disconnect == "cancel":
                await disconnection(caller.request.receive)
                await self.cancel(run.key, caller.user)

        watcher = asyncio.create_task(cancel_on_disconnect())
        try:
            async with while_signed_in(self._monitor, caller.session, run):
                return await self.local_result(run)
        finally:
            watcher.cancel()

    def local_events(self, run: Submitted) -> AsyncGenerator[Sequence[Entry], None]:
        """For code in this process, which has no credential to lose."""
        return self._streams(run.thread_key, None).of_run(run.key)

    async def local_result(self, run: Submitted) -> Json:
        """For code in this process. A failure is raised, with the run's ids."""
        failure: PerdureError
        try:
            await self._runs.wait(run.key)
        except Stopping:
            message = (
                "This server is stopping. The run goes on, and /api/runs will have its result."
            )
            failure = Unavailable(message, code="shutting_down")
        else:
            made = await self._database.read(views.result, run.key)
            if not (error := made.pop("error")):
                return made
            failure = RunFailed(error["message"], code=error["code"])
            if failure.code == BudgetExceeded.code:
                failure.status = BudgetExceeded.status
        failure.details = {"runId": run.id, "threadId": run.thread_id}
        raise failure

    def _streams(self, thread_key: int, url: str | None) -> Streams:
        return Streams(self._runs.following, self._database, thread_key, url)

    def _until_signed_out(
        self, caller: Caller, batches: AsyncGenerator[Sequence[S], None]
    ) -> AsyncGenerator[Sequence[S | Entry], None]:
        session = caller.session
        return until_signed_out(self._monitor, session, batches) if session else batches
