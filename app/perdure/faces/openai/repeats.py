"""Finding the run that a repeated request began, so that no second one does its writes again.

The SDKs send no key with their own retries, only a count. So a run's id starts with a digest of its
caller and request, and then the time: the index of ids finds the last run of an equal request.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.slots import Option
from perdure.core.values import now_ms
from perdure.store import runs
from perdure.store.rows import DescribedRun, RunRow
from perdure.store.tables import advisory_lock
from perdure.store.tables import runs as table
from perdure.web.inputs import id_for

REQUEST = Option[str]("request_digest")
DEFAULT_TIMEOUT_SECONDS = 600  # The SDKs' own.
LONGEST_PAUSE_SECONDS = 60  # Between two attempts.
FIRST, RETRIED = "0", "1"  # An id's last character.


class Repeated(Exception):
    """Rolls back a new run, since another attempt at its request has made one."""

    def __init__(self, run: DescribedRun) -> None:
        self.run = run


@dataclass(frozen=True, slots=True)
class Attempt:
    user: User
    digest: str  # Of all that the request means.
    key: str | None
    retries: int
    timeout_seconds: float
    arrived_at: int = field(default_factory=now_ms)

    @classmethod
    def of(cls, user: User, meaning: object, key: str | None, headers: Mapping[str, str]) -> Self:
        return cls(
            user,
            id_for(user, meaning),
            key,
            _whole_number(headers.get("x-stainless-retry-count")) or 0,
            _whole_number(headers.get("x-stainless-read-timeout"))  # Python's SDK.
            or _whole_number(headers.get("x-stainless-timeout"))
            or DEFAULT_TIMEOUT_SECONDS,
        )

    def run_id(self) -> str:
        """Short, since the ids of the caller's tool calls hold it and may have 40 characters."""
        if self.key:
            return id_for(self.user, self.key)
        ending = secrets.token_hex(4) + (RETRIED if self.retries else FIRST)
        return f"{self._id_at(self.arrived_at)}{ending}"

    def within_retries(self, retries: int) -> int:
        """The earliest time at which an attempt so many before this one can have been made."""
        seconds = retries * (self.timeout_seconds + LONGEST_PAUSE_SECONDS)
        return max(self.arrived_at - round(seconds * 1000), 0)

    def last_equal(self, db: sa.Connection, since: int, besides: int = 0) -> DescribedRun | None:
        c = table.c
        recent = c.id.between(self._id_at(since), self._id_at(16**11 - 1))
        theirs = (c.tenant == self.user.tenant) & (c.owner == self.user.id) & (c.key != besides)
        key = db.scalar(sa.select(c.key).where(theirs, recent).order_by(c.id.desc()).limit(1))
        run = runs.by_key(db, key) if key else None
        return run if run and REQUEST.get(run) == self.digest else None

    def check_alone(self, db: sa.Connection, new: RunRow) -> None:
        """As a run is made. Attempts can overtake each other while the database is slow."""
        advisory_lock(db, f"completions/{self.user.tenant}/{self.digest}")
        other = self.last_equal(db, self.within_retries(self.retries), new.key)
        if other and (self.retries or other.id.endswith(RETRIED)):
            raise Repeated(other)

    def _id_at(self, moment: int) -> str:
        return f"{self.digest[:12]}{moment:011x}"


def _whole_number(text: str | None) -> int | None:
    whole = (text or "").partition(".")[0]
    return int(whole) if whole.isascii() and whole.isdigit() and len(whole) < 9 else None
