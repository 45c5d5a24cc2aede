"""What a run hands down to its delegates, in their options: its workspace and its restrictions."""

from perdure.core.agent import Limits
from perdure.core.values import Json
from perdure.run.run import Run
from perdure.toolkit.workspaces import workspace_name


def handed_down(run: Run) -> Json:
    callers = [*run.options.get("callers", ()), *([run.agent.id] if run.has_stored_things else ())]
    return {
        "workspace": workspace_name(run),
        "denied": denied(run),
        "policies": policies(run),
        "budget": _budget_left(run),
        "callers": callers,  # Whose secrets it masks.
    }


def denied(run: Run) -> list[str]:
    everyone = run.project.restrictions.denied_calls
    return [*run.options.get("denied", ()), *run.agent.denied_calls, *everyone]


def policies(run: Run) -> list[str]:
    own = [] if run.agent.authorization_policy is None else [run.agent.authorization_policy]
    return [*run.options.get("policies", ()), *own]


def limits(run: Run) -> Limits:
    """Its own, or what its caller had left where that is less."""
    own, left = run.agent.limits, run.options.get("budget")
    if not left:
        return own
    return own.model_copy(update={n: min(left[n], getattr(own, n) or left[n]) for n in left})


def _budget_left(run: Run) -> Json:
    """Of the limits that count what a delegate uses."""
    allowed, used = limits(run), run.record.usage
    return {
        name: most - (getattr(used, name) or 0)
        for name in ("cost_usd", "output_tokens")
        if (most := getattr(allowed, name)) is not None
    }
