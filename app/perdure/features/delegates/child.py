"""What a caller hands down to a delegate, and how the delegate's run keeps to it."""

from dataclasses import replace

from perdure.core.denials import Denials
from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run.capability import Capability
from perdure.run.facts import Facts
from perdure.run.run import Run
from perdure.toolkit import inheritance

MAX_DEPTH = 8
PASSED_ON = ("project", "time_zone", "unattended")
HELPER_SYSTEM = (
    "Another agent has given you one task. Do it, and answer with the result alone. "
    "That agent sees only your last message."
)


def options_for_child(run: Run) -> Json:
    depth = run.options.get("depth", 0) + 1
    if depth > MAX_DEPTH:
        raise ToolError(f"Delegation is limited to a depth of {MAX_DEPTH}. Do this yourself.")
    passed = {name: run.options[name] for name in PASSED_ON if name in run.options}
    own = {
        "depth": depth,
        "denied_tools": run.toolbox.denied_to_delegates(),
        "approved": run.thread_data.get("approved", []),
        "whole_messages": run.options.get("whole_messages") or not run.agent.streaming,
    }
    return inheritance.handed_down(run) | passed | own


def helper_options(run: Run, names: list[str] | None) -> Json:
    ids = None if names is None else [_id_for_helper(run, name) for name in names]
    return {"helper": {"tools": ids}, "no_context_providers": True}


def _id_for_helper(run: Run, name: str) -> str:
    tool = run.toolbox.find(name)
    if not tool or tool.source == "client" or not tool.for_helpers:
        raise ToolError(f"{name[:200]!r} is not a tool that you can give to a helper.")
    return tool.name


async def become_helper(run: Facts) -> Facts:
    """A helper is its caller's own definition, narrowed, so any replica can rebuild it."""
    if not run.options.get("helper"):
        return run
    agent, ids = run.agent, run.options["helper"]["tools"]
    changes: Json = {"system": HELPER_SYSTEM, "model": "fast", "reasoning": None}
    changes |= {"output_schema": None, "remember": False, "resolve_runtime_state": None}
    if ids is not None:
        inline = {tool.name: tool for tool in agent.inline_tools}
        changes["tools"] = [inline.get(name, name) for name in ids]
    return replace(run, agent=agent.model_copy(update=changes), model_name="fast")


def add_approvals(run: Run, grants: list[list[str]]) -> None:
    """Those for the rest of a thread. Each names its agent's version, so it serves no other."""
    if new := [grant for grant in grants if grant not in run.thread_data.get("approved", ())]:
        run.thread_data["approved"] = [*run.thread_data.get("approved", ()), *new]


class Confines(Capability):
    def __init__(self, run: Run) -> None:
        options, helper = run.options, run.options.get("helper")
        self._denied = Denials(options["denied_tools"])
        self._only = helper["tools"] if helper else None
        self._is_helper = bool(helper)
        self.holds_text = options["whole_messages"]
        add_approvals(run, options["approved"])

    def admits(self, tool: Tool) -> bool:
        if self._only is not None and tool.name not in (*self._only, "read_result"):
            return False
        return (tool.for_helpers or not self._is_helper) and tool not in self._denied
