"""An agent's `permissions`: `deny`, then `allow`, then the mode."""

import asyncio

from perdure.capabilities.builtins.workspace import workspace_of
from perdure.capabilities.permissions.patterns import Kind, Patterns, Subject
from perdure.core.agent import Permissions
from perdure.core.errors import ToolError
from perdure.core.values import dumps
from perdure.runs.capability import Capability, Verdict
from perdure.runs.context import Call

# These act on nothing outside the run, which could not work without them. Only `deny` stops them.
PLUMBING = frozenset(
    {
        *("tool_search", "load_skill", "load_skill_reference", "read_result", "mark_task_done"),
        *("submit_task", "report_stuck"),
        *("list_context_files", "search_context_files", "read_context_file"),
    }
)
KINDS: dict[str, Kind] = {"command": "command", "url": "url"}


class Gate(Capability):
    def __init__(self, own: Permissions | None, denied: list[str]) -> None:
        self._mode = own.mode if own else None
        self._allowed, self._denied = Patterns(own.allow if own else ()), Patterns(denied)

    async def permit(self, call: Call) -> Verdict | None:
        names = [call.tool.name, *call.tool.aliases]
        for written in {*self._allowed.tools, *self._denied.tools}:  # Such as a short name.
            if (meant := call.run.toolbox.resolve(written)) and meant.name == call.tool.name:
                names.append(written)
        return await asyncio.to_thread(self._decide, call, names)

    def _decide(self, call: Call, names: list[str]) -> Verdict | None:
        tool = call.tool
        main, others = _subjects(call)
        pattern = self._denied.denying(names, main + others)
        if tool.source == "builtin" and tool.name in ("edit_file", "delete_file"):
            pattern = pattern or self._denied.with_globs.denying(["write_file"], main)
        if pattern:
            raise ToolError(f"The agent's `permissions` deny this call, by `{pattern}`.")
        if self._mode is None or (tool.source == "feature" and tool.name in PLUMBING):
            return None
        if self._mode == "yolo" or self._allowed.allow(names, main):
            return Verdict.ALLOW
        if self._mode == "allow":
            raise ToolError("The agent's `permissions` do not allow this call.")
        asks_by_itself = (tool.source, tool.name) == ("builtin", "ask_user")
        return None if asks_by_itself else Verdict.ASK


def _subjects(call: Call) -> tuple[list[Subject], list[Subject]]:
    """What `allow` is matched with, and what else `deny` is."""
    if call.tool.source == "builtin" and call.tool.category == "files":
        here = workspace_of(call.run)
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
