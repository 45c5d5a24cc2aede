"""The person behind a request."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from perdure.core.values import Json

DEFAULT_TENANT = "default"


@dataclass(frozen=True, slots=True)
class User:
    id: str
    tenant: str = DEFAULT_TENANT
    admin: bool = False
    roles: Sequence[str] = ()

    def __post_init__(self) -> None:
        roles = [self.roles] if isinstance(self.roles, str) else self.roles
        object.__setattr__(self, "roles", tuple(sorted(set(roles))))  # So that it can be hashed.


@dataclass(frozen=True, slots=True)
class AuthorizationRequest:
    """A tool call, as an authorization policy is asked about it."""

    user: User
    agent: str
    project: str | None
    tool: str
    arguments: Json


AuthorizationPolicy = Callable[[AuthorizationRequest], bool | Awaitable[bool]]

LOCAL_USER = User("local", admin=True)
