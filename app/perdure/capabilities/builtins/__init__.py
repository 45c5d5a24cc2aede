"""The tools that an agent gets by naming them."""

from perdure.core.builtin_names import BUILTIN_ALIASES, BUILTIN_NAMES
from perdure.runs.capability import Capability
from perdure.runs.run import Run

NAMES = BUILTIN_NAMES | BUILTIN_ALIASES.keys()


async def builtins(run: Run) -> Capability | None:
    agent = run.agent
    if NAMES.isdisjoint(agent.named_tools) and NAMES.isdisjoint(agent.tool_policy.preloaded):
        return None
    from perdure.capabilities.builtins.capability import Builtins

    return Builtins()
