"""What tasks and automations share: every replica looks for due work, and one of them gets it."""

import asyncio
import logging
from abc import ABC, abstractmethod
from contextlib import suppress

from perdure.access.authority import current_authority
from perdure.cluster.runtime import Runtime
from perdure.core.errors import PerdureError
from perdure.core.identity import User
from perdure.core.secrets import secret_settings, secret_values, without_secrets
from perdure.store.tables import Row

logger = logging.getLogger("perdure")

IDLE_SECONDS = 5.0  # Bounds the delay for work that another replica took in and then left.
BATCH = 50


class Watch(ABC):
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.database = runtime, runtime.database
        self._nudged = asyncio.Event()

    @classmethod
    def start(cls, runtime: Runtime) -> None:
        runtime.every(0, runtime.service(cls).watch)

    @abstractmethod
    async def look(self) -> float:
        """Do what is due. Returns the seconds until the next look."""

    def nudge(self) -> None:
        self._nudged.set()

    async def watch(self) -> None:
        self._nudged.clear()
        pause = IDLE_SECONDS if self.runtime.dispatcher.draining else await self.look()
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await self._nudged.wait()

    async def creator(self, row: Row) -> User:
        """With the authority that they have now."""
        person = User(row.owner, row.tenant)
        return await current_authority(self.database, self.runtime.settings, person)

    def cleaned(self, text: str, *secrets: str) -> str:
        known = [*secret_values(self.runtime.environ), *secret_settings(self.runtime.settings)]
        return without_secrets(text, [*known, *secrets])

    def explained(self, error: Exception) -> str:
        if isinstance(error, PerdureError):
            return self.cleaned(error.message)
        logger.error("A run could not be started.", exc_info=error)
        return f"It failed with {type(error).__name__}. The server's log has the details."
