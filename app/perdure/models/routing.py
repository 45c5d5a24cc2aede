"""What wraps a provider's model: its name and cost on each reply, and a role's fallback."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from perdure.core.errors import ModelError
from perdure.core.model import Model, ModelInfo, ModelRequest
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
    """Asks each model in turn until one is up. A prompt is sized for the first."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.info = replace(models[0].info, priced=all(model.info.priced for model in models))
        self._models = models
        self._down_until: dict[str, float] = {}

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        first, *rest = self._models
        able = [first, *(model for model in rest if _can_serve(model.info, request))]
        now, failures = time.monotonic(), []
        for model in sorted(able, key=lambda model: self._down_until.get(model.info.name, 0) > now):
            reply.usage, reply.opaque, reply.warnings, reply.sources = Usage(), None, [], []
            try:
                return await model.stream(request, reply)
            except ModelError as error:
                if error.code != "model_unavailable" or reply.started:
                    raise
                self._down_until[model.info.name] = time.monotonic() + REST_SECONDS
                log.warning("%s is down: %s", model.info.name, error.message)
                failures.append(f"- {model.info.name}: {error.message}")
        raise ModelError("\n".join(["Every model is down.", *failures]), code="model_unavailable")


def _can_serve(info: ModelInfo, request: ModelRequest) -> bool:
    takes_schema = info.structured_output or request.output_schema is None
    return takes_schema and info.provider_tools.issuperset(request.provider_tools)
