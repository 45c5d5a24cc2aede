"""Calling a user's function, sync or async, without ever blocking the event loop."""

import asyncio
import contextlib
import contextvars
import inspect
import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

# For the log. It passes to the threads in which a user's functions run.
current_run_id: ContextVar[str | None] = ContextVar("current_run_id", default=None)


IDLE_SECONDS = 30.0

Job = tuple[Callable[[], Any], asyncio.Future[Any]]

# The inboxes of the threads that wait for work. The last to finish goes first, so the rest retire.
_idle: dict[SimpleQueue[Job], bool] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async function, or run a sync one in a thread with a copy of the context.

    asyncio's executor will not do: a few hung tools would fill it, and it is joined at exit.
    A cancelled sync call is abandoned to its thread.
    """
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        future = asyncio.get_running_loop().create_future()
        _submit((partial(contextvars.copy_context().run, function, *args, **kwargs), future))
        result, error = await future
        if error is not None:
            raise error
        return await result if inspect.isawaitable(result) else result
    except SystemExit as stop:  # Left alone, it would stop the server.
        raise RuntimeError(f"the function called exit({stop.code!r})") from stop


def _submit(job: Job) -> None:
    try:
        inbox, _ = _idle.popitem()
    except KeyError:
        inbox = SimpleQueue()
        threading.Thread(target=_work, args=(inbox,), name="perdure-call", daemon=True).start()
    inbox.put(job)


def _work(inbox: SimpleQueue[Job]) -> None:
    while True:
        try:
            _run(inbox, *inbox.get(timeout=IDLE_SECONDS))
        except Empty:
            if _idle.pop(inbox, False):  # Otherwise it was just taken, and a job is on its way.
                return


def _run(inbox: SimpleQueue[Job], call: Callable[[], Any], future: asyncio.Future[Any]) -> None:
    outcome: tuple[Any, BaseException | None]
    try:
        outcome = call(), None
    except BaseException as error:
        outcome = None, error
    _idle[inbox] = True
    with contextlib.suppress(RuntimeError):  # The loop has closed.
        future.get_loop().call_soon_threadsafe(_settle, future, outcome)


def _settle(future: asyncio.Future[Any], outcome: object) -> None:
    if not future.done():
        future.set_result(outcome)
