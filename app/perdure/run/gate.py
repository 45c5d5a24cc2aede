"""The one check that every call passes before it executes, whatever its tool's source."""

import itertools
from collections.abc import Sequence
from difflib import get_close_matches

from perdure.core.calling import call_user
from perdure.core.errors import ToolError
from perdure.core.messages import ToolCall
from perdure.core.quoted_json import unquoted
from perdure.core.schemas import schema_errors
from perdure.core.slots import Slot
from perdure.core.values import Json, parse_untrusted
from perdure.run import approvers, pausing, repeats
from perdure.run.capability import Capability, Verdict
from perdure.run.context import Answer, Call, Pause
from perdure.run.durable import DurableCall
from perdure.run.options import UNATTENDED
from perdure.run.run import Run

APPROVED = Slot[list[list[str | None]]]("approved", lasts="thread")  # See `_grant`.

# Plain on purpose: some clients hide their approval buttons at `additionalProperties` or `$ref`.
_DECISION: Json = {
    "approved": {"type": "boolean"},
    "reason": {"type": "string"},
    "editedArgs": {"type": "object"},
}
APPROVERS_SCHEMA: Json = {"type": "object", "properties": _DECISION, "required": ["approved"]}
APPROVAL_SCHEMA = APPROVERS_SCHEMA | {
    "properties": _DECISION | {"scope": {"type": "string", "enum": ["call", "thread"]}}
}
DEFERRED = "deferred-approval"  # The questions of a waiting call have ids of their own.


def new_call(run: Run, message_id: str, asked: ToolCall) -> Call:
    """Raises ToolError if the model may call no such tool."""
    tool = run.toolbox.find(asked.name)
    if tool is None:
        near = get_close_matches(asked.name, run.toolbox.offered(), n=3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise ToolError(f"There is no tool named {asked.name!r} for you to call.{hint}")
    return (DurableCall if tool.effect == "durable" else Call)(run, message_id, asked.id, tool)


async def admit(capabilities: Sequence[Capability], call: Call, asked: ToolCall) -> None:
    """Raises ToolError to refuse the call, or Suspend or Pause to ask a person."""
    run, tool = call.run, call.tool
    try:
        arguments = parse_untrusted(asked.arguments, run.settings.max_nesting)
    except ValueError as error:
        raise ToolError(
            f"The tool did not run: its arguments are not valid JSON ({error})."
        ) from None
    if call.repeated and (tool.effect == "durable" or run.record.continues(call.id)):
        # It was approved when it was first entered. Only a denial stops it now.
        intent = run.record.checkpoint.intents[call.id]
        call.approved_by, call.edited = intent.get("approved_by"), "arguments" in intent
        await _needs_approval(capabilities, call, intent.get("arguments", arguments))
        return
    asks = await _needs_approval(capabilities, call, arguments)
    if tool.effect == "durable" or tool.delegates or approvers.of_approval(run, tool):
        await pausing.check_not_waiting(call)
    if tool.source != "client":
        await _obtain_approval(capabilities, call, asks)


async def _needs_approval(
    capabilities: Sequence[Capability], call: Call, arguments: object
) -> bool:
    run, tool = call.run, call.tool
    if tool.source != "client":  # A client has already been sent what the model wrote.
        arguments = unquoted(arguments, tool.parameters, run.settings.max_nesting)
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
    if approvers.named_by_agent(run, tool):
        return True
    if tool.approvers:  # Nothing waives their say.
        return call.asks_by_default or strictest is Verdict.ASK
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
    record, rule = call.run.record, approvers.of_approval(call.run, call.tool)
    series = DEFERRED if record.continues(call.id) else "approval"
    slot, seen, changed = series, list[Json](), False
    for number in itertools.count(2):
        if (answer := call.answer(slot)) is None:
            break
        slot = f"{series}-{number}"
        # An approver cannot see the thread, and would never learn that nothing came of it.
        if answer.void and answer.approvers and rule and not _is_refusal(answer):
            asks = changed = True
            continue
        await _follow(capabilities, call, answer)
        seen.append(answer.shown)
        asks = rule is not None and answer.approvers != rule.text  # A deploy may name others.
    risks = await repeats.check(call)
    shown = repeats.as_shown(risks)
    is_news = any(
        not any(call_id in earlier.get(name, ()) for earlier in seen)
        for name, ids in shown.items()
        for call_id in ids
    )
    if not (asks or is_news or record.asked(call.derived_id(slot))):
        return
    name = call.tool.name
    message = repeats.question(name, risks) if risks else f"Allow {name}?"
    if changed:
        message += " It was approved before, but it or the agent has changed since it first asked."
    about: Json = {**shown, "parameters": call.tool.parameters}
    if rule is None or UNATTENDED.get(call.run):
        call.ask(slot, "tool_call", message, APPROVAL_SCHEMA, **about)
        return
    slot = slot if series == DEFERRED else DEFERRED
    question = call.question(slot, "tool_call", message, APPROVERS_SCHEMA, **about)
    record.approvers[question["id"]] = rule.text
    raise Pause(questions=[question])


def _is_refusal(answer: Answer) -> bool:
    return answer.cancelled or not answer.payload["approved"]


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
    call.approved_by = answer.by
    if answer.payload.get("scope") == "thread" and answer.approvers is None:
        granted, grant = APPROVED.setdefault(call.run, []), _grant(call, answer.by)
        if grant not in granted:
            granted.append(grant)


def check_against_schema(arguments: Json, schema: Json) -> None:
    if errors := schema_errors(arguments, schema):
        raise ToolError(f"The tool did not run: its arguments are invalid. {'; '.join(errors)}")
