"""Tools that the model's provider runs. They are offered, found and denied like any other."""

from collections.abc import Iterable, Mapping, Sequence

from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run import approvers
from perdure.run.capability import Capability
from perdure.run.run import Run

DESCRIPTIONS = {"web_search": "Search the web for current information, and cite the sources."}


async def provider_tools(run: Run) -> Capability | None:
    if not run.agent.provider_tools:
        return None
    model, tools = run.model.info, {}
    for name in run.agent.provider_tools:
        if name not in model.provider_tools:
            run.warn(f"The model {model.name} has no provider tool {name!r}, so it was left out.")
        elif run.project.resolve_tool(run.agent.id, name):
            run.warn(f"The provider tool {name!r} was left out: a project tool has that name.")
        else:
            tool = Tool(name, DESCRIPTIONS[name], {}, _refuse, effect="read", source="provider")
            if approvers.named_by_agent(run, tool):
                run.warn(f"The provider tool {name!r} was left out: it cannot ask its approvers.")
            else:
                tools[name] = tool
    return ProviderTools(tools, searched=run.agent.all_tools)


class ProviderTools(Capability):
    def __init__(self, tools: Mapping[str, Tool], searched: bool) -> None:
        self._tools, self._searched = tools, searched

    def tools(self) -> Iterable[Tool]:
        return () if self._searched else self._tools.values()

    def catalogue(self) -> Sequence[Mapping[str, Tool]]:
        return [self._tools] if self._searched else []

    def resolve(self, name: str) -> Tool | None:
        return self._tools.get(name)


async def _refuse(arguments: Json, context: object) -> None:
    raise ToolError("This is your provider's own tool, not a function. Use it once it is offered.")
