"""What a run hands down to its delegates, in their options: its workspace and its restrictions."""

from perdure.core.values import Json
from perdure.runs import workspaces
from perdure.runs.run import Run


def handed_down(run: Run) -> Json:
    return {"workspace": workspace_name(run), "denied": denied(run), "policies": policies(run)}


def workspace_name(run: Run) -> str:
    """A folder in `workspace_dir`, or the absolute path that the terminal gave."""
    return run.options.get("workspace") or workspaces.name_of(run.thread)


def denied(run: Run) -> list[str]:
    own = run.agent.permissions.deny if run.agent.permissions else ()
    return [*run.options.get("denied", ()), *own]


def policies(run: Run) -> list[str]:
    own = [] if run.agent.authorization_policy is None else [run.agent.authorization_policy]
    return [*run.options.get("policies", ()), *own]
