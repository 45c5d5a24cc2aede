"""DBOS, which gives each job, and each run without an owner, to one replica.

Only ids pass through it.
"""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa

from perdure.cluster.dispatch import Dispatcher
from perdure.core.calling import call_user
from perdure.core.errors import ConfigError
from perdure.core.settings import Settings
from perdure.store import privileges
from perdure.store.database import Database, Postgres
from perdure.store.queued import RunOutline

if TYPE_CHECKING:
    from dbos import DBOSConfig, WorkflowStatus

T = TypeVar("T")

BACKGROUND, TAKEOVER, JOBS = "background", "takeover", "jobs"
# Whoever adds an entry or frees a place wakes that queue, so polling is only for what is missed.
POLL_SECONDS = {BACKGROUND: 1, TAKEOVER: 2, JOBS: 1}
JOBS_AT_ONCE = 2  # On one replica.
APPLICATION_VERSION = "1"  # Fixed, or an upgrade would strand what is queued.
FINISHED = ["SUCCESS", "ERROR", "CANCELLED"]
POOL_SIZE = 4
ENQUEUED_AT_ONCE, FORGOTTEN_AT_ONCE = 10, 200
LONG_AGO = "2000-01-01T00:00:00+00:00"  # The time of completion has an index; the status has none.


def _entry_id(run: RunOutline) -> str:
    return f"{run.key}:{run.created_at}:{run.epoch}"


class DbosQueue:
    """Importing DBOS takes a second, so on SQLite it is launched only when first needed."""

    _lock = threading.Lock()  # A process has one DBOS, so a launch waits for the last to be gone.

    def __init__(self, database: Database, settings: Settings, dispatcher: Dispatcher) -> None:
        self._database, self._settings, self._dispatcher = database, settings, dispatcher
        self._loop = asyncio.get_running_loop()
        self._workflow: Callable[[int, int, bool], None] | None = None
        self._launched = ExitStack()
        self._closed = False
        self._at_work: set[str | None] = set()  # The entries that a thread here has.
        self.jobs: dict[str, Callable[[int], Awaitable[None]]] = {}  # What does each kind.
        self._job_workflow: Callable[[str, int], None] | None = None
        self._has_job_queue = False

    @property
    def launched(self) -> bool:
        return self._workflow is not None and not self._closed

    async def launch(self) -> None:
        await self._in_thread(lambda: None)

    async def enqueue(self, runs: Sequence[RunOutline]) -> None:
        def enqueue(some: Sequence[RunOutline]) -> None:
            from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

            assert self._workflow is not None
            queues = set()
            for run in some:
                limited = run.background and run.status == "queued"
                queues.add(queue := BACKGROUND if limited else TAKEOVER)
                # A priority, and not a partition for each tenant, which DBOS would pick by chance.
                with (
                    SetWorkflowID(_entry_id(run)),
                    SetEnqueueOptions(priority=run.priority if limited else None),
                ):
                    DBOS.enqueue_workflow(queue, self._workflow, run.key, run.epoch, limited)
            for queue in queues:
                DBOS.wake_queue(queue)

        for start in range(0, len(runs), ENQUEUED_AT_ONCE):
            await self._in_thread(partial(enqueue, runs[start : start + ENQUEUED_AT_ONCE]))

    async def enqueue_job(self, kind: str, key: int) -> None:
        """Unless it waits or works already. A job can be lost, so offer it until it is done."""

        def enqueue() -> None:
            from dbos import DBOS, SetEnqueueOptions

            assert self._job_workflow is not None
            if not self._has_job_queue:  # Not at the launch, or every server would poll it.
                DBOS.register_queue(
                    JOBS,
                    worker_concurrency=JOBS_AT_ONCE,
                    polling_interval_sec=POLL_SECONDS[JOBS],
                    on_conflict="always_update",
                )
                self._has_job_queue = True
            with SetEnqueueOptions(
                deduplication_id=f"{kind}:{key}", duplication_policy="return-existing"
            ):
                DBOS.enqueue_workflow(JOBS, self._job_workflow, kind, key)
            DBOS.wake_queue(JOBS)

        await self._in_thread(enqueue)

    async def recover(self, executors: list[str]) -> None:
        """Free the places that dead replicas hold in the queues."""

        def recover() -> None:
            from dbos import DBOS

            DBOS.recover_workflows(executors)
            for queue in (BACKGROUND, TAKEOVER):
                DBOS.wake_queue(queue)

        await self._in_thread(recover)

    async def taken(self) -> dict[str, str | None]:
        """The entries that replicas have taken, and by whom, but for those at work here."""

        def pending() -> dict[str, str | None]:
            found = _entries(status="PENDING", queue_name=[BACKGROUND, TAKEOVER, JOBS])
            idle = (entry for entry in found if entry.workflow_id not in self._at_work)
            return {entry.workflow_id: entry.executor_id for entry in idle}

        return await self._in_thread(pending)

    async def remove(self, entries: list[str]) -> None:
        def remove() -> None:
            from dbos import DBOS

            DBOS.delete_workflows(entries)

        await self._in_thread(remove)

    async def lacks(self, offered: Sequence[RunOutline]) -> list[RunOutline]:
        """Those of these runs for which no entry waits or works."""
        by_id = {_entry_id(run): run for run in offered}
        for entry in await self._in_thread(lambda: _entries(workflow_ids=list(by_id))):
            if entry.status in ("ENQUEUED", "PENDING"):
                del by_id[entry.workflow_id]
        return list(by_id.values())

    async def forget_finished(self) -> None:
        """A workflow only hands a run over. DBOS would keep its row for ever."""
        more = self.launched

        def forget_some() -> None:
            from dbos import DBOS

            nonlocal more
            found = _entries(status=FINISHED, completed_after=LONG_AGO, limit=FORGOTTEN_AT_ONCE)
            if found:
                DBOS.delete_workflows([workflow.workflow_id for workflow in found])
            more = len(found) == FORGOTTEN_AT_ONCE

        while more:
            await self._in_thread(forget_some)

    def discard_queue(self) -> None:
        """On SQLite the queue starts empty with each server: the runs table refills it."""
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._database.url.database}.queue{suffix}").unlink(missing_ok=True)

    async def aclose(self) -> None:
        await call_user(self._destroy)

    async def _in_thread(self, action: Callable[[], T]) -> T:
        def act() -> T:
            with self._lock:
                if self._closed:
                    raise RuntimeError("the server is stopping")
                if self._workflow is None:
                    self._launch()
            return action()

        result: T = await call_user(act)
        return result

    def _launch(self) -> None:
        from dbos import DBOS

        def workflow(key: int, epoch: int, limited: bool) -> None:
            self._at_work.add(entry := DBOS.workflow_id)
            try:
                driving = self._dispatcher.drive(key, epoch, hold=limited)
                asyncio.run_coroutine_threadsafe(driving, self._loop).result()
            finally:
                self._at_work.discard(entry)
            if limited and not self._dispatcher.draining:
                DBOS.wake_queue(BACKGROUND)

        async def do_job(kind: str, key: int) -> None:
            if kind in self.jobs:
                await self.jobs[kind](key)

        def job_workflow(kind: str, key: int) -> None:
            self._at_work.add(entry := DBOS.workflow_id)
            try:
                asyncio.run_coroutine_threadsafe(do_job(kind, key), self._loop).result()
            finally:
                self._at_work.discard(entry)

        with ExitStack() as stack:
            executor = self._dispatcher.executor
            stack.enter_context(_configured(self._database, executor, lambda: self.launched))
            registered = DBOS.workflow(name="perdure_run", max_recovery_attempts=None)(workflow)
            register_job = DBOS.workflow(name="perdure_job", max_recovery_attempts=None)
            self._job_workflow = register_job(job_workflow)
            DBOS.launch()
            limit = self._settings.background_concurrency
            for name, concurrency in ((BACKGROUND, limit), (TAKEOVER, None)):
                DBOS.register_queue(
                    name,
                    global_concurrency=concurrency,
                    polling_interval_sec=POLL_SECONDS[name],
                    on_conflict="always_update",
                )
            self._workflow, self._launched = registered, stack.pop_all()

    def _destroy(self) -> None:
        with self._lock:
            self._closed = True
            self._launched.close()


def _entries(**filters: Any) -> list["WorkflowStatus"]:
    from dbos import DBOS

    return DBOS.list_workflows(**filters, load_input=False, load_output=False)


async def make_queue_schema(database: Postgres) -> None:
    """DBOS does so as it launches. This launch takes nothing from the queues."""

    def launch_and_stop() -> None:
        from dbos import DBOS

        with _configured(database, database.session_name, lambda: False):
            DBOS.listen_queues([])
            DBOS.launch()

    await call_user(launch_and_stop)


@contextmanager
def _configured(database: Database, executor: str, patient: Callable[[], bool]) -> Iterator[None]:
    """This process's DBOS, ready to launch. Raises ConfigError if the role lacks a grant.

    While `patient`, it waits for a connection. After failures, DBOS would pause for up to 90 s.
    """
    from dbos import DBOS

    config: DBOSConfig = {
        "name": "perdure",
        "executor_id": executor,
        "application_version": APPLICATION_VERSION,
        "use_listen_notify": False,
        "log_level": "ERROR",
    }
    with ExitStack() as stack:
        if isinstance(database, Postgres):
            pool = database.blocking_engine(POOL_SIZE, patient=patient)
            config["system_database_engine"] = pool
            stack.callback(pool.dispose)
            stack.enter_context(_naming_missing_grants(pool))
            with pool.connect() as db:
                config["dbos_system_schema"] = privileges.queue_schema(db)
        else:  # A file of its own, so that it never waits for our writer.
            config["system_database_url"] = f"sqlite:///{database.url.database}.queue"
            config["sys_db_pool_size"] = POOL_SIZE
        stack.callback(DBOS.destroy, destroy_registry=True)
        DBOS(config=config)
        yield


@contextmanager
def _naming_missing_grants(pool: sa.Engine) -> Iterator[None]:
    def is_news(record: logging.LogRecord) -> bool:
        """DBOS logs a failed launch with its traceback, and then raises it."""
        return record.msg != "DBOS failed to launch:"

    logging.getLogger("dbos").addFilter(is_news)
    try:
        yield
    except sa.exc.DBAPIError as error:
        if not privileges.is_refusal(error):
            raise ConfigError(f"Cannot start the queue: {error.orig}") from error
        with pool.connect() as db:
            raise ConfigError(privileges.missing_for_queue(db)) from error
    finally:
        logging.getLogger("dbos").removeFilter(is_news)
