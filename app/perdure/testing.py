"""For tests of your own agents: a scripted model, waits, replays and evals.

Pytest loads this as a plugin, so it imports the rest of Perdure only when a test asks for it.
"""

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pytest

if TYPE_CHECKING:
    from perdure.core.identity import User
    from perdure.core.model import ModelRequest
    from perdure.core.reply import Reply
    from perdure.core.result import Result
    from perdure.replay.steering import Steering

__all__ = ["ScriptedModel", "answer", "call", "signal", "skip_time"]


@dataclass(frozen=True, slots=True)
class _Call:
    name: str
    arguments: dict[str, Any]


def call(tool: str, /, **arguments: Any) -> _Call:
    """A part of a reply that calls a tool."""
    return _Call(tool, arguments)


@dataclass(frozen=True, slots=True)
class _Request:
    system: str
    tools: list[str]
    messages: list[dict[str, Any]]  # AG-UI's.


class ScriptedModel:
    """Inside `with`, this answers for every model in the process."""

    def __init__(self) -> None:
        from perdure.core.model import ModelInfo, Tariff

        self.info = ModelInfo("scripted/test", tariffs=[Tariff.free("scripted/test")])
        self.requests: list[_Request] = []
        self._replies: list[tuple[str | _Call, ...]] = []

    def reply(self, *parts: str | _Call) -> Self:
        """Queue the answer to one request."""
        self._replies.append(parts)
        return self

    async def stream(self, request: "ModelRequest", reply: "Reply") -> None:
        from perdure.core.errors import ModelError
        from perdure.run.events import to_agui

        told = [each.block for each in request.context if each.topic != "runtime_context"]
        system = "\n\n".join(filter(None, [*(part.text for part in request.system), *told]))
        self.requests.append(
            _Request(system, [t.name for t in request.tools], to_agui(request.messages))
        )
        if not self._replies:
            raise ModelError(f"The script has no reply for request {len(self.requests)}.")
        for key, part in enumerate(self._replies.pop(0)):
            if isinstance(part, str):
                reply.text(part)
            else:
                reply.call(key, None, part.name)
                reply.arguments(key, json.dumps(part.arguments))

    def __enter__(self) -> Self:
        from perdure.models.registry import Models

        self._replaced, Models.stand_in = Models.stand_in, self
        return self

    def __exit__(self, *_: object) -> None:
        from perdure.models.registry import Models

        Models.stand_in = self._replaced


async def signal(
    key: str, payload: object = None, *, tenant: str = "default"
) -> "list[Result[Any]]":
    """Send a signal. Returns the results of the runs that go on because of it."""
    from perdure.run.context import as_json

    return await _steer(lambda steering: steering.signal(tenant, key, as_json(payload)))


async def skip_time(seconds: float) -> "list[Result[Any]]":
    """Let this much time pass for every waiting call. Returns as `signal` does."""
    return await _steer(lambda steering: steering.skip_time(seconds))


async def answer(by: "User | None" = None, /, **payload: Any) -> "list[Result[Any]]":
    """Answer the oldest question of a waiting call that `by` may. Returns as `signal` does."""
    from perdure.core.identity import LOCAL_USER

    return await _steer(lambda steering: steering.answer(by or LOCAL_USER, payload))


async def _steer(
    move: "Callable[[Steering], Coroutine[Any, Any, list[Result[Any]]]]",
) -> "list[Result[Any]]":
    from perdure import process
    from perdure.replay.steering import Steering

    return await process.with_parts(lambda parts: move(parts.get(Steering)))


@pytest.fixture
def perdure_model() -> Iterator[ScriptedModel]:
    """A ScriptedModel that answers for every model during the test."""
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def perdure_replay() -> Callable[..., None]:
    """`perdure_replay(file, real_tools=False)` fails the test, with a diff, if the run changed."""

    def check(file: str | Path, *, real_tools: bool = False, **registered: Any) -> None:
        from perdure import process
        from perdure.core.host import Host
        from perdure.replay.player import replay

        played = replay(process.current_project(), Path(file), real_tools, Host(**registered))
        if changes := asyncio.run(played):
            pytest.fail(changes, pytrace=False)

    return check


@pytest.fixture
def perdure_eval() -> Callable[..., dict[str, Any]]:
    """`perdure_eval(*paths)` runs cases on the real model, and returns the report as JSON data.

    Below `min_pass` it fails the test. Further keywords are those of `create_app`.
    """

    def check(
        *paths: str | Path,
        min_pass: float = 1,
        model: str | None = None,
        version: str | None = None,
        repeat: int = 1,
        concurrency: int = 4,
        timeout: float = 300,
        judge: str | None = None,
        real_tools: bool = False,
        **registered: Any,
    ) -> dict[str, Any]:
        from perdure import process
        from perdure.core.host import Host
        from perdure.evaluating import evaluate
        from perdure.features.evals.loading import load_cases
        from perdure.features.evals.plan import Plan, read_rate
        from perdure.features.evals.printing import as_text

        loaded, least = process.current_project(), read_rate(str(min_pass))
        cases = load_cases([*map(Path, paths)], loaded.project, loaded.settings)
        models, versions = [model] if model else [], [version] if version else []
        plan = Plan(models, versions, repeat, concurrency, timeout, judge, real_tools)
        report = asyncio.run(evaluate(loaded, Host(**registered), cases, plan))
        if not report.reaches(least):
            pytest.fail(as_text(report), pytrace=False)
        return report.model_dump(mode="json", by_alias=True)

    return check
