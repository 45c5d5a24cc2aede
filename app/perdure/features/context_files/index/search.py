"""One search over some shelves. Nothing outside them is read, or affects a score."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa

from perdure.core.errors import PerdureError
from perdure.features.context_files.index import store
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.index.shelf import Shelf, View
from perdure.features.context_files.index.store import PassageRow
from perdure.features.context_files.index.vectors import At, Vectors
from perdure.models.embeddings import Vector
from perdure.run.metering import Payer
from perdure.store import words

logger = logging.getLogger("perdure")

DEPTH = 100  # How many of the best of each ranking are fused.
EMBEDDING_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Hit:
    shelf: Shelf
    path: str  # On its shelf.
    passage: PassageRow
    score: float


@dataclass(slots=True)
class Search:
    meaning: Meaning
    query: str
    payer: Payer | None  # None if the query may not be sent to the embedding model.
    warning: str | None = None

    async def best(self, shelves: Sequence[tuple[Shelf, View]], limit: int) -> list[Hit]:
        from perdure.store import ranking

        if not self.query:
            return []
        views = [view for _, view in shelves]
        by_word = await asyncio.to_thread(self._by_word, views, max(limit, DEPTH))
        scores = await self._with_meaning(views, by_word, max(limit, DEPTH))
        scores = scores or ranking.fused(by_word, {}, (), total=0, weight=0)
        places = list(scores)[:limit]
        rows = await self.meaning.database.read(store.passages_at, places) if places else []
        hits = [
            Hit(shelf, view.paths[row.document_key], row, scores[row.document_key, row.position])
            for row in rows
            for shelf, view in shelves
            if row.document_key in view.paths
        ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.path, hit.passage.position))

    def _by_word(self, views: Sequence[View], limit: int) -> dict[At, float]:
        from perdure.store import ranking

        segments = [segment for view in views for segment in view.segments]
        languages = frozenset().union(*(view.languages for view in views))
        parts = [part for view in views for part in view.parts]
        found = ranking.by_words(parts, words.wanted_terms(self.query, languages), limit)
        return {
            (int(segments[part].documents[text]), int(segments[part].positions[text])): score
            for part, text, score in found
        }

    async def _with_meaning(
        self, views: Sequence[View], by_word: dict[At, float], limit: int
    ) -> dict[At, float]:
        """Nothing, if meaning cannot be used."""
        vectors = await self.meaning.vectors()
        has_vectors = any(view.vectors for view in views)
        if not (vectors and has_vectors and self.payer and self._is_understood(views, by_word)):
            return {}
        try:
            async with asyncio.timeout(EMBEDDING_SECONDS):
                [query] = await self.meaning.embed([self.query], self.payer, query=True)
            return await self._fused(vectors, query, views, by_word, limit)
        except (PerdureError, TimeoutError) as error:
            cause = str(error) or f"The model {vectors.model} did not answer in time."
        except sa.exc.DBAPIError as error:
            logger.warning("Could not compare vectors: %s", error.orig)
            cause = "The vectors could not be compared. See the server's log."
        self.warning = f"Knowledge was searched by words alone. {cause}"
        return {}

    async def _fused(
        self,
        vectors: Vectors,
        query: Vector,
        views: Sequence[View],
        by_word: dict[At, float],
        limit: int,
    ) -> dict[At, float]:
        from perdure.store import ranking

        read, total = self.meaning.database.read, sum(view.vectors for view in views)
        keys = [view.shelf.key for view in views if view.shelf and view.vectors]
        left_out = [key for view in views for key in view.left_out]
        found = await read(vectors.nearest, query, keys, left_out, limit)
        # Another replica may have added a document of its own since the views were made.
        near = {at: score for at, score in found.items() if any(at[0] in v.paths for v in views)}
        if max(near.values(), default=0) <= self.meaning.least_related:
            return {}  # Or a question on another subject would get sources all the same.
        unread = {at for at in by_word if any(at[0] in view.without_vectors for view in views)}
        proven = vectors.only_language is not None  # It has been measured in that language.
        weight = ranking.weight_of_meaning(by_word, near, unread, total, proven)
        scores = ranking.fused(by_word, near, unread, total, weight)
        if total < ranking.FEWEST_TO_COMPARE or not (best := await read(vectors.at, list(scores))):
            return scores
        near = dict(islice(ranking.refined(query, best).items(), limit))
        return ranking.fused(by_word, near, unread, total, weight)

    def _is_understood(self, views: Sequence[View], by_word: dict[At, float]) -> bool:
        """A query is often too short to show its language, but its best match shows it."""
        languages = [words.language_of(self.query)]
        for document_key, _ in list(by_word)[:1]:
            view = next(view for view in views if document_key in view.paths)
            name = view.contents.files[view.paths[document_key]]
            languages.append(view.documents[name].language)
        return all(map(self.meaning.knows, languages))
