"""What wraps a provider's model: its name and cost on each reply, and a role's fallback."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from perdure.core.errors import ModelError
from perdure.core.model import Model, ModelDown, ModelInfo, ModelRequest
from perdure.core.reply import Reply
from perdure.core.usage import Usage
from perdure.models.prices import PriceList, cost

log = logging.getLogger(__name__)

REST_SECONDS = 30  # So that not every step waits out the retries of a provider that is down.


@dataclass(frozen=True, slots=True)
class Metered:
    model: Model
    prices: PriceList | None

    @property
    def info(self) -> ModelInfo:
        return self.model.info

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        reply.model = self.info.name
        try:
            await self.model.stream(request, reply)
        finally:  # A broken or cancelled answer is paid for too.
            if self.prices:
                reply.usage = replace(reply.usage, cost_usd=cost(reply.usage, self.prices))


class Fallback:
    """Asks each model in turn until one is up."""

    def __init__(self, models: Sequence[Model]) -> None:
        priced = all(model.info.tariffs for model in models)
        tariffs = [tariff for model in models for tariff in model.info.tariffs if priced]
        self._info = replace(models[0].info, tariffs=tariffs)
        self._models = models
        self._down_until: dict[str, float] = {}

    @property
    def info(self) -> ModelInfo:
        """The first model's, with the window of the one that will be asked next."""
        if not self._down_until:
            return self._info
        return replace(self._info, context_window=self._in_order()[0].info.context_window)

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        failures, passing = [], []
        for model in self._in_order():
            if model is not self._models[0] and not _can_serve(model.info, request):
                failures.append(f"- {model.info.name} cannot take this schema or provider tool.")
                continue
            spent, reply.usage = reply.usage, Usage()  # Each model's tokens have its own price.
            try:
                await model.stream(request, reply)
                self._down_until.pop(model.info.name, None)
                return
            except ModelError as error:
                if error.code != "model_unavailable":
                    raise
                self._down_until[model.info.name] = time.monotonic() + REST_SECONDS
                if reply.started:  # Only a step that is redone takes back what a client has seen.
                    raise
                log.warning("%s", error.message)
                failures.append(f"- {error.message}")
                passing += [error] if isinstance(error, ModelDown) else []
                reply.opaque, reply.warnings, reply.sources = None, [], []
            finally:
                if spent.total_tokens:
                    reply.usage += spent
        message = "\n".join(["No model could answer.", *failures])
        if not passing:
            raise ModelError(message, code="model_unavailable")
        soonest = min(error.retry_after or 0 for error in passing)
        raise ModelDown(message, soonest or None, overloaded=any(e.overloaded for e in passing))

    def _in_order(self) -> list[Model]:
        now = time.monotonic()
        return sorted(self._models, key=lambda m: self._down_until.get(m.info.name, 0) > now)


def _can_serve(info: ModelInfo, request: ModelRequest) -> bool:
    takes_schema = info.structured_output or request.output_schema is None
    return takes_schema and info.provider_tools.issuperset(request.provider_tools)
