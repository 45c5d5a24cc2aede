"""The permission gate. Both capabilities come after the built-ins, whose checks go first."""

from perdure.core.errors import Forbidden
from perdure.core.restrictions import UNRESTRICTED
from perdure.run.capability import Capability
from perdure.run.run import Run
from perdure.toolkit import inheritance


async def permissions(run: Run) -> Capability | None:
    project = run.project
    if project.restrictions_unreadable:
        message = "No agent runs while .agents/config.json has an error. `perdure check` shows it."
        raise Forbidden(message, code="restrictions_unreadable")
    restrictions, denied = run.agent.restrictions | project.restrictions, inheritance.denied(run)
    if run.agent.permissions is None and not denied and restrictions == UNRESTRICTED:
        return None
    from perdure.features.permissions.gate import Gate

    return Gate(run.agent.permissions, denied, restrictions)
