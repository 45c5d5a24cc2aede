"""Responses that take time end with their caller's credential."""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

from perdure.access.monitor import AccessMonitor, Session
from perdure.cluster.runs import Submitted
from perdure.core.errors import PerdureError
from perdure.core.events import EventType
from perdure.core.values import dumps
from perdure.store.log import Entry
from perdure.web.pieces import S

MOMENT_SECONDS = 0.25  # An answer that comes sooner after the sign-in needs no second check.


async def until_signed_out(
    monitor: AccessMonitor, session: Session, batches: AsyncGenerator[Sequence[S], None]
) -> AsyncGenerator[Sequence[S | Entry], None]:
    last = None
    async with aclosing(batches):
        with monitor.watching(session):
            try:
                while True:
                    async with session.until_refused():
                        batch = await anext(batches, None)
                    if batch is None:
                        return
                    last = batch[-1].type if batch else last
                    yield batch
            except PerdureError as error:
                if not session.refused:
                    raise
                ending = {"type": EventType.RUN_ERROR, "code": error.code, "message": error.message}
    if last != EventType.RUN_ERROR:  # Clients refuse a second one.
        yield [Entry(0, EventType.RUN_ERROR, dumps(ending))]


@asynccontextmanager
async def while_signed_in(
    monitor: AccessMonitor, session: Session | None, run: Submitted
) -> AsyncIterator[None]:
    """Around the wait for a run's result. A refusal names the run, so nobody starts it again.

    Other requests are short, and are left to finish: cutting one could hide that it took effect.
    """
    if session is None:
        yield
        return
    try:
        async with session.until_refused():
            yield
        if time.monotonic() - session.began > MOMENT_SECONDS:
            await monitor.check(session)
    except PerdureError as error:
        error.details |= {"runId": run.id, "threadId": run.thread_id}
        raise
