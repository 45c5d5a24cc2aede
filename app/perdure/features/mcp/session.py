"""One session with a server, through the official SDK, which takes a second to import.

The SDK's cancel scopes must be left in the task that entered them. So a session lives in a task
of its own, and no run, cancelled or not, ever enters or leaves one.
"""

import asyncio
import contextvars
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version
from time import monotonic
from typing import Any, TypeVar

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from perdure.core.settings import Settings
from perdure.core.tools import Effect, ToolResult
from perdure.core.values import Json
from perdure.features.mcp.callers import Callers
from perdure.features.mcp.http import (
    Challenged,
    Failed,
    McpHttpClient,
    NotStreamable,
    Refused,
    SessionUnknown,
    SseHttpClient,
)
from perdure.features.mcp.oddities import readable_listing, readable_result
from perdure.features.mcp.remote_tool import InputNeeded, Listener, Offer, RemoteTool, Request
from perdure.features.mcp.results import read_result
from perdure.features.mcp.target import Lost, ServerDown, Target, Unauthorized

T = TypeVar("T")

MAX_TOOLS = 10_000
CLOSING_SECONDS = 3
NO_ANSWER = ("Connection closed", "Unexpected content type", "Server returned an error response")
PERDURE = types.Implementation(name="perdure", version=version("perdure"))
OLDEST_CHECKED = "2025-11-25"  # What the SDK reads an answer as, until a version is agreed.

# Each request has a task of its own, whose context the SDK carries to its middleware.
_listener = contextvars.ContextVar[Listener]("listener")
_left_out = contextvars.ContextVar[dict[str, str]]("left_out")


class Session:
    """Its methods raise ServerDown, or Lost if a new session may do better."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self._target, self._settings = target, settings
        self._client: Client | None = None
        self._failure: ServerDown = Lost("closed the connection", sent=False)
        self._settled = asyncio.Event()
        self._life = anyio.CancelScope()
        self._ended = asyncio.Event()
        self._requests: set[asyncio.Task[Any]] = set()
        self._retired = False
        self._changes = 0
        self._callers = Callers()
        self._refusal: Exception | None = None  # Of the only request that was under way.
        self.listed_until = 0.0  # How long the last list of tools is known to hold.
        # An empty context, or it would keep that of the run which happened to come first.
        self.task = asyncio.create_task(self._live(), context=contextvars.Context())

    @property
    def usable(self) -> bool:
        return not (self._retired or self._ended.is_set())

    def retire(self) -> None:
        """Close once the requests under way have ended."""
        self._retired = True
        if not self._requests:
            self.close()

    def close(self) -> None:
        self._ended.set()
        grace = CLOSING_SECONDS if self._client else 0
        self._life.deadline = min(self._life.deadline, anyio.current_time() + grace)

    async def list_tools(self) -> Offer:
        return await self._request(self._list_tools)

    async def call(self, request: Request, listener: Listener) -> ToolResult | InputNeeded:
        async def call(client: Client) -> ToolResult | InputNeeded:
            _listener.set(listener)
            try:
                with self._callers.calling(listener):
                    return await self._call(client, request, listener)
            except MCPError as error:
                if isinstance(error, ConnectionClosedError) or _stands_for_no_answer(error):
                    raise
                if error.code == types.URL_ELICITATION_REQUIRED:
                    data = types.ElicitationRequiredErrorData.model_validate(error.data)
                    return InputNeeded({str(n): _wire(e) for n, e in enumerate(data.elicitations)})
                self.listed_until = 0  # The tool may have been withdrawn.
                return ToolResult(f"{error.message} (MCP error {error.code})", failed=True)

        return await self._request(call)

    async def _call(
        self, client: Client, request: Request, listener: Listener
    ) -> ToolResult | InputNeeded:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            listener.progress(message or "", progress=progress, total=total)

        replies = request.replies if client.protocol_version in MODERN_PROTOCOL_VERSIONS else None
        send = partial(
            client.session.call_tool,
            request.tool.name,
            request.arguments,
            progress_callback=report,
            input_responses={key: types.ElicitResult(**reply) for key, reply in replies.items()}
            if replies
            else None,
            request_state=request.state,
            allow_input_required=True,
        )
        try:
            result = await send()
        except MCPError as error:
            if error.code != types.HEADER_MISMATCH:
                raise
            await self._list_tools(
                client
            )  # A new session has not seen which arguments are headers.
            result = await send()
        if isinstance(result, types.CallToolResult):
            return read_result(result)
        asked = result.input_requests or {}
        questions = {
            k: _wire(r.params) for k, r in asked.items() if isinstance(r, types.ElicitRequest)
        }
        if len(questions) < len(asked):
            return ToolResult("The server needs sampling or roots, which it cannot have.", True)
        return InputNeeded(questions, result.request_state)

    async def _elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        """The SDK carries a call's context only to what comes on that call's own stream."""
        if (listener := _listener.get(None) or self._callers.only_one()) is None:
            message = "The client cannot tell which of its calls this question belongs to."
            self._callers.warn_all("asked a question that could be meant for another call")
            return types.ErrorData(code=types.INVALID_REQUEST, message=message)
        with self._callers.waiting(listener):
            return types.ElicitResult(**await listener.ask(_wire(params)))

    async def _list_tools(self, client: Client) -> Offer:
        if (offer := client.server_capabilities.tools) is None:
            return Offer()
        changes, tools, cursors, cursor = self._changes, {}, set(), None
        _left_out.set(left_out := dict[str, str]())
        while True:
            page = await client.list_tools(cursor=cursor)
            tools.update({tool.name: _read_tool(tool) for tool in page.tools})
            if len(tools) + len(left_out) > MAX_TOOLS:
                raise ServerDown(f"lists more than {MAX_TOOLS} tools")
            if not (cursor := page.next_cursor):
                break
            if cursor in cursors:
                raise ServerDown("lists its tools in pages that never end")
            cursors.add(cursor)
        # Over HTTP a notice of a change can be lost, and newer servers send none unasked.
        notifies = self._target.command and client.protocol_version not in MODERN_PROTOCOL_VERSIONS
        if changes == self._changes:
            seconds = float("inf") if notifies and offer.list_changed else (page.ttl_ms or 0) / 1000
            self.listed_until = monotonic() + seconds
        reasons = tuple(each for each in left_out.items() if each[0] not in tools)
        return Offer(tuple(tools.values()), reasons, (client.instructions or "").strip())

    async def _request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(self._settings.mcp_timeout_seconds):
                await self._settled.wait()
        except TimeoutError:
            self.close()
            raise
        if self._client is None or self._ended.is_set():
            raise self._failure
        task = asyncio.ensure_future(send(self._client))
        self._requests.add(task)
        task.add_done_callback(self._request_ended)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            task.cancel()  # The SDK tells the server, which the run need not wait for.
            self.listed_until = 0  # If it hangs, the next run's listing finds that out.
            raise
        except Exception as error:
            raise _explain(self._refusal or error) from None

    def _request_ended(self, task: asyncio.Task[Any]) -> None:
        self._requests.discard(task)
        if not task.cancelled():
            task.exception()  # Its caller may have left.
        if self._retired:
            self.retire()

    async def _live(self) -> None:
        try:
            with self._life:
                await (self._serve_stdio() if self._target.command else self._serve_http())
        except Exception as error:
            if self._client is None:
                self._failure = _explain_start(error, self._target)
        finally:
            self._ended.set()
            self._settled.set()

    async def _serve(self, transport: Any, mode: str = "auto") -> None:
        async with Client(
            transport,
            mode=mode,
            client_info=PERDURE,
            message_handler=self._notice,
            middleware=[_made_readable],
            elicitation_callback=self._elicit,
            cache=None,
            validate_tool_results=False,  # A call that ran must not be told as failed.
        ) as self._client:
            self._settled.set()
            await self._ended.wait()

    async def _serve_stdio(self) -> None:
        """The old handshake first: some servers exit, or say nothing, at any other opening."""
        try:
            await self._serve(self._stdio(), "legacy")
        except Exception as error:
            refusal = _first(error)
            if self._ended.is_set() or not isinstance(refusal, MCPError):
                raise
            await self._serve(self._stdio())

    async def _serve_http(self) -> None:
        """The specification's way to tell the two transports apart, where none was named."""
        protocols = self._target.protocols
        if protocols == ("sse",):
            return await self._serve(self._sse(), "legacy")
        try:
            await self._serve(self._http())
        except Exception as error:
            if "sse" not in protocols or not isinstance(_cause(error), NotStreamable):
                raise
            try:
                await self._serve(self._sse(), "legacy")
            except Exception as second:
                if isinstance(_cause(second), Challenged):
                    raise
                raise error from error.__cause__

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._changes += 1
            self.listed_until = 0

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async with (
            McpHttpClient(self._target, self._settings) as http,
            streamable_http_client(
                self._target.url,
                http_client=http,
                max_sse_event_size=self._settings.max_request_bytes,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def _sse(self) -> AbstractAsyncContextManager[Any]:
        def broken(error: Exception) -> None:
            self._refusal = error if len(self._requests) == 1 else None
            self.close()

        streams = sse_client(
            self._target.url,
            httpx_client_factory=lambda *_, **__: SseHttpClient(
                self._target, self._settings, broken
            ),
            max_sse_event_size=self._settings.max_request_bytes,
        )
        return self._watched(streams)

    def _stdio(self) -> AbstractAsyncContextManager[Any]:
        command, *args = self._target.command
        env, cwd = dict(self._target.env), self._target.cwd
        server = StdioServerParameters(command=command, args=args, env=env, cwd=cwd)
        return self._watched(stdio_client(server, errlog=sys.__stderr__ or sys.stderr))

    @asynccontextmanager
    async def _watched(self, streams: AbstractAsyncContextManager[Any]) -> AsyncIterator[Any]:
        """The SDK tells nobody that a process or a stream has ended, so it is read through here."""
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in output:
                    await sender.send(message)
                self._ended.set()

        async with streams as (output, input_), receiver, anyio.create_task_group() as tasks:
            tasks.start_soon(relay)
            yield receiver, input_
            tasks.cancel_scope.cancel()


async def _made_readable(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    answer = await send(message)
    version = message.context.protocol_version or OLDEST_CHECKED
    if message.method == "tools/call":
        return readable_result(answer, version, _listener.get().warn)
    if message.method == "tools/list":
        return await asyncio.to_thread(readable_listing, answer, version, _left_out.get({}))
    return answer


def _wire(params: types.ElicitRequestParams) -> Json:
    asked = params.model_dump(by_alias=True, mode="json", exclude_none=True)
    return {key: asked[key] for key in ("message", "requestedSchema", "url") if key in asked}


def _read_tool(tool: types.Tool) -> RemoteTool:
    hints = tool.annotations or types.ToolAnnotations()
    effect: Effect = "idempotent" if hints.idempotent_hint else "write"
    return RemoteTool(
        tool.name,
        tool.description or tool.title or "",
        tool.input_schema,
        "read" if hints.read_only_hint else effect,
    )


def _stands_for_no_answer(error: MCPError) -> bool:
    """The SDK and gateways report an answer that was lost or cut short as the server's error."""
    if error.code in (types.PARSE_ERROR, types.REQUEST_TIMEOUT):
        return True
    return error.message.removeprefix(f"MCP error {error.code}: ").startswith(NO_ANSWER)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _cause(error: BaseException) -> BaseException | None:
    error = _first(error)
    return error.__cause__ if isinstance(error, ConnectionClosedError) else error


def _explain(error: BaseException) -> ServerDown:
    error = _first(error)
    match _cause(error):
        case SessionUnknown() as cause:
            return Lost(str(cause), sent=False)
        case Challenged() as cause:
            return Unauthorized(str(cause), cause.params)
        case Failed() as cause:
            return ServerDown(str(cause), sent=not isinstance(cause, Refused))
        case httpx2.ConnectError() | httpx2.ConnectTimeout() as cause:
            return Lost(f"cannot be reached: {str(cause) or 'no answer'}", sent=False)
    if isinstance(error, ServerDown):
        return error
    if isinstance(error, ConnectionClosedError | httpx2.TransportError):
        return Lost("closed the connection", sent=True)
    if isinstance(error, MCPError):
        return ServerDown(f"answered with an error: {error.message}", sent=True)
    return ServerDown(f"sent an answer that cannot be read ({type(error).__name__})", sent=True)


def _explain_start(error: Exception, target: Target) -> ServerDown:
    if target.command and isinstance(error, OSError | ValueError):
        return ServerDown(f"could not be started: {error}")
    failure = _explain(error)
    if target.command and isinstance(failure, Lost):
        return ServerDown("exited as it started. What it printed is in the log")
    return failure if isinstance(failure, Unauthorized) else ServerDown(str(failure))
