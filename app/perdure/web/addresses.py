"""Where a person's browser reaches the service, for a run that must give them a link."""

import re

from starlette.requests import Request
from starlette.types import Scope

from perdure.core.identity import User
from perdure.core.settings import Settings

MAX_PEOPLE = 10_000
PUBLIC_URL = "perdure.public_url"
FORWARDED_TLS = re.compile(rb'(^|;)\s*proto="?https', re.IGNORECASE)


def came_over_tls(scope: Scope) -> bool:
    """Taken from a proxy at any address, since it changes only the links in the caller's answer."""
    for name, value in scope["headers"]:
        if name == b"x-forwarded-proto":
            return bool(value.partition(b",")[0].strip().lower() == b"https")
        if name == b"forwarded" and FORWARDED_TLS.search(value.partition(b",")[0]):
            return True
    return False


def base_url(request: Request) -> str:
    """The service's own, wherever it is mounted."""
    if public := request.scope.get(PUBLIC_URL):
        return str(public)
    host = request.headers.get("host", "localhost")
    return f"{request.scope['scheme']}://{host}{request.scope.get('root_path', '')}"


class Addresses:
    """Without `public_url`, the one that each person last called: a header misleads only them."""

    def __init__(self, settings: Settings) -> None:
        self._called: dict[tuple[str, str], str] = {}
        self.fixed = settings.public_url and settings.public_url.rstrip("/")

    def note(self, user: User, request: Request) -> None:
        if self.fixed is None:
            self._called[user.tenant, user.id] = base_url(request)
            if len(self._called) > MAX_PEOPLE:
                del self._called[next(iter(self._called))]

    def of(self, user: User) -> str | None:
        return self.fixed or self._called.get((user.tenant, user.id))
