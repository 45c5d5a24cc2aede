"""Where a person's browser reaches the service, for a run that must give them a link."""

from starlette.requests import Request

from perdure.core.identity import User
from perdure.core.settings import Settings

MAX_PEOPLE = 10_000


def base_url(request: Request) -> str:
    """The service's own, wherever it is mounted."""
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
