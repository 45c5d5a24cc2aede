"""What binds a run together with all that it delegates to.

Each function adds the run's own to what its callers handed down in its options.
"""

from typing import Literal, TypedDict, get_args

from perdure.core.agent import AgentDefinition, Limits
from perdure.core.restrictions import Restrictions
from perdure.core.slots import Option, Slot
from perdure.run.facts import Facts

Spendable = Literal["cost_usd", "output_tokens", "tool_calls"]


class SharedLimit(TypedDict):
    run: int  # The key of the run that it binds, with its delegates and what its waits lead to.
    name: Spendable
    most: float


WORKSPACE = Option[str]("workspace")  # A folder in `workspace_dir`.
CALLERS = Option[list[str]]("callers")  # The agents above it, whose secrets it masks.
DENIED_CALLS = Option[list[str]]("denied")
ASKED_CALLS = Option[list[str]]("asked")
WRITES_ASK = Option[bool]("writes_ask")
APPROVERS = Option[list[tuple[str, list[str]]]]("approvers")
POLICIES = Option[list[str]]("policies")
SHARED_LIMITS = Option[list[SharedLimit]]("shared_limits")
THREAD_COST_LEFT = Slot[float]("thread_cost_left", lasts="turn")  # As the run began.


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


def max_steps(run: Facts) -> int:
    is_given = "max_steps" in run.agent.model_fields_set
    steps = run.agent.max_steps if is_given else run.settings.max_steps
    return min(steps, run.project.restrictions.max_steps or steps)


def is_out_of_steps(run: Facts) -> bool:
    return run.record.earlier_steps + run.record.checkpoint.step >= max_steps(run)


def limits(run: Facts) -> Limits:
    """Its agent's, with the least of its own cost, the project's and what its thread had left."""
    own = run.agent.limits
    costs = own.cost_usd, run.project.restrictions.run_cost_usd, THREAD_COST_LEFT.get(run)
    least = min((each for each in costs if each is not None), default=None)
    return own if least == own.cost_usd else own.model_copy(update={"cost_usd": least})


def shared_limits(run: Facts) -> list[SharedLimit]:
    allowed = ((name, getattr(limits(run), name)) for name in get_args(Spendable))
    first = run.record.first_run
    own = [SharedLimit(run=first, name=n, most=most) for n, most in allowed if most is not None]
    return [*(SHARED_LIMITS.get(run) or ()), *own]
