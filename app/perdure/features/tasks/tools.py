"""The two ways in which an agent ends its work on a task."""

from perdure.core.tools import Tool
from perdure.toolkit.parameters import TEXT, fields

RESULT = TEXT | {"pattern": r"\S", "maxLength": 100_000}
SENTENCES = TEXT | {"pattern": r"\S", "maxLength": 2000}

SUBMIT = Tool(
    "submit_task",
    "Hand in the finished task.",
    fields(result=RESULT | {"description": "The finished work, or where to find it."}),
    effect="idempotent",
    source="feature",
    plumbing=True,
    for_helpers=False,
)
REPORT = Tool(
    "report_stuck",
    "Say that you cannot finish the task.",
    fields(
        reason=SENTENCES | {"description": "What stops you, in plain words."},
        fix=SENTENCES | {"description": "What a person could do about it."},
    ),
    effect="idempotent",
    source="feature",
    plumbing=True,
    for_helpers=False,
)
