"""What binds a run together with all that it delegates to.

Each function adds the run's own to what its callers handed down in its options.
"""

from typing import Literal

from perdure.core.agent import AgentDefinition, Limits
from perdure.core.restrictions import Restrictions
from perdure.core.slots import Option
from perdure.run.facts import Facts

Spendable = Literal["cost_usd", "output_tokens"]

WORKSPACE = Option[str]("workspace")  # A folder in `workspace_dir`.
CALLERS = Option[list[str]]("callers")  # The agents above it, whose secrets it masks.
DENIED_CALLS = Option[list[str]]("denied")
ASKED_CALLS = Option[list[str]]("asked")
WRITES_ASK = Option[bool]("writes_ask")
APPROVERS = Option[list[tuple[str, list[str]]]]("approvers")
POLICIES = Option[list[str]]("policies")
BUDGET_LEFT = Option[dict[Spendable, float]]("budget")


def may_delegate(agent: AgentDefinition) -> bool:
    named = (*agent.named_tools, *agent.tool_policy.preloaded)
    return bool(agent.delegates) or "spawn_agent" in named


def denied(run: Facts) -> list[str]:
    everyone = run.project.restrictions.denied_calls
    return [*(DENIED_CALLS.get(run) or ()), *run.agent.denied_calls, *everyone]


def policies(run: Facts) -> list[str]:
    own = [] if run.agent.authorization_policy is None else [run.agent.authorization_policy]
    return [*(POLICIES.get(run) or ()), *own]


def approvers(run: Facts) -> list[tuple[str, list[str]]]:
    """Each name or glob of tools, with the roles that may approve them."""
    return [*(APPROVERS.get(run) or ()), *run.agent.approvers.items()]


def restrictions(run: Facts) -> Restrictions:
    """What a caller allows is about its own calls, so only what makes one ask is handed down."""
    asked_calls, writes_ask = tuple(ASKED_CALLS.get(run) or ()), bool(WRITES_ASK.get(run))
    above = Restrictions(asked_calls=asked_calls, writes_ask=writes_ask)
    return run.agent.restrictions | run.project.restrictions | above


def limits(run: Facts) -> Limits:
    """Its own, or what its caller had left where that is less."""
    own, left = run.agent.limits, BUDGET_LEFT.get(run)
    if not left:
        return own
    return own.model_copy(update={n: min(left[n], getattr(own, n) or left[n]) for n in left})


def budget_left(run: Facts) -> dict[Spendable, float]:
    allowed, used = limits(run), run.record.usage
    names: tuple[Spendable, ...] = ("cost_usd", "output_tokens")
    return {
        name: most - (getattr(used, name) or 0)
        for name in names
        if (most := getattr(allowed, name)) is not None
    }
