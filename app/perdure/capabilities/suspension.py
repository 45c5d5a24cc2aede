"""Nothing starts for a person who has lost their access."""

from perdure.runs.capability import Capability
from perdure.runs.run import Run


async def suspension(run: Run) -> Capability | None:
    return None
