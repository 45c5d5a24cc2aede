"""What a run hands down to its delegates, in their options: its workspace and its restrictions."""

from perdure.core.values import Json
from perdure.runs.run import Run
from perdure.store.tables import Row


def handed_down(run: Run) -> Json:
    return {"workspace": workspace_name(run), "denied": denied(run), "policies": policies(run)}


def workspace_name(run: Run) -> str:
    """A folder in `workspace_dir`, or the absolute path that the terminal gave."""
    return run.options.get("workspace") or own_workspace_name(run.thread)


def own_workspace_name(thread: Row) -> str:
    return f"{thread.key}-{thread.created_at}"  # A key alone can come again in a new database.


def denied(run: Run) -> list[str]:
    own = run.agent.permissions.deny if run.agent.permissions else ()
    return [*run.options.get("denied", ()), *own]


def policies(run: Run) -> list[str]:
    own = [] if run.agent.authorization_policy is None else [run.agent.authorization_policy]
    return [*run.options.get("policies", ()), *own]
