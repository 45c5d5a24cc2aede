"""What is denied, then an agent's own `permissions` and the restrictions that narrow them."""

import asyncio

from perdure.core.agent import Permissions
from perdure.core.denials import Denials, names_of, tool_in
from perdure.core.errors import ToolError
from perdure.core.restrictions import Restrictions
from perdure.core.tools import Tool
from perdure.core.values import dumps
from perdure.run.capability import Capability, Verdict
from perdure.run.context import Call
from perdure.toolkit.patterns import Kind, Patterns, Subject
from perdure.toolkit.workspace import Workspaces

NOT_ALLOWED = "The agent's `permissions` do not allow this call."
KINDS: dict[str, Kind] = {"command": "command", "url": "url"}


class Rules(Capability):
    def __init__(
        self,
        workspaces: Workspaces,
        own: Permissions | None,
        denied: list[str],
        restrictions: Restrictions,
    ) -> None:
        self._workspaces = workspaces
        self._mode = own.mode if own else None
        self._allowed, self._denied = Patterns(own.allow if own else ()), Patterns(denied)
        self._restrictions = restrictions
        self._asked = Patterns(restrictions.asked_calls)
        self._lists = [(Patterns(a.patterns), a.otherwise) for a in restrictions.allow_lists]
        about_tools = (p for p in (*denied, *restrictions.asked_calls) if not p.startswith("*:"))
        self._guarded = Denials(map(tool_in, about_tools))

    def admits(self, tool: Tool) -> bool:
        if tool.source == "provider":  # Its calls never come here, so they cannot be judged.
            listed = all(allowed.allow(_listed_names(tool), []) for allowed, _ in self._lists)
            return listed and tool not in self._guarded
        return not (self._restrictions.read_only and _writes(tool))

    async def permit(self, call: Call) -> Verdict | None:
        return await asyncio.to_thread(self._decide, call)

    def _decide(self, call: Call) -> Verdict | None:
        tool = call.tool
        main, others = _subjects(call, self._workspaces)
        if pattern := _matching(self._denied, tool, main + others):
            raise ToolError(f"The agent's `permissions` deny this call, by `{pattern}`.")
        if tool.plumbing:
            return None
        verdicts = [self._own_verdict(tool, main), self._restricted_verdict(tool, main, others)]
        verdict = max(filter(None, verdicts), default=None)
        return None if tool.asks_person and verdict is Verdict.ASK else verdict

    def _own_verdict(self, tool: Tool, main: list[Subject]) -> Verdict | None:
        if self._mode is None:
            return None
        if self._mode == "yolo" or self._allowed.allow([tool.name, *tool.aliases], main):
            return Verdict.ALLOW
        if self._mode == "allow":
            raise ToolError(NOT_ALLOWED)
        return Verdict.ASK

    def _restricted_verdict(
        self, tool: Tool, main: list[Subject], others: list[Subject]
    ) -> Verdict | None:
        """Never ALLOW: a restriction waives no approval."""
        names = _listed_names(tool)
        unlisted = {
            otherwise for allowed, otherwise in self._lists if not allowed.allow(names, main)
        }
        if "refuse" in unlisted:
            raise ToolError(NOT_ALLOWED)
        asks = self._restrictions.writes_ask and _writes(tool)
        return (
            Verdict.ASK if unlisted or asks or _matching(self._asked, tool, main + others) else None
        )


def _writes(tool: Tool) -> bool:
    """A delegate's tool counts, since the delegate might. The agent's own plan does not."""
    is_plan = (tool.source, tool.name) == ("builtin", "todo")
    return tool.effect != "read" and not (is_plan or tool.plumbing)


def _listed_names(tool: Tool) -> tuple[str, ...]:
    """A server that a model added has no aliases, so that its tools pass for no others."""
    if tool.source == "provider":
        return (tool.name, tool.name.title().replace("_", ""))
    if tool.source == "mcp" and tool.aliases:
        return (*names_of(tool), f"mcp__{tool.category}")
    return (tool.name, *tool.aliases)


def _matching(patterns: Patterns, tool: Tool, subjects: list[Subject]) -> str | None:
    pattern = patterns.denying(names_of(tool), subjects)
    if tool.source == "builtin" and tool.name in ("edit_file", "delete_file"):
        return pattern or patterns.with_globs.denying(["write_file"], subjects)
    return pattern


def _subjects(call: Call, workspaces: Workspaces) -> tuple[list[Subject], list[Subject]]:
    """What `allow` is matched with, and what else `deny` is."""
    if call.tool.source == "builtin" and call.tool.category == "files":
        here = workspaces.of(call.run)
        paths = [here.name(real) for real in here.named_in(call.arguments)]
        if call.tool.name == "read_many_files" and call.arguments["pattern"]:
            paths.append(call.arguments["pattern"])
        return [Subject("path", path) for path in paths], []
    declared = call.tool.parameters.get("properties") or {}
    # By the schema's order and with its defaults, since the model chooses the call's.
    defaults = {
        k: v["default"] for k, v in declared.items() if isinstance(v, dict) and "default" in v
    }
    first = "command" if "command" in declared else next(iter(declared), None)
    main, others = list[Subject](), list[Subject]()
    for key, value in (defaults | call.raw_arguments).items():
        for item in value if isinstance(value, list) else [value]:
            text = item if isinstance(item, str) else dumps(item)
            (main if key == first else others).append(Subject(KINDS.get(key, "text"), text))
    return main, others
