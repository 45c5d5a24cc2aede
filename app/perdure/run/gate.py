"""The one check that every call passes before it executes, whatever its tool's source."""

import itertools
from collections.abc import Sequence
from difflib import get_close_matches

from perdure.core.calling import call_user
from perdure.core.errors import ToolError
from perdure.core.messages import ToolCall
from perdure.core.schemas import schema_errors
from perdure.core.slots import Slot
from perdure.core.values import Json, parse_untrusted
from perdure.run import repeats
from perdure.run.capability import Capability, Verdict
from perdure.run.context import Answer, Call
from perdure.run.run import Run

APPROVED = Slot[list[list[str | None]]]("approved", lasts="thread")  # See `_grant`.

# Plain on purpose: some clients hide their approval buttons at `additionalProperties` or `$ref`.
APPROVAL_SCHEMA = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "reason": {"type": "string"},
        "editedArgs": {"type": "object"},
        "scope": {"type": "string", "enum": ["call", "thread"]},
    },
    "required": ["approved"],
}


async def admit(
    run: Run, capabilities: Sequence[Capability], message_id: str, asked: ToolCall
) -> Call:
    """A call that may execute. Raises ToolError to refuse it, or Suspend to ask a person."""
    tool = run.toolbox.find(asked.name)
    if tool is None:
        near = get_close_matches(asked.name, run.toolbox.offered(), n=3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise ToolError(f"There is no tool named {asked.name!r} for you to call.{hint}")
    call = Call(run, message_id, asked.id, tool)
    try:
        arguments = parse_untrusted(asked.arguments, run.settings.max_nesting)
    except ValueError as error:
        raise ToolError(
            f"The tool did not run: its arguments are not valid JSON ({error})."
        ) from None
    asks = await _needs_approval(capabilities, call, arguments)
    if tool.source != "client":
        await _obtain_approval(capabilities, call, asks)
    return call


async def _needs_approval(
    capabilities: Sequence[Capability], call: Call, arguments: object
) -> bool:
    run, tool = call.run, call.tool
    if not isinstance(arguments, dict):
        raise ToolError("The tool did not run: its arguments must be a JSON object.")
    call.raw_arguments = call.arguments = arguments
    if tool.validate:
        call.arguments = tool.validate(arguments)
    elif tool.source != "client":
        check_against_schema(arguments, tool.parameters)
    rule = tool.approval
    call.asks_by_default = bool(await call_user(rule, call.arguments) if callable(rule) else rule)
    verdicts = [await capability.permit(call) for capability in capabilities]
    strictest = max(filter(None, verdicts), default=None)
    if not (call.asks_by_default if strictest is None else strictest is Verdict.ASK):
        return False
    granted, grant = APPROVED.get(run) or (), _grant(call, run.user.id)
    return grant not in granted and grant[:-1] not in granted  # 0.1.0 stored no signature.


def _grant(call: Call, person: str | None) -> list[str | None]:
    """What an approval for the rest of a thread covers."""
    run = call.run
    return [person, run.agent.id, run.agent.version, call.tool.name, call.signature]


async def _obtain_approval(capabilities: Sequence[Capability], call: Call, asks: bool) -> None:
    """An answer once given holds, even where the rule no longer asks. It covers what it showed."""
    slot, seen = "approval", list[Json]()
    for number in itertools.count(2):
        if (answer := call.answer(slot)) is None:
            break
        await _follow(capabilities, call, answer)
        seen.append(answer.shown)
        slot, asks = f"approval-{number}", False
    risks = await repeats.check(call)
    shown = repeats.as_shown(risks)
    is_news = any(
        not any(call_id in earlier.get(name, ()) for earlier in seen)
        for name, ids in shown.items()
        for call_id in ids
    )
    if asks or is_news or call.derived_id(slot) in call.run.record.answers:
        name = call.tool.name
        message = repeats.question(name, risks) if risks else f"Allow {name}?"
        call.ask(slot, "tool_call", message, APPROVAL_SCHEMA, **shown)


async def _follow(capabilities: Sequence[Capability], call: Call, answer: Answer) -> None:
    if answer.cancelled:
        raise ToolError("The tool did not run: nobody approved the call.")
    if not answer.payload["approved"]:
        reason = answer.payload.get("reason")
        raise ToolError(f"A person denied this call{f': {reason}' if reason else '.'}")
    if answer.void:
        raise ToolError(
            "The tool did not run: it or the agent changed after it asked, so the approval is void."
        )
    if (edited := answer.payload.get("editedArgs")) is not None:
        call.edited = call.edited or edited != call.raw_arguments
        # Whoever edited them approved them. The other checks apply.
        await _needs_approval(capabilities, call, edited)
    if answer.payload.get("scope") == "thread":
        granted, grant = APPROVED.setdefault(call.run, []), _grant(call, answer.by)
        if grant not in granted:
            granted.append(grant)


def check_against_schema(arguments: Json, schema: Json) -> None:
    if errors := schema_errors(arguments, schema):
        raise ToolError(f"The tool did not run: its arguments are invalid. {'; '.join(errors)}")
