"""The permission gate. Both capabilities come after the built-ins, whose checks go first."""

from perdure.capabilities import inheritance
from perdure.capabilities.permissions.policy import Authorization
from perdure.runs.capability import Capability
from perdure.runs.run import Run


async def authorization(run: Run) -> Capability | None:
    return Authorization(run, ids) if (ids := inheritance.policies(run)) else None


async def permissions(run: Run) -> Capability | None:
    if run.agent.permissions is None and not run.options.get("denied"):
        return None
    from perdure.capabilities.permissions.gate import Gate

    return Gate(run.agent.permissions, inheritance.denied(run))
