"""The tools with which an agent schedules itself."""

from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run.gate import check_against_schema
from perdure.toolkit.parameters import TEXT, fields


def _without_nulls(arguments: Json) -> Json:
    """Models send null for what they mean to leave out."""
    given = {name: value for name, value in arguments.items() if value is not None}
    check_against_schema(given, CREATE.parameters)
    return given


CREATE: Tool = Tool(
    "create_automation",
    "Schedule a run of yourself, with either `cron` or `at`.",
    fields(
        {
            "cron": TEXT | {"description": "To repeat: minute hour day month weekday."},
            "at": TEXT | {"description": "To run once: an ISO 8601 time."},
            "timezone": TEXT | {"description": "Such as Europe/Oslo."},
        },
        input=TEXT | {"description": "All that you will be told then. It starts a new thread."},
    ),
    validate=_without_nulls,
    effect="idempotent",
    source="feature",
    for_helpers=False,
)
LIST = Tool(
    "list_automations",
    "List what you have scheduled for this person.",
    fields(),
    effect="read",
    source="feature",
    for_helpers=False,
)
DELETE = Tool(
    "delete_automation",
    "Delete one of your automations.",
    fields(id=TEXT),
    effect="idempotent",
    source="feature",
    for_helpers=False,
)
