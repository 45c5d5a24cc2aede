"""The rows of the log's tables. `tables.py` says what each column holds."""

from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

from perdure.core.values import Json

RunStatus = Literal[
    "queued", "running", "completed", "interrupted", "waiting", "failed", "cancelled", "joined"
]


class Waiting(TypedDict):
    """How to go on with a turn that has stopped for answers."""

    turn: int
    calls: list[str]  # Those that the client is to run.
    private: Json
    options: Json


class StoredOutcome(TypedDict):
    result: Any
    error: Json | None
    interrupts: list[Json]
    pendingToolCallIds: list[str]
    usage: Json
    metadata: Json
    usageByModel: NotRequired[dict[str, Json]]  # A delegate's, for its caller to add to its own.
    taker: NotRequired[str]  # All that a `joined` run has.


@dataclass(frozen=True, slots=True)
class ThreadRow:
    key: int
    tenant: str
    id: str
    owner: str
    agent: str
    title: str
    metadata: Json | None
    pinned: int | None
    pinned_file: str | None
    parent: int | None
    root: int | None
    head: int
    size: int
    state: Json | None
    slots: Json | None = field(metadata={"column": "carry"})
    waiting: Waiting | None
    created_at: int
    updated_at: int

    @property
    def top(self) -> int:
        """The key of the thread that a person sees: its own, or for a delegate's its root."""
        return self.root or self.key


@dataclass(frozen=True, slots=True)
class RunRow:
    key: int
    tenant: str
    id: str
    owner: str
    admin: bool
    roles: list[str] | None
    thread_key: int
    thread_owner: str | None
    agent: str
    version: str
    parent: int | None
    continues: int | None
    status: RunStatus
    background: bool
    inbox: bool
    executor: str | None
    epoch: int
    crashes: int
    cancelling: bool
    has_preferences: bool = field(metadata={"column": "tailored"})
    options: Json
    input: list[Json] | None
    start_head: int | None
    outcome: StoredOutcome | None
    created_at: int
    ended_at: int | None


@dataclass(frozen=True, slots=True)
class DescribedRun(RunRow):
    thread_id: str
    thread_title: str
    parent_id: str | None
    continues_id: str | None
    continued_by_id: str | None


@dataclass(frozen=True, slots=True)
class MessagePlace:
    """Where a message stands in its thread's tree."""

    seq: int
    parent: int
    id: str
    digest: str
    lineage: str
    turn: int | None


@dataclass(frozen=True, slots=True)
class MessageRow(MessagePlace):
    thread_key: int
    run_key: int | None
    body: Json
    private: Json | None
    author: str | None
    run_id: str | None
    created_at: int | None


@dataclass(frozen=True, slots=True)
class InterruptRow:
    key: int
    id: str
    thread_key: int
    run_key: int
    turn: int
    version: str
    signature: str | None
    requester: str | None
    body: Json
    status: Literal["open", "resolved", "cancelled"]
    payload: Any
    answered_by: str | None
    resumed_by: int | None
    wait: str | None
    approvers: str | None
    created_at: int
    expires_at: int

    @property
    def withdrawn(self) -> bool:
        """Unlike a dismissal, that ends its turn."""
        return self.status == "cancelled" and self.resumed_by is None

    @property
    def decision(self) -> str:
        """Of one that is no longer open."""
        if self.status != "resolved":
            return "withdraw" if self.withdrawn else "dismiss"
        if "approved" not in self.body.get("responseSchema", {}).get("required", ()):
            return "answer"
        return "approve" if self.payload["approved"] else "deny"


@dataclass(frozen=True, slots=True)
class DescribedInterrupt(InterruptRow):
    thread_id: str
    agent: str
    run_id: str | None
    resumed_by_id: str | None
