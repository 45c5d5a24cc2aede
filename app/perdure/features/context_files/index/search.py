"""One search over some shelves. Nothing outside them is read, or affects a score."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import PerdureError
from perdure.features.context_files.index import store
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.index.shelf import Shelf, View
from perdure.features.context_files.index.store import PassageRow
from perdure.features.context_files.index.vectors import At
from perdure.run.metering import Payer
from perdure.store import words

logger = logging.getLogger("perdure")

WORDS_ALONE = "Knowledge was searched by words alone."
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
        by_meaning = await self._by_meaning(views, by_word, max(limit, DEPTH))
        unread = {at for at in by_word if any(at[0] in view.without_vectors for view in views)}
        scores = ranking.fused(by_word, by_meaning, unread, sum(view.vectors for view in views))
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

    async def _by_meaning(
        self, views: Sequence[View], by_word: dict[At, float], limit: int
    ) -> dict[At, float]:
        vectors = await self.meaning.vectors()
        keys = [view.shelf.key for view in views if view.shelf and view.vectors]
        if not (vectors and keys and self.payer and self._is_understood(views, by_word)):
            return {}
        try:
            async with asyncio.timeout(EMBEDDING_SECONDS):
                [vector] = await self.meaning.embed([self.query], self.payer, query=True)
        except (PerdureError, TimeoutError) as error:
            cause = str(error) or f"The model {vectors.model} did not answer in time."
            self.warning = f"{WORDS_ALONE} {cause}"
            return {}
        left_out = [key for view in views for key in view.left_out]
        try:
            found = await self.meaning.database.read(vectors.nearest, vector, keys, left_out, limit)
        except sa.exc.DBAPIError as error:
            logger.warning("Could not compare vectors: %s", error.orig)
            self.warning = f"{WORDS_ALONE} The vectors could not be compared. See the server's log."
            return {}
        # Another replica may have added a document of its own since the views were made.
        return {at: near for at, near in found.items() if any(at[0] in v.paths for v in views)}

    def _is_understood(self, views: Sequence[View], by_word: dict[At, float]) -> bool:
        """A query is often too short to show its language, but its best match shows it."""
        languages = [words.language_of(self.query)]
        for document_key, _ in list(by_word)[:1]:
            view = next(view for view in views if document_key in view.paths)
            name = view.contents.files[view.paths[document_key]]
            languages.append(view.documents[name].language)
        return all(map(self.meaning.knows, languages))
