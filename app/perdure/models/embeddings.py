"""Turning text into vectors, with the model that `embedding_model` names."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from perdure.core.agent import ModelPolicy
from perdure.core.errors import ConfigError, ModelError
from perdure.core.model_settings import TenantPolicy
from perdure.core.reply import Reply
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps
from perdure.models.candidate import CandidateFacts, learn, objections
from perdure.models.embeddings_local import LocalEmbedder
from perdure.models.failures import Failure
from perdure.models.formats.reader import Reader
from perdure.models.prices import cost
from perdure.models.registry import Models
from perdure.models.wire import joined_url

Vector = Sequence[float]


class Embedder(Protocol):
    name: str
    only_language: str | None  # The one that it knows, if it does not know most.
    least_related: float  # The cosine below which its texts have nothing to do with each other.

    async def embed(self, texts: Sequence[str], *, query: bool) -> tuple[list[Vector], int]:
        """With how many tokens that took, or 0 if it does not say. Raises a PerdureError."""

    async def cost_usd(self, tokens: int) -> float | None: ...

    async def objections(self, policy: ModelPolicy) -> list[str]: ...


def embedder(name: str, models: Models) -> Embedder:
    return LocalEmbedder() if name == "local" else HostedEmbedder(name, models)


class HostedEmbedder:
    only_language: str | None = None
    least_related = 0.0  # Each model has its own scale.

    def __init__(self, name: str, models: Models) -> None:
        self._candidate, self._endpoint, self._http = models.embedding_route(name)
        self.name = self._candidate.name

    async def embed(self, texts: Sequence[str], *, query: bool) -> tuple[list[Vector], int]:
        endpoint = self._endpoint
        if missing := self._candidate.provider.missing:
            raise ConfigError(f"Cannot use the embedding model {self.name}: {missing}.")
        secret = await endpoint.secret()
        path, body = self._request(texts, query)
        answer = _Answer([], 0)
        try:
            await self._http.post(
                joined_url(endpoint.base_url, path),
                endpoint.request_headers(self._key_headers, secret),
                dumps(body).encode(),
                lambda: _VectorReader(answer, len(texts)),
                endpoint.sign,
            )
        except Failure as failure:
            raise failure.explained(endpoint, secret) from None
        except ValueError:
            raise ModelError(f"The base URL of {self.name} is not valid.") from None
        return answer.vectors, answer.tokens

    def _request(self, texts: Sequence[str], query: bool) -> tuple[str, Json]:
        endpoint = self._endpoint
        task = "RETRIEVAL_QUERY" if query else "RETRIEVAL_DOCUMENT"
        model = f"models/{endpoint.model.removeprefix('models/')}"
        if endpoint.api == "google-vertex":
            instances = [{"content": text, "task_type": task} for text in texts]
            return f"/publishers/google/{model}:predict", {"instances": instances}
        if endpoint.api == "google":
            version = "" if re.search(r"/v1\w*/?$", endpoint.base_url) else "/v1beta"
            about = {"model": model, "taskType": task}
            requests = [about | {"content": {"parts": [{"text": text}]}} for text in texts]
            return f"{version}/{model}:batchEmbedContents", {"requests": requests}
        return "/embeddings", {"model": endpoint.model, "input": list(texts)}

    def _key_headers(self, secret: str | None) -> dict[str, str]:
        if secret and self._endpoint.api == "google":
            return {"x-goog-api-key": secret}
        return {"Authorization": f"Bearer {secret}"} if secret else {}

    @cached_property
    def _facts(self) -> "asyncio.Task[CandidateFacts]":
        return asyncio.create_task(asyncio.to_thread(learn, self._candidate, priced=True))

    async def cost_usd(self, tokens: int) -> float | None:
        prices = (await asyncio.shield(self._facts)).prices
        return cost(Usage(tokens), prices) if prices else None

    async def objections(self, policy: ModelPolicy) -> list[str]:
        """Of a policy, only where text may go. The rest is about models that answer."""
        where = policy.model_dump(include={"residency", "allow", "deny"})
        return objections(self._candidate, await asyncio.shield(self._facts), TenantPolicy(**where))


@dataclass(slots=True)
class _Answer:
    vectors: list[Vector]
    tokens: int


class _VectorReader(Reader):
    """What it raises on an answer of another shape, the client reports as that."""

    def __init__(self, answer: _Answer, count: int) -> None:
        super().__init__(Reply(), "", {})
        self._answer, self._count = answer, count

    def whole(self, body: Json) -> None:
        tokens = (body.get("usage") or {}).get("prompt_tokens")
        if "predictions" in body:
            found = [each["embeddings"] for each in body["predictions"]]
            vectors = [each["values"] for each in found]
            tokens = sum(each.get("statistics", {}).get("token_count", 0) for each in found)
        elif "embeddings" in body:
            vectors = [each["values"] for each in body["embeddings"]]
        else:
            in_order = sorted(body["data"], key=lambda each: each.get("index", 0))
            vectors = [each["embedding"] for each in in_order]
        if len(vectors) != self._count or len(set(map(len, vectors))) != 1 or not vectors[0]:
            raise ValueError("it does not hold one vector for each text")
        if not all(math.isfinite(math.fsum(vector)) for vector in vectors):
            raise ValueError("a vector holds something other than numbers")
        self._answer.vectors, self._answer.tokens = vectors, int(tokens or 0)
        self.complete = True

    def event(self, event: Json) -> None:
        raise ValueError("it is a stream")

    def keep_blocks(self) -> None:
        return None

    def usage(self, counts: Json) -> Usage:
        return Usage()
