"""What a model is told of the skill tools. A run's capability gives them their functions."""

from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run.gate import check_against_schema
from perdure.toolkit.execution.job import MAX_SECONDS
from perdure.toolkit.parameters import TEXT, fields

_FILE: Json = {"type": "string", "description": "One of its files, to read instead."}


def _load_arguments(arguments: Json) -> Json:
    """The flat form is accepted too."""
    inner = arguments.get("load", arguments)
    inner = _without_nulls(inner) if isinstance(inner, dict) else inner
    check_against_schema(
        {**arguments, "load": inner} if "load" in arguments else {"load": inner}, LOAD.parameters
    )
    return dict(inner)


def _script_arguments(arguments: Json) -> Json:
    """Models write a number as a number, whatever the schema says."""
    given = _without_nulls(arguments)
    if isinstance(given.get("args"), list):
        given["args"] = [str(arg) if type(arg) in (int, float) else arg for arg in given["args"]]
    check_against_schema(given, RUN_SCRIPT.parameters)
    return given


def _without_nulls(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if value is not None}


LOAD = Tool(
    "load_skill",
    "Load a skill's instructions. Its files and scripts can then be used.",
    fields(load=fields({"file": _FILE}, skillId=TEXT)),
    validate=_load_arguments,
    effect="read",
    runs_alone=True,
    source="feature",
    comes_with_skills=True,
)
READ_REFERENCE = Tool(
    "load_skill_reference",
    "Read a file of the skill that was loaded last.",
    fields(skillId=TEXT, reference=TEXT),
    effect="read",
    source="feature",
    comes_with_skills=True,
)
RUN_SCRIPT = Tool(
    "execute_skill_script",
    "Run a script of the skill that was loaded last.",
    fields(
        {
            "args": {"type": "array", "items": TEXT},
            "env": {"type": "object", "additionalProperties": TEXT},
            "timeoutMs": {"type": "integer", "minimum": 1, "description": "60000; at most 300000."},
        },
        skillId=TEXT,
        script=TEXT,
    ),
    validate=_script_arguments,
    timeout=2 * MAX_SECONDS,  # A job has its own, and may first wait for the sandbox.
    source="feature",
    comes_with_skills=True,
)
WRITE = Tool(
    "write_skill",
    "Save a procedure as a skill for later conversations, or revise one that you wrote.",
    fields(
        name=TEXT | {"description": "Lower-case words joined by hyphens."},
        description=TEXT | {"description": "What the skill does and when to load it."},
        instructions=TEXT | {"description": "The whole procedure, in markdown."},
    ),
    effect="idempotent",
    source="feature",
    personal=True,
    for_helpers=False,
)
DELETE = Tool(
    "delete_skill",
    "Delete a skill that you wrote.",
    fields(name=TEXT),
    effect="idempotent",
    source="feature",
    personal=True,
    for_helpers=False,
)
