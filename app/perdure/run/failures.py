"""What the model and the person are told when a tool raises."""

import asyncio
import logging
import traceback

from perdure.core.errors import OutcomeUnknown, PerdureError, ToolError
from perdure.core.secrets import without_secrets
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import new_id, well_formed
from perdure.run.run import Run

logger = logging.getLogger("perdure")

UNKNOWN = "Its outcome is unknown: it may or may not have taken effect. Check before trying again."
NEVER_SENT = ("Connect", "Pool")  # As in httpx.ConnectTimeout.


def unknown(cause: str) -> ToolResult:
    return ToolResult(f"{cause} {UNKNOWN}", failed=True, unknown=True)


def failure(run: Run, name: str, error: BaseException) -> ToolResult:
    if isinstance(error, ToolError | PerdureError):
        return ToolResult(well_formed(str(error)), failed=True)
    if run.settings.sign_in_is_on(run.user):  # Its text is for the operator alone.
        reference = new_id()[:8]
        trace = run.secrets.masked(well_formed("".join(traceback.format_exception(error))))
        trace = without_secrets(trace, run.secrets.of_server)
        logger.warning("The tool %s failed, reference %s.\n%s", name, reference, trace)
        text = f"The tool failed. The server's log has the details, under {reference}."
        return ToolResult(text, failed=True)
    if not isinstance(error, asyncio.CancelledError):
        # Not the message or the trace: either could hold a secret that the tool had read.
        logger.warning("The tool %s raised %s.", name, type(error).__name__)
    return ToolResult(well_formed(f"The tool failed. {type(error).__name__}: {error}"), failed=True)


def failure_while_running(run: Run, tool: Tool, error: BaseException) -> ToolResult:
    result = failure(run, tool.name, error)
    if tool.effect != "read" and (isinstance(error, OutcomeUnknown) or _timed_out(error)):
        return unknown(f"{str(result.content).rstrip('.')}.")
    return result


def _timed_out(error: BaseException) -> bool:
    """HTTP clients and database drivers each have a class of their own for this."""
    names = [kind.__name__ for kind in type(error).__mro__]
    return any("Timeout" in name for name in names) and not names[0].startswith(NEVER_SENT)
