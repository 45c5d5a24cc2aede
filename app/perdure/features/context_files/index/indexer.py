"""Reading pending documents and embedding their passages, as jobs of the queue."""

import asyncio
import logging
import time
from collections.abc import Sequence

import sqlalchemy as sa

from perdure.cluster.queue import DbosQueue
from perdure.core.chores import Chores
from perdure.core.errors import ModelError, PerdureError
from perdure.core.identity import User
from perdure.core.model import RequestBlocked, RequestRefused
from perdure.core.values import now_ms
from perdure.features.context_files.index import store
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.index.store import PassageRow, Result, ShelfRow
from perdure.features.context_files.index.vectors import Vectors
from perdure.features.context_files.reading.converter import Converter
from perdure.features.context_files.reading.passages import with_heading
from perdure.features.context_files.reading.sections import Unreadable
from perdure.models.embeddings import Vector
from perdure.run.metering import Payer
from perdure.store import fetch

logger = logging.getLogger("perdure")

JOB = "index"
JOB_SECONDS = 15  # Then it goes to the back of the queue, so no shelf holds up the others.
READ_AT_ONCE, BYTES_AT_ONCE, SAVE_SECONDS = 200, 4 << 20, 1
EMBEDDED_AT_ONCE, EMBEDDING_SECONDS = 32, 180
BUSY_SECONDS, IDLE_SECONDS, RETRY_SECONDS = 0.5, 60, 10


class Indexer:
    def __init__(self, meaning: Meaning, chores: Chores) -> None:
        self._meaning, self._database, self._chores = meaning, meaning.database, chores
        self._converter = Converter()
        self._jobs: set[asyncio.Task[None]] = set()
        self._stopped = False
        self.nudged = asyncio.Event()
        chores.closing.push_async_callback(self._converter.aclose)

    def serve(self, queue: DbosQueue) -> None:
        async def offer_jobs() -> float:
            found = await self._shelves_with_work()
            waits = [(shelf.retry_at - now_ms()) / 1000 for shelf in found]
            for shelf, wait in zip(found, waits, strict=True):
                if wait <= 0:
                    await queue.enqueue_job(JOB, shelf.key)
            return max(min(waits, default=IDLE_SECONDS), BUSY_SECONDS)

        async def stop_jobs_with_the_chores() -> None:
            try:
                await asyncio.Future()
            finally:
                self._stopped = True
                for job in self._jobs:
                    job.cancel()
                await asyncio.gather(*self._jobs, return_exceptions=True)

        queue.jobs[JOB] = self._job
        self._chores.poll(offer_jobs, self.nudged)
        self._chores.every(0, stop_jobs_with_the_chores)

    async def finish_here(self) -> None:
        """Without a server there is no queue."""
        while due := [s for s in await self._shelves_with_work() if s.retry_at <= now_ms()]:
            await self._work(due[0].key)

    async def _shelves_with_work(self) -> list[ShelfRow]:
        found = await self._database.read(_unfinished, await self._meaning.vectors())
        return [shelf for shelf, unread in found if unread or await self._may_embed(shelf)]

    async def _may_embed(self, shelf: ShelfRow) -> bool:
        return await self._meaning.may_read(shelf.tenant if shelf.agent else None)

    async def _job(self, shelf_key: int) -> None:
        if not self._stopped:
            self._jobs.add(job := asyncio.create_task(self._work(shelf_key)))
            job.add_done_callback(self._jobs.discard)
            await asyncio.wait([job])

    async def _work(self, shelf_key: int) -> None:
        if not (shelf := await self._database.read(store.shelf_by_key, shelf_key)):
            return
        deadline, problem, after = time.monotonic() + JOB_SECONDS, None, 0
        try:
            vectors = await self._meaning.vectors() if await self._may_embed(shelf) else None
            while time.monotonic() < deadline:
                if await self._read_some(shelf):
                    continue
                if not (vectors and (after := await self._embed_some(shelf, vectors, after))):
                    break
        except Exception as error:
            known = isinstance(error, PerdureError)
            problem = str(error) if known else "Indexing failed. See the server's log."
            if problem != shelf.problem:
                logger.warning("Indexing will be tried again. %s", error, exc_info=not known)
        if problem or shelf.problem:
            retry_at = now_ms() + round(RETRY_SECONDS * 1000) if problem else 0
            await self._database.write(store.set_problem, shelf.key, problem, retry_at)

    async def _read_some(self, shelf: ShelfRow) -> bool:
        files = await self._database.read(
            store.next_to_read, shelf.key, READ_AT_ONCE, BYTES_AT_ONCE
        )
        results, save_at = [], time.monotonic() + SAVE_SECONDS
        for document_key, kind, data in files:
            try:
                results.append(Result(document_key, await self._converter.convert(kind, data)))
            except Unreadable as error:
                results.append(Result(document_key, str(error)))
            if time.monotonic() > save_at:
                break
        if results:
            await self._database.write(store.save_results, shelf.key, results)
        return bool(results)

    async def _embed_some(self, shelf: ShelfRow, vectors: Vectors, after: int) -> int:
        """The key of the document that it got to, or 0 if none was left."""
        read = self._database.read
        if not (batch := await read(vectors.next_to_embed, shelf.key, after, EMBEDDED_AT_ONCE)):
            return 0
        known = await read(vectors.known, shelf.key, {passage.digest for passage in batch})
        new = {passage.digest: passage for passage in batch if passage.digest not in known}
        payer = Payer(User("", shelf.tenant), shelf.agent) if shelf.agent else Payer(None)
        try:
            async with asyncio.timeout(EMBEDDING_SECONDS):
                made = await self._embed(list(new.values()), payer) if new else []
        except TimeoutError:
            raise ModelError(f"The model {vectors.model} did not answer in time.") from None
        await self._database.write(
            vectors.save, shelf.key, batch, dict(zip(new, made, strict=True))
        )
        return batch[-1].document_key

    async def _embed(self, batch: Sequence[PassageRow], payer: Payer) -> list[Vector | str]:
        """A passage that the model refuses costs only itself."""
        try:
            texts = [with_heading(passage.heading, passage.text) for passage in batch]
            return [*await self._meaning.embed(texts, payer)]
        except ModelError as error:
            is_refusal = isinstance(error, RequestRefused | RequestBlocked)
            if not (is_refusal or error.code == "context_overflow"):
                raise
            if len(batch) == 1:
                await self._meaning.embed(["Hello."], payer)  # It raises if it refuses everything.
                return [f"A passage is searched by words alone. {error.message}"]
        half = len(batch) // 2
        return await self._embed(batch[:half], payer) + await self._embed(batch[half:], payer)


def _unfinished(db: sa.Connection, vectors: Vectors | None) -> list[tuple[ShelfRow, bool]]:
    """Each with whether it has documents to read, and not only passages to embed."""
    on_shelf = store.documents.c.shelf_key == store.shelves.c.key
    unread = sa.exists().where(on_shelf, store.PENDING, store.IN_USE)
    lacking = vectors.lacking().where(on_shelf).exists() if vectors else sa.false()
    result = db.execute(sa.select(store.shelves, unread.label("unread")).where(unread | lacking))
    columns, rows = result.keys(), result.all()
    return list(
        zip(fetch.typed(ShelfRow, columns, rows), (row.unread for row in rows), strict=True)
    )
