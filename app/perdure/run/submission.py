"""A request for a run, from whichever face."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.errors import InvalidRequest
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.core.values import Json, new_id
from perdure.store.rows import RunRow

incoming_traceparent = ContextVar[str | None]("incoming_traceparent", default=None)


@dataclass(slots=True)
class Submission:
    """`options` is JSON data that is stored with the run, and passes to one that resumes it.

    It is a union of `Option.given`. Faces give each themselves, and never copy a client's.
    """

    agent: str | AgentDefinition  # A definition lives in this process alone.
    user: User
    messages: Sequence[Message] = ()
    thread_id: str = field(default_factory=new_id)
    run_id: str = field(default_factory=new_id)  # A known one gives that run, and starts none.
    options: Json = field(default_factory=dict)
    local: Mapping[str, Any] = field(default_factory=dict)  # Objects, lost in a takeover.
    resume: Sequence[Json] = ()  # AG-UI's: {interruptId, status, payload?}, and our `by`
    resume_in_part: bool = False  # Other interrupts may stay open.
    background: bool = False
    inbox: bool = False
    on_busy: Literal["interrupt", "queue", "reject"] | None = None
    parent: RunRow | None = None  # The run that delegates to this one.
    continues: int | None = None  # The key of the run whose wait it goes on with.
    # Called with the new run, in the transaction that creates it. It may raise, to refuse.
    also: Callable[[sa.Connection, RunRow], object] | None = None

    def check_ids(self, settings: Settings) -> None:
        check_id("threadId", self.thread_id, settings)
        check_id("runId", self.run_id, settings)
        for message in self.messages:
            check_id("messages.id", message.id, settings)
            for call in message.tool_calls:
                check_id("messages.toolCalls.id", call.id, settings)


def check_id(field: str, name: str, settings: Settings) -> None:
    if not 0 < len(name) <= settings.max_id_length:
        raise InvalidRequest(f"{field}: must have 1 to {settings.max_id_length} characters.")


def trace_parent() -> Json:
    """The caller's span, as options. It is all of the caller's context that reaches a run."""
    carrier: Json = {}
    if "opentelemetry.sdk.trace" in sys.modules:  # Or nothing could have recorded a span.
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        propagator = TraceContextTextMapPropagator()
        propagator.inject(carrier)  # A host app's own span comes first.
        if not carrier and (header := incoming_traceparent.get()):
            propagator.inject(carrier, propagator.extract({"traceparent": header}))
    return carrier
