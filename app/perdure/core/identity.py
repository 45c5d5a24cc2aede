"""The person behind a request."""

from dataclasses import dataclass

DEFAULT_TENANT = "default"


@dataclass(frozen=True, slots=True)
class User:
    id: str
    tenant: str = DEFAULT_TENANT
    admin: bool = False


LOCAL_USER = User("local", admin=True)
