"""JSON Schemas for the tools that features give."""

from perdure.core.values import Json

TEXT: Json = {"type": "string"}


def fields(optional: Json | None = None, **required: Json) -> Json:
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
        "additionalProperties": False,
    }
