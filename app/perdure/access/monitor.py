"""Ending work that outlasts its credential. One query a second serves the whole process."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from perdure.access.authority import remaining_authority
from perdure.access.credentials import Credential
from perdure.access.lookup import Access, of_people, of_person
from perdure.core.chores import Chores
from perdure.core.errors import Forbidden, PerdureError, Unauthenticated
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.store.database import Database

CHECK_SECONDS = 1.0


class Session:
    """One use of a credential, such as a request. Once refused, it stays so."""

    def __init__(self, credential: Credential) -> None:
        self.credential = credential
        self.began = time.monotonic()
        self._refusal: PerdureError | None = None
        self._wait: asyncio.Timeout | None = None

    @property
    def refused(self) -> bool:
        return self._refusal is not None

    def refuse(self, refusal: PerdureError) -> None:
        if self._refusal is None:
            self._refusal = refusal
            if self._wait:
                self._wait.reschedule(0)

    def raise_if_refused(self) -> None:
        if self._refusal:
            raise self._refusal from None

    @asynccontextmanager
    async def until_refused(self) -> AsyncIterator[None]:
        """Cancels the block at a refusal, and raises that."""
        self.raise_if_refused()
        try:
            async with asyncio.timeout(None) as self._wait:
                yield
        except TimeoutError:
            self.raise_if_refused()
            raise
        finally:
            self._wait = None


class AccessMonitor:
    def __init__(self, database: Database, settings: Settings, chores: Chores) -> None:
        self._database, self._settings = database, settings
        self._sessions: dict[User, set[Session]] = {}
        self._next_round: tuple[list[Session], asyncio.Task[None]] | None = None
        self._one_round = asyncio.Lock()
        chores.every(CHECK_SECONDS, self._check_watched)
        chores.every(CHECK_SECONDS, self._expire)  # Apart, since the database may be away.

    @contextmanager
    def watching(self, session: Session) -> Iterator[Session]:
        user = session.credential.user
        self._sessions.setdefault(user, set()).add(session)
        try:
            yield session
        finally:
            self._sessions[user].remove(session)
            if not self._sessions[user]:
                del self._sessions[user]

    def is_watching(self, user: User) -> bool:
        """If so, their access was checked within the last second."""
        return any(not session.refused for session in self._sessions.get(user, ()))

    async def check(self, session: Session) -> None:
        """Raise its refusal now, without waiting for the next round."""
        self._judge(session, await self._database.read(of_person, session.credential.user))
        session.raise_if_refused()

    async def check_with_other_runs(self, session: Session) -> None:
        """As `check`. All the runs that ask during one query share the next."""
        if self._next_round is None:
            asking: list[Session] = []
            self._next_round = asking, asyncio.create_task(self._check_in_turn(asking))
        asking, checking = self._next_round
        asking.append(session)
        await asyncio.shield(checking)
        session.raise_if_refused()

    async def _check_in_turn(self, asking: list[Session]) -> None:
        async with self._one_round:
            self._next_round = None
            await self._check_all(asking)

    async def _check_watched(self) -> None:
        # Copied first: a session that begins during the query may be newer than its answer.
        await self._check_all([each for sessions in self._sessions.values() for each in sessions])

    async def _check_all(self, sessions: list[Session]) -> None:
        if sessions:
            people = {session.credential.user for session in sessions}
            found = await self._database.read(of_people, people)
            for session in sessions:
                self._judge(session, found[session.credential.user])

    def _judge(self, session: Session, access: Access) -> None:
        user, key_id = session.credential.user, session.credential.key_id
        if key_id and key_id not in access.key_ids:
            session.refuse(Unauthenticated("This key has been revoked."))
        try:
            left = remaining_authority(self._settings, user, access)
            if left.admin != user.admin:
                message = f"This began with an admin key of {user.id!r}, which has been revoked."
                session.refuse(Forbidden(message, code="admin_revoked"))
            elif lost := sorted(set(user.roles) - set(left.roles)):
                message = f"This began with the role {lost[0]!r}, which {user.id!r} has lost."
                session.refuse(Forbidden(message, code="role_revoked"))
        except Forbidden as refusal:
            session.refuse(refusal)

    async def _expire(self) -> None:
        now = time.time()
        for sessions in self._sessions.values():
            for session in sessions:
                if (end := session.credential.expires_at) and end <= now:
                    message = "This token has expired. The run goes on: read it with a new token."
                    session.refuse(Unauthenticated(message, code="token_expired"))
