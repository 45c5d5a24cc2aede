"""What a caller hands down to a delegate, and how the delegate's run keeps to it."""

from dataclasses import replace
from typing import TypedDict

from perdure.core.denials import Denials
from perdure.core.errors import ToolError
from perdure.core.slots import Option
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run import inheritance
from perdure.run.capability import Capability
from perdure.run.facts import Facts
from perdure.run.gate import APPROVED
from perdure.run.options import (
    DENIED_TOOLS,
    METADATA,
    NO_CONTEXT_PROVIDERS,
    PROJECT,
    TIME_ZONE,
    UNATTENDED,
)
from perdure.run.run import Run
from perdure.toolkit.thread_folders import workspace_name

MAX_DEPTH = 8
PASSED_ON = (PROJECT.name, TIME_ZONE.name, UNATTENDED.name, METADATA.name)
HELPER_SYSTEM = (
    "Another agent has given you one task. Do it, and answer with the result alone. "
    "That agent sees only your last message."
)


class Helper(TypedDict):
    tools: list[str] | None  # None gives it all of its caller's.


Grants = list[list[str | None]]
DEPTH = Option[int]("depth")
HELPER = Option[Helper]("helper")
CALLERS_APPROVALS = Option[Grants]("approved")
WHOLE_MESSAGES = Option[bool]("whole_messages")


def options_for_child(run: Run) -> Json:
    if (depth := (DEPTH.get(run) or 0) + 1) > MAX_DEPTH:
        raise ToolError(f"Delegation is limited to a depth of {MAX_DEPTH}. Do this yourself.")
    callers = inheritance.CALLERS.get(run) or []
    restrictions = inheritance.restrictions(run)
    return (
        {name: run.options[name] for name in PASSED_ON if name in run.options}
        | DEPTH.given(depth)
        | DENIED_TOOLS.given(run.toolbox.denied_to_delegates())
        | CALLERS_APPROVALS.given(APPROVED.get(run) or [])
        | WHOLE_MESSAGES.given(WHOLE_MESSAGES.get(run) or not run.agent.streaming)
        | inheritance.WORKSPACE.given(workspace_name(run))
        | inheritance.CALLERS.given([*callers, run.agent.id] if run.has_stored_things else callers)
        | inheritance.DENIED_CALLS.given(inheritance.denied(run))
        | inheritance.ASKED_CALLS.given(list(dict.fromkeys(restrictions.asked_calls)))
        | inheritance.WRITES_ASK.given(restrictions.writes_ask)
        | inheritance.APPROVERS.given(inheritance.approvers(run))
        | inheritance.POLICIES.given(inheritance.policies(run))
        | inheritance.SHARED_LIMITS.given(inheritance.shared_limits(run))
    )


def helper_options(run: Run, names: list[str] | None) -> Json:
    ids = None if names is None else [_id_for_helper(run, name) for name in names]
    return HELPER.given(Helper(tools=ids)) | NO_CONTEXT_PROVIDERS.given(True)


def _id_for_helper(run: Run, name: str) -> str:
    tool = run.toolbox.find(name)
    if not tool or tool.source == "client" or not tool.for_helpers:
        raise ToolError(f"{name[:200]!r} is not a tool that you can give to a helper.")
    return tool.name


async def become_helper(run: Facts) -> Facts:
    """A helper is its caller's own definition, narrowed, so any replica can rebuild it."""
    if (helper := HELPER.get(run)) is None:
        return run
    agent, ids = run.agent, helper["tools"]
    changes: Json = {"system": HELPER_SYSTEM, "model": "fast", "reasoning": None}
    changes |= {"output_schema": None, "remember": False, "resolve_runtime_state": None}
    if ids is not None:
        inline = {tool.name: tool for tool in agent.inline_tools}
        changes["tools"] = [inline.get(name, name) for name in ids]
    return replace(run, agent=agent.model_copy(update=changes), model_name="fast")


def add_approvals(run: Run, grants: Grants) -> None:
    """Those for the rest of a thread. Each names its agent's version, so it serves no other."""
    known = APPROVED.get(run) or []
    if new := [grant for grant in grants if grant not in known]:
        APPROVED.set(run, [*known, *new])


class Confines(Capability):
    def __init__(self, run: Run) -> None:
        helper = HELPER.get(run)
        self._denied = Denials(DENIED_TOOLS.get(run) or ())
        self._only = helper["tools"] if helper else None
        self._is_helper = bool(helper)
        self.holds_text = bool(WHOLE_MESSAGES.get(run))
        add_approvals(run, CALLERS_APPROVALS.get(run) or [])

    def admits(self, tool: Tool) -> bool:
        if self._only is not None and tool.name not in (*self._only, "read_result"):
            return False
        return (tool.for_helpers or not self._is_helper) and tool not in self._denied
