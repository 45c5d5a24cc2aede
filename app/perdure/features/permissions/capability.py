"""An agent's `permissions` and restrictions, for a run that has any."""

from perdure.core.errors import Forbidden
from perdure.core.restrictions import UNRESTRICTED
from perdure.run import inheritance
from perdure.run.capability import Capability
from perdure.run.run import Run
from perdure.toolkit.workspace import Workspaces


async def permissions(run: Run, workspaces: Workspaces) -> Capability | None:
    project = run.project
    if project.restrictions_unreadable:
        message = "No agent runs while .agents/config.json has an error. `perdure check` shows it."
        raise Forbidden(message, code="restrictions_unreadable")
    restrictions, denied = inheritance.restrictions(run), inheritance.denied(run)
    if run.agent.permissions is None and not denied and restrictions == UNRESTRICTED:
        return None
    from perdure.features.permissions.rules import Rules

    return Rules(workspaces, run.agent.permissions, denied, restrictions)
