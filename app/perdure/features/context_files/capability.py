"""An agent's context files: text that its editors have given it to search and read."""

from perdure.features.context_files.keeper import ContextFiles
from perdure.run.capability import Capability
from perdure.run.run import Run


async def context_files(run: Run) -> Capability | None:
    if not run.has_stored_things:
        return None
    if not (entries := await run.runtime.service(ContextFiles).for_run(run.user, run.agent.id)):
        return None
    from perdure.features.context_files.tools import Reading

    return Reading(entries)
