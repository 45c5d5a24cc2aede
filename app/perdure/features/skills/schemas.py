"""What the skill tools take."""

from perdure.core.values import Json
from perdure.run.gate import check_against_schema
from perdure.toolkit.parameters import TEXT, fields

_FILE: Json = {"type": "string", "description": "One of its files, to read instead."}
LOAD = fields(load=fields({"file": _FILE}, skillId=TEXT))
REFERENCE = fields(skillId=TEXT, reference=TEXT)
SCRIPT = fields(
    {
        "args": {"type": "array", "items": TEXT},
        "env": {"type": "object", "additionalProperties": TEXT},
        "timeoutMs": {"type": "integer", "minimum": 1, "description": "60000; at most 300000."},
    },
    skillId=TEXT,
    script=TEXT,
)


def load_arguments(arguments: Json) -> Json:
    """The flat form is accepted too."""
    inner = arguments.get("load", arguments)
    inner = _without_nulls(inner) if isinstance(inner, dict) else inner
    check_against_schema(
        {**arguments, "load": inner} if "load" in arguments else {"load": inner}, LOAD
    )
    return dict(inner)


def script_arguments(arguments: Json) -> Json:
    """Models write a number as a number, whatever the schema says."""
    given = _without_nulls(arguments)
    if isinstance(given.get("args"), list):
        given["args"] = [str(arg) if type(arg) in (int, float) else arg for arg in given["args"]]
    check_against_schema(given, SCRIPT)
    return given


def _without_nulls(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if value is not None}
