"""A last reply that is no answer: an empty one, or a tool call that was written as text."""

import re

from perdure.core.messages import Message
from perdure.core.slots import Slot
from perdure.run.inheritance import is_out_of_steps
from perdure.run.options import OUTPUT_SCHEMA
from perdure.run.run import Run

TRIED_AGAIN = Slot[bool]("tried_again", lasts="turn")

_NAME = r"([\w.-]+)"
_NAMED_IN_JSON = (
    rf'"(?:name|tool|function)"\s*:\s*"{_NAME}"\s*,\s*"(?:arguments|parameters|args|input)"\s*:'
)
# The markup of the common chat templates, which a server with no parser for it passes on.
MARKED = re.compile(
    r"(?:<tool_call>|\[TOOL_CALLS?\]|<\|python_tag\|>|<\|tool_call\w*\|>|```tool_(?:code|call))"
    rf"(?:.{{0,60}}?\"name\"\s*:\s*\"|\s*(?:print\()?\[?){_NAME}"
    rf"|(?:<function=|<invoke name=\"|to=functions\.|tool\u2581sep\uff5c>){_NAME}",
    re.DOTALL,
)
IN_JSON = re.compile(_NAMED_IN_JSON)
IN_PYTHON = re.compile(rf"\[?{_NAME}\(.*\)\]?", re.DOTALL)
QUOTED = re.compile(r"```(?!tool_)[^`]*```|(?<!`)`[^`\n]+`(?!`)")
ALL_FENCED = re.compile(r"```(?!tool_)[\w-]*([^`]*)```")

EMPTY = ("The model's last reply was empty.", "Your last reply was empty. Answer now.")
WRITTEN = (
    "The model wrote a call of {} as text, so it did not run.",
    "You wrote a call of {} as text, so it did not run. Call the tool, or answer without it.",
)


def try_again(run: Run, answer: Message) -> bool:
    """Once in a turn. Otherwise the run ends with a warning."""
    record = run.record
    if record.last_step.get("stop", "end") != "end":  # That has its own warning.
        return False
    if not (text := answer.text.strip()):
        warning, request = EMPTY
    elif OUTPUT_SCHEMA.get(run) or run.agent.output_schema:
        return False
    elif name := next((each for each in _called_in(text) if run.toolbox.find(each)), None):
        warning, request = (each.format(name) for each in WRITTEN)
    else:
        return False
    if TRIED_AGAIN.get(run) or is_out_of_steps(run):
        run.warn(warning)
        return False
    TRIED_AGAIN.set(run, True)
    record.add_message(Message("user", request, hidden=True))
    record.save()
    return True


def _called_in(text: str) -> list[str]:
    """Code that is quoted in prose is an example, and no call."""
    text = whole[1].strip() if (whole := ALL_FENCED.fullmatch(text)) else QUOTED.sub("", text)
    names = [one or other for one, other in MARKED.findall(text)]
    if text.endswith(("}", "]")):
        names += IN_JSON.findall(text)
    if python := IN_PYTHON.fullmatch(text):
        names.append(python[1])
    return names
