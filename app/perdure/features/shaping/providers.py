"""Context providers: the host's functions, each of which adds a block to the prompt."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import TypedDict

from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, PerdureError, RunFailed
from perdure.core.host import Host
from perdure.core.server_words import Statement
from perdure.core.slots import Slot
from perdure.core.values import dumps, well_formed
from perdure.features.shaping.request import request_of
from perdure.run.capability import Capability, Outcome
from perdure.run.options import NO_CONTEXT_PROVIDERS
from perdure.run.run import Run

logger = logging.getLogger("perdure")


class Sections(TypedDict):
    run: str  # The id of the run for which they were made.
    texts: list[str]


PROVIDED = Slot[Sections]("provided", lasts="turn")


async def context_providers(run: Run, host: Host) -> Capability | None:
    host.check(run.agent)  # No start-up has seen one that was built in Python.
    names = list(dict.fromkeys(run.agent.context_providers or host.context_providers))
    return (
        ProvidedSections(run, host, names) if names and not NO_CONTEXT_PROVIDERS.get(run) else None
    )


class ProvidedSections(Capability):
    def __init__(self, run: Run, host: Host, names: list[str]) -> None:
        self._run, self._host, self._names = run, host, names

    def context(self) -> Iterable[Statement]:
        texts = kept["texts"] if (kept := PROVIDED.get(self._run)) else ()
        named = zip(self._names, texts, strict=False)
        return [Statement(f"host_context name={dumps(name)}", text) for name, text in named if text]

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        run = self._run
        if not (kept := PROVIDED.get(run)) or kept["run"] != run.id:
            texts = [await self._ask(name) for name in self._names]
            PROVIDED.set(run, Sections(run=run.id, texts=texts))
            run.record.save()
        return await proceed()

    async def _ask(self, name: str) -> str:
        try:
            async with asyncio.timeout(self._run.settings.tool_timeout_seconds):
                text = await call_user(self._host.context_providers[name], request_of(self._run))
        except PerdureError:
            raise
        except Exception as error:  # Its message is the host's, and not for a client.
            logger.exception("The context provider %s failed.", name)
            message = f"The context provider {name!r} failed with {type(error).__name__}."
            raise RunFailed(message, code="context_provider_failed") from None
        if not isinstance(text, str | None):
            raise ConfigError(f"The context provider {name!r} must return text or None.")
        return well_formed(text or "")
