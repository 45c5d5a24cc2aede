"""Middleware: `async def (request, next) -> result`, around the whole of a run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from perdure.core.errors import MiddlewareError
from perdure.core.messages import Message
from perdure.core.result import Result
from perdure.core.values import dumps, well_formed
from perdure.features.shaping.request import request_of
from perdure.features.structured.shape import Shape, invalid_output
from perdure.run import events
from perdure.run.capability import Capability, Outcome
from perdure.run.results import settle_calls
from perdure.run.run import Run
from perdure.run.step import keep_partial
from perdure.web import views

logger = logging.getLogger("perdure")

Proceed = Callable[[], Awaitable[Outcome]]


async def middleware(run: Run) -> Capability | None:
    return Middleware(run) if run.agent.middleware else None


class Middleware(Capability):
    def __init__(self, run: Run) -> None:
        self._run = run

    async def drive(self, proceed: Proceed) -> Outcome:
        for function in reversed(self._run.agent.middleware):
            proceed = partial(_around, self._run, function, proceed)
        return await proceed()


async def _around(run: Run, function: Callable[..., Any], proceed: Proceed) -> Outcome:
    rest = Next(run, proceed)
    try:
        returned = await function(request_of(run), rest)
    except BaseException as error:
        await rest.close(error)
        raise
    await rest.close(None)
    return await _outcome_of(run, returned, rest)


class Next:
    """The rest of the run. It goes in the task that awaits it, so context variables reach tools."""

    def __init__(self, run: Run, proceed: Proceed) -> None:
        self._run, self._proceed = run, proceed
        self._owner = asyncio.current_task()
        self._detached: asyncio.Task[Any] | None = None
        self._called = self._returned = self._closed = False
        self._ended = asyncio.Event()
        self._failure: BaseException | None = None
        self.made: tuple[Outcome, Result[Any]] | None = None

    def __call__(self) -> Coroutine[None, None, Result[Any]]:
        again, self._called = self._called, True
        return self._go(again, self._returned)

    async def _go(self, again: bool, late: bool) -> Result[Any]:
        if late or self._closed:
            logger.error("A middleware's next() was refused: the middleware had already ended.")
            raise MiddlewareError("next() was called after its middleware had ended.")
        if again:
            raise MiddlewareError("next() works once, and this middleware has already called it.")
        if (task := asyncio.current_task()) is not self._owner:
            self._detached = task
        try:
            outcome = await self._proceed()
            self.made = outcome, await _result_of(self._run, outcome)
            return self.made[1]
        except BaseException as error:
            self._failure = error
            raise
        finally:
            self._ended.set()

    async def close(self, raised: BaseException | None) -> None:
        """A run cannot end while its loop goes on, so a detached one is awaited or cancelled."""
        self._returned = True
        try:
            if raised is None and self._called and not self._ended.is_set():
                await asyncio.sleep(0)  # Lets a task that was only just made begin.
                if self._detached:
                    await self._ended.wait()
        finally:
            self._closed = True
            if self._detached and not self._ended.is_set():
                self._detached.cancel()
                await self._ended.wait()
        # A middleware cannot swallow the run's cancellation, or its move to another server.
        if self._owner and self._owner.cancelling():
            raise asyncio.CancelledError
        if not isinstance(self._failure, Exception | asyncio.CancelledError | None):
            raise self._failure
        if self._detached and isinstance(self._failure, Exception) and self._failure is not raised:
            logger.error("A middleware's detached next() failed.", exc_info=self._failure)


async def _result_of(run: Run, outcome: Outcome) -> Result[Any]:
    if run.record.reply:  # A takeover must not find a call that was only half written.
        keep_partial(run.record)
        settle_calls(run.record, "the run ended first")
    await run.record.commit()
    stored = await run.database.read(views.result, run.row.key)
    del stored["error"]
    stored |= {
        "object": outcome.result,
        "status": outcome.status,
        "interrupts": outcome.interrupts,
        "usage": run.record.usage.json(),
        "metadata": stored["metadata"] | run.record.metadata,
    }
    shape = Shape.of(run)
    return Result.of(stored, shape and shape.type)


async def _outcome_of(run: Run, returned: object, rest: Next) -> Outcome:
    if isinstance(returned, str):
        return await _answer(run, returned, None)
    if not isinstance(returned, Result):
        raise MiddlewareError(
            f"A middleware must return a Result or text, not {type(returned).__name__}."
        )
    if rest.made is None:  # Another run's, as from a cache.
        return await _answer(run, returned.text, returned.object)
    outcome, made = rest.made
    run.record.metadata.update(to_jsonable_python(returned.metadata, fallback=str))
    changed = None if returned.object == made.object else returned.object
    if returned.text != made.text:
        return await _answer(run, returned.text, changed)
    return outcome if changed is None else replace(outcome, result=await _fitted(run, "", changed))


async def _answer(run: Run, text: str, value: object) -> Outcome:
    """End the run with the middleware's own words, after whatever has already been sent."""
    result = await _fitted(run, text, value)
    keep_partial(run.record)
    settle_calls(run.record, "a middleware answered first")
    for event in events.whole_message(
        run.record.add_message(Message("assistant", well_formed(text)))
    ):
        run.record.emit(event)
    run.record.save()
    return Outcome(result=result)


async def _fitted(run: Run, text: str, value: object) -> Any:
    """The run's result as JSON data. The schema binds a middleware as it does the model."""
    data = to_jsonable_python(value)
    if (shape := Shape.of(run)) is None:
        return data
    verdict = await shape.read(text if value is None else dumps(data))
    if verdict.errors:
        raise invalid_output(verdict.errors)
    return verdict.value
