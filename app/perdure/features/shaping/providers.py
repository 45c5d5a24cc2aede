"""Context providers: the host's functions, each of which adds a section to the system prompt."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable

from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, PerdureError, RunFailed
from perdure.core.values import well_formed
from perdure.features.shaping.request import request_of
from perdure.run.capability import Capability, Outcome
from perdure.run.run import Run

logger = logging.getLogger("perdure")


async def context_providers(run: Run) -> Capability | None:
    host = run.runtime.host
    host.check(run.agent)  # No start-up has seen one that was built in Python.
    names = list(dict.fromkeys(run.agent.context_providers or host.context_providers))
    return Provided(run, names) if names and not run.options.get("no_context_providers") else None


class Provided(Capability):
    quotes_data = True

    def __init__(self, run: Run, names: list[str]) -> None:
        self._run, self._names = run, names

    def sections(self) -> Iterable[str]:
        texts: list[str] = self._run.turn_data["provided"]["texts"]
        return texts

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        run = self._run
        if run.turn_data.get("provided", {}).get("run") != run.id:
            texts = [text for name in self._names if (text := await self._ask(name))]
            run.turn_data["provided"] = {"run": run.id, "texts": texts}
            run.record.save()
        return await proceed()

    async def _ask(self, name: str) -> str:
        runtime = self._run.runtime
        try:
            async with asyncio.timeout(runtime.settings.tool_timeout_seconds):
                text = await call_user(runtime.host.context_providers[name], request_of(self._run))
        except PerdureError:
            raise
        except Exception as error:  # Its message is the host's, and not for a client.
            logger.exception("The context provider %s failed.", name)
            message = f"The context provider {name!r} failed with {type(error).__name__}."
            raise RunFailed(message, code="context_provider_failed") from None
        if not isinstance(text, str | None):
            raise ConfigError(f"The context provider {name!r} must return text or None.")
        return well_formed(text or "")
