"""The index's database, and the embedding model if there is one."""

import asyncio
from collections.abc import Sequence

from perdure.core.agent import ModelPolicy
from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.core.usage import Usage
from perdure.core.values import estimate_tokens
from perdure.features.context_files.index.vectors import Vectors
from perdure.models.embeddings import Vector, embedder
from perdure.models.registry import Models
from perdure.run.metering import Meter, Payer
from perdure.run.quotes import Quote
from perdure.store.database import Database, Sqlite
from perdure.store.schema import all_tables
from perdure.store.vectors import VectorSql, enable_vectors, load_sqlite_vec


class Meaning:
    def __init__(
        self, settings: Settings, database: Database, models: Models, meter: Meter, chores: Chores
    ) -> None:
        self._settings, self._meter = settings, meter
        name = settings.embedding_model
        self._embedder = embedder(name, models) if name else None
        self.model = self._embedder.name if self._embedder else None
        self.least_related = self._embedder.least_related if self._embedder else 0
        self._vectors: Vectors | None = None
        self._opening = asyncio.Lock()
        self.database, self.in_memory = database, not (database.shared or database.url.database)
        if self.in_memory:  # The process's own is open already, and so can load no extension.
            self.database = own = Sqlite(None)
            chores.closing.push_async_callback(own.aclose)
            if name:
                load_sqlite_vec(own)
            all_tables().create_all(own.engine)

    async def vectors(self) -> Vectors | None:
        """Raises ConfigError if the database cannot hold them."""
        async with self._opening:
            if self._embedder and not self._vectors:
                sql = VectorSql(None) if self.in_memory else await enable_vectors(self.database)
                vectors = Vectors(sql, self._embedder.name, self._embedder.only_language)
                await self.database.write(vectors.create_table)
                self._vectors = vectors
        return self._vectors

    def knows(self, language: str) -> bool:
        return self._embedder is not None and self._embedder.only_language in (None, language)

    async def may_read(self, tenant: str | None, policy: ModelPolicy | None = None) -> bool:
        """Whether the model may be sent this tenant's text. None is the project's own."""
        policies = self._settings.model_policies
        of_tenant = None if tenant is None else policies.get(tenant, policies.get("*"))
        if self._embedder is None:
            return False
        binding = filter(None, (of_tenant, policy))
        return not any([await self._embedder.objections(each) for each in binding])

    async def embed(self, texts: Sequence[str], payer: Payer, query: bool = False) -> list[Vector]:
        model = self._embedder
        assert model is not None
        guess = sum(map(estimate_tokens, texts))
        expected = Usage(guess, cost_usd=await model.cost_usd(guess))
        quote = Quote(model.name, expected, expected.cost_usd)
        async with self._meter.call(payer, "embedding", quote) as bill:
            vectors, tokens = await model.embed(texts, query=query)
            if tokens:
                bill.usage = Usage(tokens, cost_usd=await model.cost_usd(tokens))
        return vectors
