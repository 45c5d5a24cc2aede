"""DBOS, which gives each run without an owner to one replica. Only ids pass through it."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perdure.core.calling import call_user
from perdure.core.settings import Settings
from perdure.runs.dispatch import Dispatcher
from perdure.store.database import Database
from perdure.store.tables import Row

if TYPE_CHECKING:
    from dbos import DBOSConfig

BACKGROUND, TAKEOVER = "background", "takeover"
APPLICATION_VERSION = "1"  # Fixed, or an upgrade would strand what is queued.
FINISHED = ["SUCCESS", "ERROR", "CANCELLED"]
FORGOTTEN_AT_ONCE = 200


class Engine:
    """Launched in a thread when first needed, since importing DBOS takes a second."""

    _lock = threading.Lock()  # A process has one DBOS, so a launch waits for the last to be gone.

    def __init__(self, database: Database, settings: Settings, dispatcher: Dispatcher) -> None:
        self._database, self._settings, self._dispatcher = database, settings, dispatcher
        self._loop = asyncio.get_running_loop()
        self._workflow: Callable[[int, int, bool], None] | None = None
        self._closed = False

    async def launch(self) -> None:
        if self._workflow is None:
            await self._in_thread(lambda: None)

    async def enqueue(self, run: Row) -> None:
        limited = run.background and run.status == "queued"

        def enqueue() -> None:
            from dbos import DBOS, SetWorkflowID

            assert self._workflow is not None
            queue = BACKGROUND if limited else TAKEOVER
            with SetWorkflowID(f"{run.key}:{run.created_at}:{run.epoch}"):
                DBOS.enqueue_workflow(queue, self._workflow, run.key, run.epoch, limited)
            DBOS.wake_queue(queue)

        await self._in_thread(enqueue)

    async def recover(self, executors: list[str]) -> None:
        """Free the places that dead replicas hold in the queues."""

        def recover() -> None:
            from dbos import DBOS

            DBOS.recover_workflows(executors)

        await self._in_thread(recover)

    async def forget_finished(self) -> None:
        """A workflow only hands a run over. DBOS would keep its row for ever."""
        more = self._workflow is not None

        def forget_some() -> None:
            from dbos import DBOS

            nonlocal more
            found = DBOS.list_workflows(
                status=FINISHED, limit=FORGOTTEN_AT_ONCE, load_input=False, load_output=False
            )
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

    async def _in_thread(self, action: Callable[[], None]) -> None:
        def act() -> None:
            with self._lock:
                if self._closed:
                    raise RuntimeError("the server is stopping")
                if self._workflow is None:
                    self._launch()
            action()

        await call_user(act)

    def _launch(self) -> None:
        from dbos import DBOS

        def workflow(key: int, epoch: int, limited: bool) -> None:
            self._on_loop(self._dispatcher.drive(key, epoch, hold=limited))
            if limited:
                DBOS.wake_queue(BACKGROUND)

        try:
            DBOS(config=self._config())
            registered = DBOS.workflow(name="perdure_run", max_recovery_attempts=None)(workflow)
            DBOS.launch()
            limit = self._settings.background_concurrency
            for name, concurrency in ((BACKGROUND, limit), (TAKEOVER, None)):
                DBOS.register_queue(
                    name,
                    global_concurrency=concurrency,
                    polling_interval_sec=0.5,
                    on_conflict="always_update",
                )
        except Exception:
            DBOS.destroy(destroy_registry=True)
            raise
        self._workflow = registered

    def _on_loop(self, work: Any) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _config(self) -> "DBOSConfig":
        url = self._database.url
        if not self._database.shared:  # A file of its own, so that it never waits for our writer.
            url = url.set(database=f"{url.database}.queue")
        return {
            "name": "perdure",
            "system_database_url": url.render_as_string(hide_password=False),
            "dbos_system_schema": "perdure_dbos",
            "executor_id": self._dispatcher.executor,
            "application_version": APPLICATION_VERSION,
            "sys_db_pool_size": 4,
            "sys_db_idle_transaction_timeout_sec": self._settings.lease_seconds,
            "use_listen_notify": False,
            "log_level": "ERROR",
        }

    def _destroy(self) -> None:
        with self._lock:
            self._closed = True
            if self._workflow is not None:
                from dbos import DBOS

                DBOS.destroy(destroy_registry=True)
