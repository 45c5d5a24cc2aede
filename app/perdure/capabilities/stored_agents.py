"""What a stored agent's run may not do, whatever its definition says."""

from perdure.runs.capability import Capability
from perdure.runs.run import Run


async def stored_agent(run: Run) -> Capability | None:
    return None
