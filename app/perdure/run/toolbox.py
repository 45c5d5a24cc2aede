"""Which tools a run has. Offering, searching and calling all ask here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from perdure.core.denials import Denials, is_glob
from perdure.core.slots import Slot
from perdure.core.tools import Tool
from perdure.run.facts import Facts
from perdure.run.options import CLIENT_TOOLS, DENIED_TOOLS

DENIED_HERE = Slot[list[str]]("denied_tools", lasts="thread")  # By the skills loaded on it.
LOADED = Slot[list[str]]("loaded_tools", lasts="thread")  # By tool_search, the oldest first.


class ToolSource:
    """The part of a capability that bears on which tools there are."""

    def tools(self) -> Iterable[Tool]:
        """What the model is offered at this step."""
        return ()

    def catalogue(self) -> Sequence[Mapping[str, Tool]]:
        """Tools, by id, that the agent may use and find though they are not offered."""
        return ()

    def resolve(self, name: str) -> Tool | None:
        """The tool that a definition means by `name`, in `tools`, a denial or a policy."""
        return None

    def matching(self, glob: str) -> Iterable[Tool]:
        """The tools that a definition means by a glob in `tools`."""
        return ()

    def admits(self, tool: Tool) -> bool:
        """False keeps a tool of any source from being offered, found or called."""
        return True


class Toolbox:
    def __init__(self, run: Facts) -> None:
        self._run = run
        self.sources: list[ToolSource] = []

    def resolve(self, name: str) -> Tool | None:
        """The tool that the agent's definition means by `name`, allowed or not."""
        run = self._run
        found = (capability.resolve(name) for capability in self.sources)
        return run.project.resolve_tool(run.agent.id, name) or next(filter(None, found), None)

    @cached_property
    def _denials(self) -> Denials:
        run = self._run
        everywhere = [*run.settings.disabled_tools, *run.project.restrictions.denied_tools]
        return Denials([*self._run.agent.blocked_tools, *everywhere])

    def denied_to_delegates(self) -> list[str]:
        """Names and globs. Not `excluded`, which may leave a tool to a delegate."""
        run = self._run
        inherited, here = DENIED_TOOLS.get(run) or (), DENIED_HERE.get(run) or ()
        return sorted({*inherited, *run.agent.binding_denials, *here})

    def allows(self, tool: Tool) -> bool:
        here = DENIED_HERE.get(self._run)
        if tool in self._denials or (here and tool in Denials(here)):
            return False
        return all(capability.admits(tool) for capability in self.sources)

    @cached_property
    def named(self) -> list[Tool]:
        """Those that the definition asks to be sent at once."""
        agent, tools = self._run.agent, list[Tool]()
        for name in dict.fromkeys([*agent.named_tools, *agent.tool_policy.preloaded]):
            if is_glob(name):
                meant = [tool for source in self.sources for tool in source.matching(name)]
            else:
                meant = [*filter(None, [self.resolve(name)])]
            if not meant:
                self._run.warn(f"The tool {name!r} is not available.")
            is_given = name in agent.named_tools or agent.all_tools
            tools += (tool for tool in meant if is_given or tool.source == "builtin")
        return [*agent.inline_tools, *tools]

    @cached_property
    def _from_client(self) -> list[Tool]:
        return [Tool(**tool, source="client") for tool in CLIENT_TOOLS.get(self._run) or ()]

    def offered(self) -> dict[str, Tool]:
        """By id, for this step."""
        given = (tool for capability in self.sources for tool in capability.tools())
        offered = {tool.name: tool for tool in (*self.named, *given) if self.allows(tool)}
        for tool in self._from_client:
            if tool.name in offered or self.in_catalogue(tool.name) or not self.allows(tool):
                self._run.warn(
                    f"The client's tool {tool.name!r} is left out: the server rules that name."
                )
            else:
                offered[tool.name] = tool
        return offered

    def catalogues(self) -> Iterator[Mapping[str, Tool]]:
        """What may be used without being offered, before `allows` has had its say."""
        run = self._run
        if run.agent.all_tools:
            yield run.project.visible_tools(run.agent.id)
        for capability in self.sources:
            yield from capability.catalogue()

    def in_catalogue(self, name: str) -> Tool | None:
        tool = next((tools[name] for tools in self.catalogues() if name in tools), None)
        return tool if tool and self.allows(tool) else None

    def find(self, name: str) -> Tool | None:
        """What a model may call, now, by its id or by the name that its instructions use."""
        offered = self.offered()
        if tool := offered.get(name) or self.in_catalogue(name):
            return tool
        meant = self.resolve(name)
        return meant and (offered.get(meant.name) or self.in_catalogue(meant.name))
