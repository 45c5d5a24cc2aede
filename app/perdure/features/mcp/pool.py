"""Connections that runs share, and that come back after a failure."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from perdure.core.chores import Chores
from perdure.core.imports import import_aside
from perdure.core.settings import Settings
from perdure.core.tools import ToolResult
from perdure.features.mcp.remote_tool import InputNeeded, Listener, Offer, Request
from perdure.features.mcp.target import Lost, ServerDown, Target, Unauthorized

if TYPE_CHECKING:
    from perdure.features.mcp.session import Session

SESSION = "perdure.features.mcp.session"  # It imports the SDK.

T = TypeVar("T")

MAX_IDLE = 256  # Each credential has a connection, and some are made anew for every run.
SHORT_WAIT_SECONDS = 3.0  # Of each attempt at a server that is known to be hung or busy.


class Pool:
    """Its methods raise ServerDown."""

    def __init__(self, settings: Settings, chores: Chores) -> None:
        chores.closing.push_async_callback(self.aclose)
        self._settings = settings
        self._connections: dict[Target, _Connection] = {}
        self._idle: dict[Target, asyncio.TimerHandle] = {}  # The longest unused comes first.
        self._sessions: set[Session] = set()

    async def list_tools(self, target: Target) -> Offer:
        """The same object for as long as the list is unchanged."""
        await import_aside(SESSION)
        with self._using(target) as connection:
            return await connection.list_tools()

    async def call(
        self, target: Target, request: Request, listener: Listener
    ) -> ToolResult | InputNeeded:
        await import_aside(SESSION)
        with self._using(target) as connection:
            return await connection.call(request, listener)

    async def aclose(self) -> None:
        for target in list(self._connections):
            self._drop(target)
        for session in self._sessions:
            session.close()
        await asyncio.gather(*(session.task for session in self._sessions))

    def _open(self, target: Target) -> "Session":
        from perdure.features.mcp.session import Session

        session = Session(target, self._settings)
        self._sessions.add(session)
        session.task.add_done_callback(lambda _: self._sessions.discard(session))
        return session

    @contextmanager
    def _using(self, target: Target) -> Iterator["_Connection"]:
        if timer := self._idle.pop(target, None):
            timer.cancel()
        if (connection := self._connections.get(target)) is None:
            connection = _Connection(lambda: self._open(target), self._settings.mcp_timeout_seconds)
            self._connections[target] = connection
        connection.users += 1
        try:
            yield connection
        finally:
            connection.users -= 1
            if not connection.users and self._connections.get(target) is connection:
                later = asyncio.get_running_loop().call_later
                self._idle[target] = later(self._settings.mcp_idle_seconds, self._drop, target)
                if len(self._idle) > MAX_IDLE:
                    self._drop(next(iter(self._idle)))

    def _drop(self, target: Target) -> None:
        if timer := self._idle.pop(target, None):
            timer.cancel()
        self._connections.pop(target).close()


class _Connection:
    """One session after another with the same target."""

    def __init__(self, open_session: Callable[[], "Session"], timeout: float) -> None:
        self._open_session, self._timeout = open_session, timeout
        self._session: Session | None = None
        self._listing: asyncio.Task[Offer] | None = None
        self._offer = Offer()
        self._calls = 0
        self._short_deadline = 0.0
        self._hung = self._closed = False
        self.users = 0

    async def list_tools(self) -> Offer:
        session = self._session
        if session and session.usable and monotonic() < session.listed_until:
            return self._offer
        if self._listing is None or self._listing.done():
            self._short_deadline = monotonic() + SHORT_WAIT_SECONDS
            self._listing = asyncio.create_task(self._list())
            self._listing.add_done_callback(lambda task: task.cancelled() or task.exception())
        # A server that does one thing at a time cannot list its tools during a call.
        busy = bool(self._calls and self._offer.tools)
        listing, short = self._listing, max(0, self._short_deadline - monotonic())
        await asyncio.wait([listing], timeout=short if busy or self._hung else None)
        if listing.done() and not listing.cancelled() and not (busy and self._hung):
            return listing.result()
        if busy:
            return self._offer
        raise self._silent()

    async def call(self, request: Request, listener: Listener) -> ToolResult | InputNeeded:
        self._calls += 1
        try:
            return await self._attempt(
                lambda session: session.call(request, listener),
                repeatable=request.tool.effect != "write",
            )
        except TimeoutError:
            raise self._silent() from None
        finally:
            self._calls -= 1

    def close(self) -> None:
        self._closed = True
        if self._listing:
            self._listing.cancel()
        if self._session:
            self._session.close()

    async def _list(self) -> Offer:
        hung = False
        try:
            async with asyncio.timeout(self._timeout):
                offer = await self._attempt(lambda session: session.list_tools(), repeatable=True)
        except TimeoutError:
            hung = True
            if self._session and not self._calls:
                self._session.retire()
            raise self._silent() from None
        finally:
            self._hung = hung
        if offer != self._offer:
            self._offer = offer
        return self._offer

    async def _attempt(self, send: Callable[["Session"], Awaitable[T]], *, repeatable: bool) -> T:
        try:
            return await self._send(send)
        except Lost as loss:
            if loss.sent and not repeatable:
                raise
            sent = loss.sent
        try:
            return await self._send(send)
        except ServerDown as failure:
            if isinstance(failure, Unauthorized) and not sent:
                raise
            raise ServerDown(str(failure), sent=sent or failure.sent) from None
        except TimeoutError:
            if sent:
                raise self._silent(sent=True) from None
            raise

    async def _send(self, send: Callable[["Session"], Awaitable[T]]) -> T:
        if self._closed:
            raise ServerDown("was disconnected, since Perdure is stopping")
        if self._session is None or not self._session.usable:
            self._session = self._open_session()
        session = self._session
        try:
            return await send(session)
        except Lost:
            session.retire()
            raise

    def _silent(self, *, sent: bool = False) -> ServerDown:
        return ServerDown(f"did not answer within {self._timeout:g} s", sent=sent)
