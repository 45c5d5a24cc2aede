"""What binds a run together with all that it delegates to.

Each function adds the run's own to what its callers handed down in its options.
"""

from dataclasses import asdict
from typing import Literal, TypedDict

from perdure.core.agent import AgentDefinition, Limits, Permissions
from perdure.core.restrictions import AllowList, Restrictions
from perdure.core.slots import Option
from perdure.core.values import Json
from perdure.run.facts import Facts

SHARED_LIMITS = {"tool_calls", "cost_usd", "output_tokens"}


class CallerRules(TypedDict):
    """One caller's say on each call, beyond what it denies."""

    permissions: Json | None
    asked_calls: list[str]
    allow_lists: list[Json]
    writes_ask: bool


class SharedBudget(TypedDict):
    """The limits of one run, on which it and its delegates all draw."""

    run: int  # Its key.
    limits: dict[str, float]
    ways: int  # Between how many delegates that work at the same time it is divided.


WORKSPACE = Option[str]("workspace")  # A folder in `workspace_dir`.
CALLERS = Option[list[str]]("callers")  # The agents above it, whose secrets it masks.
DENIED_CALLS = Option[list[str]]("denied")
RULES = Option[list[CallerRules]]("rules")
POLICIES = Option[list[str]]("policies")
BUDGET_LEFT = Option[dict[Literal["cost_usd", "output_tokens"], float]]("budget")
SHARED_BUDGETS = Option[list[SharedBudget]]("shared_budgets")  # The outermost first.


def may_delegate(agent: AgentDefinition) -> bool:
    named = (*agent.named_tools, *agent.tool_policy.preloaded)
    return bool(agent.delegates) or "spawn_agent" in named


def denied(run: Facts) -> list[str]:
    everyone = run.project.restrictions.denied_calls
    return [*(DENIED_CALLS.get(run) or ()), *run.agent.denied_calls, *everyone]


def policies(run: Facts) -> list[str]:
    own = [] if run.agent.authorization_policy is None else [run.agent.authorization_policy]
    return [*(POLICIES.get(run) or ()), *own]


def rules(run: Facts) -> list[CallerRules]:
    permissions, restrictions = run.agent.permissions, run.agent.restrictions
    own = CallerRules(
        permissions=permissions.model_dump(exclude={"deny"}) if permissions else None,
        asked_calls=list(restrictions.asked_calls),
        allow_lists=[asdict(allowed) for allowed in restrictions.allow_lists],
        writes_ask=restrictions.writes_ask,
    )
    return [*(RULES.get(run) or ()), *([own] if any(own.values()) else ())]


def callers_permissions(run: Facts) -> list[Permissions]:
    stored = (caller["permissions"] for caller in RULES.get(run) or ())
    return [Permissions(**permissions) for permissions in stored if permissions]


def restrictions(run: Facts) -> Restrictions:
    together = run.agent.restrictions | run.project.restrictions
    for caller in RULES.get(run) or ():
        lists = (AllowList(tuple(a["patterns"]), a["otherwise"]) for a in caller["allow_lists"])
        together |= Restrictions(
            asked_calls=tuple(caller["asked_calls"]),
            allow_lists=tuple(lists),
            writes_ask=caller["writes_ask"],
        )
    return together


def limits(run: Facts) -> Limits:
    """Its own, or what its caller had left where that is less."""
    own, left = run.agent.limits, BUDGET_LEFT.get(run)
    if not left:
        return own
    return own.model_copy(update={n: min(left[n], getattr(own, n) or left[n]) for n in left})


def shared_budgets(run: Facts) -> list[SharedBudget]:
    budgets = list(SHARED_BUDGETS.get(run) or ())
    if run.agent.limits.model_fields_set & SHARED_LIMITS and may_delegate(run.agent):
        own = run.agent.limits.model_dump(include=SHARED_LIMITS, exclude_none=True)
        budgets.append(SharedBudget(run=run.row.key, limits=own, ways=1))
    return budgets
