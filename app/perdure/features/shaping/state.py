"""`resolve_runtime_state`: the user's say, before each step, on the prompt and the context."""

import copy
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from perdure.core.calling import call_user
from perdure.core.errors import ConfigError
from perdure.core.hooks import RuntimeState
from perdure.core.messages import Message
from perdure.core.model import ModelRequest, SystemPart
from perdure.core.slots import Slot
from perdure.core.values import Json, dumps
from perdure.features.shaping.request import request_of
from perdure.run.capability import Capability
from perdure.run.prompt import client_context, system_parts
from perdure.run.run import Run


class ChangedContext(TypedDict):
    run: str  # The id of the run for which it was changed.
    entries: list[Json]


CHANGED_CONTEXT = Slot[ChangedContext]("context", lasts="turn")
BETWEEN = "\n\n"


async def runtime_state(run: Run) -> Capability | None:
    resolve = run.agent.resolve_runtime_state
    return Resolved(run, resolve) if resolve else None


class Resolved(Capability):
    def __init__(self, run: Run, resolve: Callable[..., Any]) -> None:
        self._run, self._resolve = run, resolve

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        run = self._run
        sections = [part for part in request.system if part not in run.system]
        if (kept := CHANGED_CONTEXT.get(run)) and kept["run"] == run.id:
            run.record.context = kept["entries"]
        parts, text = list(run.system), BETWEEN.join(part.text for part in run.system)
        given = copy.deepcopy((parts, run.record.context))
        state = RuntimeState(request_of(run), run.record.checkpoint.step, text, *given)
        changes = _checked(await call_user(self._resolve, state))
        if "context" in changes:
            run.record.context = _entries(changes["context"])
            CHANGED_CONTEXT.set(run, ChangedContext(run=run.id, entries=run.record.context))
        if (system := changes.get("parts", changes.get("system"))) is not None:
            parts = _retold(parts, system) if isinstance(system, str) else system_parts(system)
        context = [each for each in request.context if each.topic != "client_context"]
        context[-1:-1] = client_context(run.record.context)  # The clock has the last word.
        return await proceed(replace(request, system=[*parts, *sections], context=context))


def _checked(changes: object) -> Mapping[str, Any]:
    if changes is None:
        return {}
    if isinstance(changes, Mapping):
        keys = set(changes) - {"context"}
        if keys <= {"system"} or keys == {"parts"}:
            return changes
    raise ConfigError(
        "resolve_runtime_state must return None, or a dict with `context` and one of "
        "`system` and `parts`, each optional."
    )


def _entries(context: Any) -> list[Json]:
    try:
        return [
            {"description": str(entry["description"]), "value": _as_text(entry["value"])}
            for entry in context
        ]
    except (TypeError, KeyError):
        message = "resolve_runtime_state: `context` must be a list of {description, value}."
        raise ConfigError(message) from None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else dumps(value)


def _retold(parts: Sequence[SystemPart], text: str) -> list[SystemPart]:
    """The new text as parts. Those of the old that it still holds keep their metadata."""
    retold = []
    for part in parts:
        before, found, after = text.partition(part.text)
        starts_line = not before or before.endswith("\n")
        if found and starts_line and (not after or after[0].isspace()):
            retold += [SystemPart(before.strip()), part]
            text = after.lstrip()
    return system_parts([*retold, text])
