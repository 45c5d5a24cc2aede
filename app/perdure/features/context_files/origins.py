"""Where a shelf's files come from: a folder, or an agent's uploads."""

import asyncio
from collections.abc import Iterator, Sequence

from perdure.features.context_files import store as uploads
from perdure.features.context_files.index import store
from perdure.features.context_files.index.folders import Contents, Folder
from perdure.features.context_files.index.store import Place
from perdure.store.database import Database

BYTES_AT_ONCE = 4 << 20
SMALL_FOLDER = 300  # Names. One with no more is scanned before every search.
NAMES_A_SECOND = 2000  # The pace for any other, which takes a few hundredths of a core.


class FolderOrigin:
    def __init__(self, place: Place, folder: Folder, database: Database) -> None:
        self._place, self._folder, self._database = place, folder, database

    async def scan(self) -> tuple[Contents, float]:
        contents, names = await asyncio.to_thread(self._folder.scan), self._folder.names
        return contents, names / NAMES_A_SECOND if names > SMALL_FOLDER else 0

    async def stage(self, paths: Sequence[str], contents: Contents) -> None:
        def batches() -> Iterator[list[tuple[str, bytes]]]:
            read, batch, size = self._folder.reader(), [], 0
            for path in paths:
                name, data = contents.files[path], read(path)
                if data is not None and name.endswith(store.fingerprint(data)):
                    batch.append((name, data))
                    if (size := size + len(data)) > BYTES_AT_ONCE:
                        yield batch
                        batch, size = [], 0
            yield batch

        unread = batches()
        while batch := await asyncio.to_thread(next, unread, None):
            stage = uploads.stage_linked if self._place.agent else store.stage
            await self._database.write(stage, self._place, batch)

    async def original(self, path: str) -> bytes | None:
        return await asyncio.to_thread(lambda: self._folder.reader()(path))

    def has_changed(self, path: str) -> bool:
        return self._folder.has_changed(path)


class UploadOrigin:
    def __init__(self, place: Place, database: Database) -> None:
        self._place, self._database = place, database

    async def scan(self) -> tuple[Contents, float]:
        return Contents(await self._database.read(uploads.content_ids, self._place)), 0

    async def stage(self, paths: Sequence[str], contents: Contents) -> None:
        """An upload is read as it arrives, so these are from an earlier release."""
        for path in paths:
            await self._database.write(uploads.stage, self._place, path)

    async def original(self, path: str) -> bytes | None:
        return await self._database.read(uploads.original, self._place, path)

    def has_changed(self, path: str) -> bool:
        return False
