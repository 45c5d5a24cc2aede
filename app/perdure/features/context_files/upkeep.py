"""What a server does for its index without being asked."""

from perdure.cluster.queue import DbosQueue
from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.features.context_files.index import store
from perdure.features.context_files.index.indexer import Indexer
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.knowledge import Knowledge
from perdure.project.catalog import Project

WATCH_SECONDS = 5
SWEEP_SECONDS = 3600


def start(
    project: Project,
    knowledge: Knowledge,
    meaning: Meaning,
    indexer: Indexer,
    queue: DbosQueue,
    chores: Chores,
) -> None:
    folders = [knowledge.folder(name) for a in project.agents.values() for name in a.knowledge]

    async def watch_folders() -> None:
        await knowledge.views(list(dict.fromkeys(folders)))

    async def remove_what_is_unused() -> None:
        database = meaning.database
        for folder in folders:
            folder.mark_again()
        if await database.read(store.any_shelf):
            await database.write(store.mark_others_unused, knowledge.folders, meaning.model)
            while await database.write(store.remove_some_unused):
                pass

    indexer.serve(queue)
    if folders:
        chores.every(WATCH_SECONDS, watch_folders)
    chores.every(SWEEP_SECONDS, remove_what_is_unused)


async def check_vectors(settings: Settings, meaning: Meaning) -> None:
    """So that a missing extension stops the server at its start, and not a search."""
    if "context_files" not in settings.disabled_features:
        await meaning.vectors()
