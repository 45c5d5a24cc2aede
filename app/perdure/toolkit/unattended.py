"""What tasks and automations share: runs that start while their person is away."""

import logging

from perdure.access.authority import current_authority
from perdure.core.errors import PerdureError
from perdure.core.host import Environ
from perdure.core.identity import User
from perdure.core.secrets import secret_settings, secret_values, without_secrets
from perdure.core.settings import Settings
from perdure.store.database import Database

logger = logging.getLogger("perdure")

IDLE_SECONDS = 5.0  # Bounds the delay for work that another replica took in and then left.
BATCH = 50


class Unattended:
    def __init__(self, database: Database, settings: Settings, environ: Environ) -> None:
        self._database, self._settings, self._environ = database, settings, environ

    async def acting_for(self, owner: str, tenant: str) -> User:
        """With the authority that they have now."""
        return await current_authority(self._database, self._settings, User(owner, tenant))

    def masked(self, text: str, *secrets: str) -> str:
        known = [*secret_values(self._environ), *secret_settings(self._settings)]
        return without_secrets(text, [*known, *secrets])

    def explained(self, error: Exception) -> str:
        """Why a run could not be started, for its person to read later."""
        if isinstance(error, PerdureError):
            return self.masked(error.message)
        logger.error("A run could not be started.", exc_info=error)
        return f"It failed with {type(error).__name__}. The server's log has the details."
