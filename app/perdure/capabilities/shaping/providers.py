"""Context providers: the host's functions, each of which adds a section to the system prompt."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable

from perdure.capabilities.shaping.request import request_of
from perdure.core.agent import AgentDefinition
from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, PerdureError, RunFailed
from perdure.core.values import well_formed
from perdure.runs.capability import Capability, Outcome
from perdure.runs.run import Run
from perdure.runs.runtime import Host, Runtime

logger = logging.getLogger("perdure")


def _selected(agent: AgentDefinition, host: Host) -> list[str]:
    for name in agent.context_providers:
        if name not in host.context_providers:
            raise ConfigError(
                f"The agent {agent.id!r} names the context provider {name!r}, which is "
                f"not registered. Known: {', '.join(host.context_providers) or 'none'}.",
                code="unknown_context_provider",
            )
    return list(dict.fromkeys(agent.context_providers or host.context_providers))


def check_context_providers(runtime: Runtime) -> None:
    """Like any fault in one agent's file, this does not stop the others from being served."""
    for agent in runtime.project.agents.values():
        try:
            _selected(agent, runtime.host)
        except ConfigError as error:
            logger.error("%s", error.message)


async def context_providers(run: Run) -> Capability | None:
    names = _selected(run.agent, run.runtime.host)
    return Provided(run, names) if names and not run.options.get("one_shot") else None


class Provided(Capability):
    quotes_data = True

    def __init__(self, run: Run, names: list[str]) -> None:
        self._run, self._names = run, names

    def sections(self) -> Iterable[str]:
        texts: list[str] = self._run.private["provided"]["texts"]
        return texts

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        run = self._run
        if run.private.get("provided", {}).get("run") != run.id:
            texts = [text for name in self._names if (text := await self._ask(name))]
            run.private["provided"] = {"run": run.id, "texts": texts}
            run.save()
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
