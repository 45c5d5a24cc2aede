"""The one check that every call passes before it executes, whatever its tool's source."""

from difflib import get_close_matches

from perdure.core.calling import call_user
from perdure.core.errors import ToolError
from perdure.core.messages import ToolCall
from perdure.core.schemas import schema_errors
from perdure.core.values import Json, parse_untrusted
from perdure.runs.capability import Verdict
from perdure.runs.context import Call
from perdure.runs.run import Run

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


async def admit(run: Run, message_id: str, asked: ToolCall) -> Call:
    """A call that may execute. Raises ToolError to refuse it, or Suspend to ask a person."""
    tool = run.toolbox.find(asked.name)
    if tool is None:
        near = get_close_matches(asked.name, run.toolbox.offered(), n=3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise ToolError(f"There is no tool named {asked.name!r} for you to call.{hint}")
    call = Call(run, message_id, asked.id, tool)
    try:
        arguments = parse_untrusted(asked.arguments, run.runtime.settings.max_nesting)
    except ValueError as error:
        raise ToolError(
            f"The tool did not run: its arguments are not valid JSON ({error})."
        ) from None
    if await _needs_approval(call, arguments) and tool.source != "client":
        await _obtain_approval(call)
    return call


async def _needs_approval(call: Call, arguments: object) -> bool:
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
    verdicts = [await capability.permit(call) for capability in run.capabilities]
    strictest = max(filter(None, verdicts), default=None)
    asks = call.asks_by_default if strictest is None else strictest is Verdict.ASK
    if tool.name in run.checkpoint.unsure or call.answer("approval"):
        return True  # An answer once given holds, even where the rule no longer asks.
    return asks and _grant(call) not in run.carry.get("approved", ())


def _grant(call: Call) -> list[str]:
    """What an approval for the rest of a thread covers."""
    run = call.run
    return [run.user.id, run.agent.id, run.agent.version, call.tool.name]


async def _obtain_approval(call: Call) -> None:
    run, name = call.run, call.tool.name
    message = f"Allow {name}?"
    if name in run.checkpoint.unsure:
        message = f"An earlier call to {name} may or may not have taken effect. Allow another?"
    answer = call.ask("approval", "tool_call", message, APPROVAL_SCHEMA)
    if answer.cancelled:
        raise ToolError("The tool did not run: nobody approved the call.")
    if not answer.payload["approved"]:
        reason = answer.payload.get("reason")
        raise ToolError(f"A person denied this call{f': {reason}' if reason else '.'}")
    if answer.void:
        raise ToolError(
            "The tool did not run: the agent changed after it asked, so the approval is void."
        )
    if (edited := answer.payload.get("editedArgs")) is not None:
        call.edited = edited != call.raw_arguments
        await _needs_approval(call, edited)  # Whoever edited them approved them; the rest applies.
    grant = _grant(call)
    if answer.payload.get("scope") == "thread" and grant not in run.carry.setdefault(
        "approved", []
    ):
        run.carry["approved"].append(grant)


def check_against_schema(arguments: Json, schema: Json) -> None:
    if errors := schema_errors(arguments, schema):
        raise ToolError(f"The tool did not run: its arguments are invalid. {'; '.join(errors)}")
