"""The tools that an agent gets by naming them."""

from perdure.core.builtin_names import BUILTIN_ALIASES, BUILTIN_NAMES
from perdure.run.capability import Capability
from perdure.run.run import Run

NAMES = BUILTIN_NAMES | BUILTIN_ALIASES.keys()


async def builtins(run: Run) -> Capability | None:
    agent = run.agent
    if NAMES.isdisjoint(agent.named_tools) and NAMES.isdisjoint(agent.tool_policy.preloaded):
        return None
    from perdure.features.builtins.tools import Builtins

    return Builtins()
