"""A server's request for input, as a question to the person, and their answer as its reply."""

from typing import Any
from urllib.parse import urlsplit

from perdure.core.values import Json, digest, dumps
from perdure.run.context import Call, Suspend
from perdure.run.options import UNATTENDED

GO_ON = "Continue"
GO_ON_SCHEMA: Json = {
    "type": "object",
    "properties": {"answer": {"type": "string", "enum": [GO_ON]}},
    "required": ["answer"],
}
CANCEL: Json = {"action": "cancel"}
MAX_CHARACTERS = 64_000  # Of one question.
# All that the protocol allows in a field. A pattern or a reference would be run by our server.
FIELD_KEYS: dict[str, type | tuple[type, ...]] = {
    "type": str,
    "title": str,
    "description": str,
    "format": str,
    "enum": list,
    "enumNames": list,
    "const": str,
    **dict.fromkeys(("minimum", "maximum"), (int, float)),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), int),
}
TYPES = ("string", "number", "integer", "boolean", "array")


def slot_of(question: Json, round_number: int) -> str:
    return f"input-{round_number}-{digest(dumps(question))}"


def replies_to(call: Call, server: str, questions: dict[str, Json], round_number: int) -> Json:
    """By the questions' keys. Suspends the run until the person has dealt with each."""
    replies, interrupts = {}, {}
    for key, question in questions.items():
        slot = slot_of(question, round_number)
        if reason := _unaskable(call, question):
            call.run.warn(f"The MCP server {server!r} asked a question, but {reason}.")
            replies[key] = CANCEL
        elif (answer := call.answer(slot)) is None:
            interrupts[slot] = _interrupt(call, server, slot, question)
        elif answer.cancelled:
            replies[key] = CANCEL
        elif "url" in question:
            replies[key] = {"action": "accept"}
        else:
            fields = _form(question)["properties"]
            defaults = {name: each["default"] for name, each in fields.items() if "default" in each}
            given = {
                name: value for name, value in answer.payload["answer"].items() if name in fields
            }
            replies[key] = {"action": "accept", "content": defaults | given}
    if interrupts:
        raise Suspend(list(interrupts.values()))
    return replies


def _unaskable(call: Call, question: Json) -> str | None:
    if UNATTENDED.get(call.run):
        return "nobody attends this run"
    if len(dumps(question)) > MAX_CHARACTERS:
        return f"it has over {MAX_CHARACTERS} characters"
    if "url" in question and not _is_web_address(question["url"]):
        return "its link is not to a web page"
    return None


def _is_web_address(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and url.isprintable() and " " not in url
    except ValueError:
        return False


def _interrupt(call: Call, server: str, slot: str, question: Json) -> Json:
    message = f"{server} asks: {question['message']}"
    if url := question.get("url"):
        about: Json = {"server": server, "url": url, "choices": [GO_ON]}
        return call.question(slot, "input_required", f"{message} {url}", GO_ON_SCHEMA, **about)
    schema = {"type": "object", "properties": {"answer": _form(question)}, "required": ["answer"]}
    return call.question(slot, "input_required", message, schema, server=server)


def _form(question: Json) -> Json:
    """A field with a default need not be given."""
    asked = question["requestedSchema"]
    fields = {name: _field(each) for name, each in asked.get("properties", {}).items()}
    required = [
        name
        for name in dict.fromkeys(asked.get("required") or ())
        if name in fields and "default" not in fields[name]
    ]
    return {"type": "object", "properties": fields, "required": required}


def _field(asked: Any, nested: bool = True) -> Json:
    if not isinstance(asked, dict):
        return {"type": "string"}
    field = {
        key: asked[key] for key, kind in FIELD_KEYS.items() if isinstance(asked.get(key), kind)
    }
    if field.get("type") not in TYPES:
        field["type"] = "string"
    for key in ("oneOf", "anyOf"):
        if isinstance(options := asked.get(key), list):
            titled = [each for each in options if isinstance(each, dict) and "const" in each]
            field["enum"] = [each["const"] for each in titled]
            field["enumNames"] = [str(each.get("title", each["const"])) for each in titled]
    if field["type"] == "array" and nested:
        field["items"] = _field(asked.get("items"), nested=False)
    return field | ({"default": asked["default"]} if asked.get("default") is not None else {})
