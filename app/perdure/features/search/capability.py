"""Progressive loading: a request carries the tools that the model has asked for, and no more.

Nothing here authorises. The loaded set is only names, looked up afresh at each step.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypedDict

from perdure.core.denials import is_glob
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.slots import Slot
from perdure.core.tool_budget import cost, is_counted, listed, tokens_of
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.search.index import Indexes
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.run.toolbox import LOADED


class Found(TypedDict):
    message: str  # The id of the answer that searched.
    names: list[str]


LATEST = Slot[Found]("latest_search", lasts="turn")  # Of the last step that found any.
DESCRIPTION_LENGTH = 500
WINDOW_SHARE = 0.4  # What tools may take before loaded ones make way for the conversation.
HINT = "No tool matches. Try other words, or fewer."
QUERY = {"type": "string", "maxLength": 500, "description": "A tool's name, or a few keywords."}
SEARCH = Tool(
    "tool_search",
    "You have more tools than you can see. Search for one before saying that you cannot do "
    "something. The matches can be called from your next step.",
    {"type": "object", "properties": {"query": QUERY}, "required": ["query"]},
    effect="read",
    runs_alone=True,
    source="feature",
    plumbing=True,
)


async def tool_search(run: Run, indexes: Indexes) -> Capability | None:
    agent = run.agent
    # Half, since features and the client add tools of their own.
    crowded = len(agent.named_tools) + len(agent.inline_tools) > run.model.info.max_tools // 2
    crowded = crowded or any(map(is_glob, agent.named_tools))
    if agent.all_tools or agent.tool_policy.budget or agent.dynamic_connections or crowded:
        return ToolSearch(run, indexes)
    return None


class ToolSearch(Capability):
    def __init__(self, run: Run, indexes: Indexes) -> None:
        self._run, self._indexes = run, indexes
        self._tool = replace(SEARCH, run=self._search)

    @property
    def _loaded(self) -> list[str]:
        return LOADED.get(self._run) or []

    @property
    def _latest(self) -> list[str]:
        return latest["names"] if (latest := LATEST.get(self._run)) else []

    def tools(self) -> Iterable[Tool]:
        # By name, so that finding a tool again leaves the provider's prompt cache whole.
        loaded = map(self._run.toolbox.in_catalogue, sorted(self._loaded))
        return [self._tool, *filter(None, loaded)]

    def resolve(self, name: str) -> Tool | None:
        return self._tool if name == SEARCH.name else None

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        toolbox, tools = self._run.toolbox, self._within_window(request.tools)
        room = self._run.model.info.max_tools - len(request.provider_tools)
        catalogued = (tool for catalogue in toolbox.catalogues() for tool in catalogue.values())
        if not any(map(toolbox.allows, catalogued)):
            others = [tool for tool in tools if tool is not self._tool]
            if len(others) <= room and not self._over_budget(others):
                tools = others  # There is nothing to search for.
        if len(tools) > room or self._over_budget(tools):
            tools = self._fitted(tools, room)
        return await proceed(replace(request, tools=tools))

    def _within_window(self, tools: Sequence[Tool]) -> Sequence[Tool]:
        """Compaction shortens only messages, so a long thread's tools would fill any window."""
        run = self._run
        if not self._loaded:
            return tools
        excess = tokens_of(tools) - run.model.info.context_window * WINDOW_SHARE
        kept = {tool.name: tool for tool in tools}
        fixed = {*self._latest, *(tool.name for tool in run.toolbox.named)}
        for name in self._loaded:
            if excess > 0 and name in kept and name not in fixed:
                excess -= cost(kept.pop(name))
        return list(kept.values())

    def _over_budget(self, tools: Sequence[Tool]) -> bool:
        budget = self._run.agent.tool_policy.budget
        return budget is not None and tokens_of(tools) > budget

    def _fitted(self, tools: Sequence[Tool], room: int) -> list[Tool]:
        run = self._run
        tokens = run.agent.tool_policy.budget or float("inf")
        kept = {tool.name for tool in tools if not is_counted(tool)}
        too_dear, too_many = [], []
        for tool in self._by_priority(filter(is_counted, tools)):
            if len(kept) >= room:
                too_many.append(tool.name)
            # What was just found is sent whatever it costs, or it could never be used.
            elif (price := cost(tool)) <= tokens or tool.name in self._latest:
                tokens -= price
                kept.add(tool.name)
            else:
                too_dear.append(tool.name)
        if too_dear:
            run.warn(f"tool-policy.budget leaves these to tool_search: {listed(sorted(too_dear))}.")
        if named := sorted({tool.name for tool in run.toolbox.named}.intersection(too_many)):
            run.warn(f"The model's cap on tools leaves these to tool_search: {listed(named)}.")
        return [tool for tool in tools if tool.name in kept]

    def _by_priority(self, tools: Iterable[Tool]) -> list[Tool]:
        toolbox, policy = self._run.toolbox, self._run.agent.tool_policy
        preloaded = {tool.name for tool in map(toolbox.resolve, policy.preloaded) if tool}
        named = {tool.name for tool in toolbox.named}
        recency = {name: place for place, name in enumerate(self._loaded, 1)}

        def priority(tool: Tool) -> tuple[bool, bool, bool, bool, int]:
            return (
                tool.name in preloaded,
                tool.name in self._latest,
                tool.category in policy.categories,
                tool.name in named,
                recency.get(tool.name, 0),
            )

        return sorted(tools, key=priority, reverse=True)

    async def _search(self, arguments: Json, call: Call) -> Json:
        toolbox = self._run.toolbox
        tools: dict[str, Tool] = {}
        for catalogue in reversed(list(toolbox.catalogues())):  # The first to have an id keeps it.
            tools.update(catalogue)
        tools.update({tool.name: tool for tool in toolbox.named if is_counted(tool)})
        index = await self._indexes.of(tools)
        names = index.search(arguments["query"], lambda name: toolbox.allows(tools[name]))
        if not names:
            return {"matches": [], "hint": HINT}
        self._load(names)
        return {
            "matches": [
                {"name": name, "description": tools[name].description[:DESCRIPTION_LENGTH]}
                for name in names
            ]
        }

    def _load(self, names: list[str]) -> None:
        run = self._run
        older = [name for name in self._loaded if name not in names]
        LOADED.set(run, [*older, *reversed(names)][-run.model.info.max_tools :])
        asked_in = next(m.id for m in reversed(run.record.history) if m.role == "assistant")
        latest = LATEST.get(run)
        earlier = latest["names"] if latest and latest["message"] == asked_in else []
        LATEST.set(run, Found(message=asked_in, names=[*earlier, *names]))
