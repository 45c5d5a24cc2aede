"""A tool, whatever its source, and what it is given when it runs."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar, overload

from perdure.core.identity import User
from perdure.core.messages import Content
from perdure.core.values import Json

T = TypeVar("T")

ActionEffect = Literal["read", "idempotent", "write"]
Effect = Literal[ActionEffect, "durable"]
# Roles, any one of which will do, or a function of the would-be approver and the requester.
Approvers = tuple[str, ...] | Callable[[User, User], bool | Awaitable[bool]]
# `client` and `provider` tools run elsewhere; `feature` tools come with a capability.
Source = Literal["project", "mcp", "builtin", "feature", "client", "provider"]


class ToolContext(Protocol):
    """Annotate a tool's parameter with this to receive it. The model does not see that one."""

    @property
    def run_id(self) -> str: ...

    @property
    def thread_id(self) -> str: ...

    @property
    def user(self) -> User: ...

    @property
    def idempotency_key(self) -> str:
        """The same for each attempt at this call, and different for every other call."""

    @property
    def cancelled(self) -> bool:
        """Whether nobody waits for the result any more. A long sync tool should check it."""

    @property
    def state(self) -> Json:
        """The state shared with the client. Change it in place; it is saved with the result."""

    def progress(self, message: str = "", **data: Any) -> None:
        """Tell the client how the call is going."""

    def cite(self, title: str, url: str) -> None:
        """Name a source of this call's result. The answer that follows carries it."""

    def secret(self, name: str) -> str:
        """A value from the vault. It is masked if it appears in the result."""

    @property
    def approved_by(self) -> str | None:
        """The id of the person who approved this call, if it needed approval."""

    @property
    def deps(self) -> Any:
        """What the host's `dependencies` gave for this call."""

    @property
    def metadata(self) -> Mapping[str, Any]:
        """The run's, as its request gave it."""

    @overload
    def once(
        self,
        name: str,
        fn: Callable[..., Awaitable[T]],
        /,
        *args: Any,
        effect: ActionEffect = "write",
        **kwargs: Any,
    ) -> Coroutine[Any, Any, T]: ...

    @overload
    def once(
        self,
        name: str,
        fn: Callable[..., T],
        /,
        *args: Any,
        effect: ActionEffect = "write",
        **kwargs: Any,
    ) -> Coroutine[Any, Any, T]: ...

    def once(
        self,
        name: str,
        fn: Callable[..., Any],
        /,
        *args: Any,
        effect: ActionEffect = "write",
        **kwargs: Any,
    ) -> Coroutine[Any, Any, Any]:
        """In a durable tool, call `fn`, or give what it gave when the tool last got here.

        If `fn` has a parameter `idempotency_key`, it gets one that is this action's own.
        """

    def sleep(self, name: str, seconds: float) -> Coroutine[Any, Any, None]:
        """In a durable tool, go on when this time has passed since the tool first got here."""

    def wait_for(self, key: str, timeout: float | None = None) -> Coroutine[Any, Any, Any]:
        """In a durable tool, the payload of the signal with this key. Raises TimeoutError."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    content: Content
    failed: bool = False
    unknown: bool = False  # It failed in a way that leaves open whether it took effect.


async def _runs_elsewhere(arguments: Json, context: Any) -> None:
    raise TypeError("this tool does not run on the server")


@dataclass(frozen=True, slots=True)
class Tool:
    name: str  # The id by which the model calls it.
    description: str
    parameters: Json
    # Gets what `validate` returned and a ToolContext. Returns a ToolResult, text or JSON data.
    run: Callable[[Json, Any], Awaitable[object]] = field(default=_runs_elsewhere, repr=False)
    # Raises ToolError on bad arguments. None checks them against `parameters`.
    validate: Callable[[Json], Json] | None = field(default=None, repr=False)
    effect: Effect = "write"
    # Whether a person must approve a call; a function gets the validated arguments.
    approval: bool | Callable[[Json], bool | Awaitable[bool]] = False
    approvers: Approvers | None = None  # Who alone may approve. None leaves it to the requester.
    timeout: float | None = None  # Seconds; None is the `tool_timeout_seconds` setting.
    category: str | None = None
    source: Source = "project"
    aliases: tuple[str, ...] = ()  # Other names by which a definition may mean it.
    delegates: bool = False  # It starts a run, whose own calls answer for what they change.
    runs_alone: bool = False  # A read that bears on later calls, and so keeps its place.
    asks_person: bool = False  # All that it does is put a question to the run's person.
    takes_context: bool = False  # A function of the user's that asks for a ToolContext.
    # It acts on nothing outside the run, which could not work without it: only a denial stops it.
    plumbing: bool = False
    for_helpers: bool = True  # False if it leaves something behind, or starts a helper.
    personal: bool = False  # It reads or writes what is one person's, such as their memories.
    reads_files: bool = False  # Its result is the text of the file that its `path` argument names.
    comes_with_skills: bool = False  # It loads a skill or uses one, so goes where skills go.
