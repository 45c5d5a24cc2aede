"""This replica's proof of life. From a thread, so that a busy event loop does not look dead."""

import logging
import threading
import time
from collections.abc import Callable

import sqlalchemy as sa

from perdure.store import replicas
from perdure.store.database import Postgres

logger = logging.getLogger("perdure")

BEATS_PER_LEASE = 5


class Heartbeat:
    def __init__(
        self,
        database: Postgres,
        executor: str,
        lease_seconds: float,
        count: int,
        hindrance: Callable[[], str | None],
        on_giving_up: Callable[[sa.Connection], None],
    ) -> None:
        """It rests while `hindrance` gives a reason, so that others take the runs over."""
        self._hindrance, self._on_giving_up = hindrance, on_giving_up
        self.replicas = count
        self._database, self._executor, self._lease = database, executor, lease_seconds
        self._last = time.monotonic()
        # If the database has only just come back, the living need a moment to show it.
        self._trusted_from = self._last + 2 * lease_seconds / BEATS_PER_LEASE
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="perdure-heartbeat", daemon=True)
        self._thread.start()

    @property
    def trusted(self) -> bool:
        """Whether a stale heartbeat means a dead replica. After an outage, all are stale."""
        now = time.monotonic()
        return now >= self._trusted_from and now - self._last < self._lease / 2

    @property
    def late(self) -> bool:
        return time.monotonic() - self._last > 1.5 * self._lease / BEATS_PER_LEASE

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(timeout=1)
        self._database.threads_may_work.set()

    def _beat(self) -> None:
        # Soon enough to replace a silent connection before the lease runs out.
        timeout = min(self._database.timeout_seconds, 2 * self._lease / BEATS_PER_LEASE)
        engine = self._database.blocking_engine(pool_size=1, timeout_seconds=timeout)
        each_alone = engine.execution_options(isolation_level="AUTOCOMMIT")
        while not self._stop.wait(self._lease / BEATS_PER_LEASE):
            if not self._is_working(each_alone):
                continue
            try:
                with each_alone.connect() as db:
                    self.replicas = replicas.beat(db, self._executor)
            except Exception as error:
                logger.debug("Missed a heartbeat: %s", type(error).__name__)
                continue
            now = time.monotonic()
            if now - self._last > self._lease / 2:
                self._trusted_from = now + self._lease
            self._last = now
        engine.dispose()

    def _is_working(self, engine: sa.Engine) -> bool:
        reason, working = self._hindrance(), self._database.threads_may_work
        if reason and working.is_set():
            logger.error("This replica gives up its runs, because %s.", reason)
            try:
                with engine.connect() as db:
                    self._on_giving_up(db)
            except Exception as error:
                logger.debug("Could not store the cause: %s", type(error).__name__)
            working.clear()
        elif not reason and not working.is_set():
            logger.warning("This replica works again, and rejoins the others.")
            working.set()
        return not reason
