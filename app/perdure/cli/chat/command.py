"""Finding the server and the thread, and holding the conversation."""

import asyncio
import re
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path

import httpx2
from prompt_toolkit.patch_stdout import patch_stdout
from starlette.types import Receive, Scope, Send

from perdure.cli.chat import keyboard
from perdure.cli.chat.api import Api, path
from perdure.cli.chat.conversation import Conversation
from perdure.cli.chat.screen import Screen
from perdure.core.errors import ConfigError, InvalidRequest, NotFound, Unavailable
from perdure.core.values import new_id

TIMEOUT = httpx2.Timeout(10, read=60)  # An idle stream is pinged.
CALLBACK = re.compile(r"/oauth/\w+/callback")


async def chat(agent: str | None, url: str | None, key: str | None, thread_id: str | None) -> int:
    screen = Screen()
    async with AsyncExitStack() as stack:
        transport = None if url else await stack.enter_async_context(_own_server())
        http = httpx2.AsyncClient(
            base_url=_address(url or "localhost"),
            headers=_credentials(key),
            transport=transport,
            timeout=TIMEOUT,
        )
        api = Api(await stack.enter_async_context(http), screen.note)
        agent, known = await _choose(api, agent, thread_id)
        thread_id = thread_id or new_id()
        conversation = Conversation(api, screen, agent, thread_id)
        if screen.is_terminal:
            screen.note(f"{agent}, thread {thread_id}. Ctrl-C cancels a run, and Ctrl-D leaves.")
            stack.enter_context(patch_stdout(raw=True))
            reader = asyncio.create_task(keyboard.read_terminal(screen, conversation.typed))
            stack.push_async_callback(asyncio.wait, [reader])
            stack.callback(reader.cancel)
        else:  # Each line is a turn, or the answer to a question.
            keyboard.read_pipe(
                conversation.lines.put_nowait, lambda: conversation.typed(keyboard.Key.INTERRUPT)
            )
        try:
            await conversation.hold(attach=known)
        except Unavailable as error:
            raise Unavailable(f"{error.message} Use --thread {thread_id}") from None
    return int(conversation.failed and not screen.is_terminal)


def _address(url: str) -> httpx2.URL:
    """The console's address will do, since that is the one in a person's browser."""
    try:
        address = httpx2.URL(url if "://" in url else f"http://{url}")
    except httpx2.InvalidURL as error:
        raise InvalidRequest(f"--url is not an address. {error}") from None
    if address.scheme not in ("http", "https") or not address.host:
        raise InvalidRequest("--url is not an address, like https://agents.example.")
    service = address.path.rstrip("/").removesuffix("/ui")
    return address.copy_with(path=service, query=None, fragment=None)


def _credentials(key: str | None) -> dict[str, str]:
    if not (key := (key or "").strip()):
        return {}
    if not (key.isascii() and key.isprintable()):
        raise InvalidRequest("--key holds a character that no key has. Copy it again.")
    return {"authorization": f"Bearer {key}"}


async def _choose(api: Api, agent: str | None, thread_id: str | None) -> tuple[str, bool]:
    """The agent, and whether the thread exists."""
    if thread_id:
        with suppress(NotFound):
            thread = await api.call("GET", path("threads", thread_id))
            if agent not in (None, thread["agent"]):
                raise InvalidRequest(f"That thread belongs to the agent {thread['agent']!r}.")
            return thread["agent"], True
    if agent is None:
        ids = [each["id"] for each in (await api.call("GET", path("agents")))["items"]]
        if len(ids) != 1 and "assistant" not in ids:
            raise InvalidRequest(f"Name an agent. There are: {', '.join(ids) or 'none'}.")
        agent = ids[0] if len(ids) == 1 else "assistant"
    return (await api.call("GET", path("agents", agent)))["id"], False


@asynccontextmanager
async def _own_server() -> AsyncIterator[httpx2.AsyncHTTPTransport]:
    """The project's service, on a socket that only this user can open."""
    import uvicorn
    from starlette.responses import Response

    from perdure import hosting
    from perdure.app import FEATURES, app_for
    from perdure.cli.project import enter, stand_in_if_empty
    from perdure.core.host import Host
    from perdure.web.addresses import Addresses

    service = hosting.Server(FEATURES, enter(), Host(terminal_folder=Path.cwd()))
    stand_in_if_empty(service.loaded.project)
    try:
        runtime = await service.runtime()
    except ConfigError as error:
        if error.code != "database_in_use":
            raise
        message = "A server is running this project. Join it: perdure chat --url localhost:8000"
        raise ConfigError(message) from None
    app = app_for(service)

    async def entry(scope: Scope, receive: Receive, send: Send) -> None:
        """A browser comes back from a sign-in by TCP, where anyone on this machine could call."""
        is_ours = not (scope["server"] and scope["server"][1])
        is_let_in = is_ours or CALLBACK.fullmatch(scope["path"])
        await (app if is_let_in else Response(status_code=404))(scope, receive, send)

    config = uvicorn.Config(entry, lifespan="off", log_config=None, ws="none")
    server = uvicorn.Server(config)
    server.capture_signals = nullcontext  # type: ignore[assignment,method-assign]
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX) as listener,
        socket.create_server(("127.0.0.1", 0)) as for_browsers,
    ):
        listener.bind(f"{folder}/socket")
        listener.listen()
        runtime.parts.get(Addresses).fixed = f"http://127.0.0.1:{for_browsers.getsockname()[1]}"
        serving = asyncio.create_task(server.serve([listener, for_browsers]))
        try:
            yield httpx2.AsyncHTTPTransport(uds=f"{folder}/socket")
        finally:
            await runtime.drain()
            server.should_exit = True
            await serving
            await service.aclose()
