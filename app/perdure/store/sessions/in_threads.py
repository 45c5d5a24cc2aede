"""Sessions for threads, through psycopg, with the same URLs and deadlines as the event loop's."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any, Self, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen

from perdure.store.sessions import activity

logger = logging.getLogger("perdure")

T = TypeVar("T")

RETRY_SECONDS = 0.5
SET_UP = """
SELECT pg_backend_pid(), count(set_config(name, value, false))
FROM unnest(%s::text[], %s::text[]) AS wanted(name, value)"""


class Silent(psycopg.OperationalError):
    pass


class Session(psycopg.Connection[Any]):
    allowed_seconds: float
    pid: int
    open_aside: Callable[[], "Session"] | None = None

    @classmethod
    def open(cls, timeout_seconds: float, parameters: Mapping[str, Any]) -> Self:
        session = cls.connect(
            **parameters,
            autocommit=True,
            connect_timeout=math.ceil(timeout_seconds),
            prepare_threshold=None,
        )
        session.allowed_seconds = timeout_seconds
        return session

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        """psycopg waits for its socket only here."""
        try:
            return super().wait(self._with_deadline(gen), *args, **kwargs)
        except Silent:
            self.close()
            raise

    def _with_deadline(self, exchange: PQGen[T]) -> PQGen[T]:
        due = time.monotonic() + self.allowed_seconds
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    due = time.monotonic() + self.allowed_seconds
                elif time.monotonic() >= due:
                    due = self._wait_on_or_give_up()
                wanted = exchange.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _wait_on_or_give_up(self) -> float:
        if self.open_aside:
            with suppress(psycopg.Error), closing(self.open_aside()) as aside:
                aside.execute(activity.AS_LOGIN_ROLE)
                for _, quiet in aside.execute(activity.quiet_seconds([self.pid])).fetchall():
                    if quiet < self.allowed_seconds:
                        return time.monotonic() + self.allowed_seconds - float(quiet)
                aside.execute(activity.end([self.pid]))
            logger.warning(
                "A database connection was silent for %g s, and is dropped with the idle ones.",
                self.allowed_seconds,
            )
        raise Silent(f"no answer within {self.allowed_seconds:g} s")


def engine(
    url: sa.URL,
    name: str,
    timeout_seconds: float,
    server_settings: Mapping[str, str],
    pool_size: int,
    patient: Callable[[], bool],
) -> sa.Engine:
    # As asyncpg does, take an option that libpq does not know for a setting of the session.
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    others = {key: values[-1] for key, values in url.normalized_query.items() if key not in known}
    url = url.difference_update_query(others).set(drivername="postgresql+psycopg")
    if database := others.pop("database", None):
        url = url.set(database=url.database or database)
    wanted = {**others, **server_settings}

    def connect(dialect: object, record: object, _: object, given: dict[str, Any]) -> Session:
        while True:
            try:
                return set_up(given)
            except psycopg.OperationalError:
                if not patient():
                    raise
            time.sleep(RETRY_SECONDS)

    def set_up(given: dict[str, Any]) -> Session:
        open_one = partial(Session.open, timeout_seconds, {**given, "application_name": name})
        session = open_one()
        try:
            ((session.pid, _),) = session.execute(SET_UP, [list(wanted), list(wanted.values())])
        except BaseException:
            session.close()
            raise
        session.autocommit, session.open_aside = False, open_one
        return session

    made = sa.create_engine(
        url,
        pool_size=pool_size,
        max_overflow=0,
        pool_timeout=None,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    sa.event.listen(made, "do_connect", connect)
    return made
