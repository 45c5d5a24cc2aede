"""How many streams a process holds open for people who follow a run or a thread."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from perdure.core.errors import RateLimited, Unavailable
from perdure.core.identity import User
from perdure.core.settings import Settings


class Followers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._free = settings.max_followers
        self._held = Counter[tuple[str, str]]()

    @contextmanager
    def place(self, user: User) -> Iterator[None]:
        """With sign-in, a person gets another only while they hold fewer than are free."""
        person = user.tenant, user.id
        if not self._free:
            limit = self._settings.max_followers
            message = f"This server is at its limit of {limit:,} followers (max_followers)."
            raise Unavailable(f"{message} Try again.", code="overloaded")
        if self._settings.sign_in_is_on(user) and self._held[person] >= self._free:
            message = f"You have {self._held[person]:,} streams open, which is your share here."
            raise RateLimited(f"{message} Close one.", retry_after=1)
        self._free -= 1
        self._held[person] += 1
        try:
            yield
        finally:
            self._free += 1
            self._held[person] -= 1
            if not self._held[person]:
                del self._held[person]
