"""What the model and the person are told when a tool raises."""

import asyncio
import logging
import re
import traceback
from itertools import islice

from perdure.core.errors import OutcomeUnknown, PerdureError, ToolError
from perdure.core.secrets import without_secrets
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import new_id, well_formed
from perdure.run.run import Run

logger = logging.getLogger("perdure")

UNKNOWN = "Its outcome is unknown: it may or may not have taken effect. Check before trying again."
# HTTP clients and database drivers each have classes of their own, so these go by name.
NEVER_SENT = re.compile(
    r"Connect(ion)?Timeout|ConnectError|PoolTimeout|Connector|NewConnection|ConnectionRefused"
)
NEVER_ANSWERED = re.compile(
    r"Timeout|Connection(Reset|Aborted|Closed|Lost|DoesNotExist)|BrokenPipe|Disconnected"
    r"|RemoteProtocol|IncompleteRead|ClientPayload|ChunkedEncoding|^(Read|Write)Error$"
)
CAUSES_READ = 100


def unknown(cause: str) -> ToolResult:
    return ToolResult(f"{cause} {UNKNOWN}", failed=True, unknown=True)


def failure(run: Run, name: str, error: BaseException) -> ToolResult:
    if isinstance(error, ToolError | PerdureError):
        return ToolResult(well_formed(str(error)), failed=True)
    if reference := log_failure(run, name, error):
        text = f"The tool failed. The server's log has the details, under {reference}."
        return ToolResult(text, failed=True)
    text = well_formed(f"The tool failed. {type(error).__name__}: {error}")
    return ToolResult(without_secrets(text, run.secrets.of_server), failed=True)


def log_failure(run: Run, name: str, error: BaseException) -> str | None:
    """With sign-in an error's text is for the operator alone, and this gives its reference."""
    if isinstance(error, ToolError | PerdureError):
        return None
    if run.settings.sign_in_is_on(run.user):
        reference = new_id()[:8]
        trace = run.secrets.masked(well_formed("".join(traceback.format_exception(error))))
        trace = without_secrets(trace, run.secrets.of_server)
        logger.warning("The tool %s failed, reference %s.\n%s", name, reference, trace)
        return reference
    if not isinstance(error, asyncio.CancelledError):
        # Not the message or the trace: either could hold a secret that the tool had read.
        logger.warning("The tool %s raised %s.", name, type(error).__name__)
    return None


def failure_while_running(run: Run, tool: Tool, error: BaseException) -> ToolResult:
    result = failure(run, tool.name, error)
    # A durable tool changes things only in its actions, each of which answers for itself.
    in_doubt = (
        isinstance(error, OutcomeUnknown) if tool.effect == "durable" else may_have_acted(error)
    )
    if tool.effect != "read" and in_doubt:
        return unknown(f"{str(result.content).rstrip('.')}.")
    return result


def may_have_acted(error: BaseException) -> bool:
    """Whether this error, or one inside or behind it, is of a request that got no answer."""
    found = [error]
    for each in islice(found, CAUSES_READ):
        names = [kind.__name__ for kind in type(each).__mro__]
        if any(map(NEVER_SENT.search, names)):
            continue
        if isinstance(each, OutcomeUnknown) or any(map(NEVER_ANSWERED.search, names)):
            return True
        if isinstance(each, BaseExceptionGroup):
            found += each.exceptions
        if cause := each.__cause__ if each.__suppress_context__ else each.__context__:
            found.append(cause)
    return False
