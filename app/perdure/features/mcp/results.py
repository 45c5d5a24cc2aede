"""What a model gets of a tool's result: each part, or a note that says what was left out."""

import base64
import json

import mcp_types as types

from perdure.core.decoding import charset_in, readable
from perdure.core.messages import text_of
from perdure.core.tools import ToolResult
from perdure.core.values import Json, dumps

# A provider fails the whole request over an image of another type.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
TEXT_TYPES = ("json", "xml", "yaml")


def read_result(result: types.CallToolResult) -> ToolResult:
    parts = [part for block in result.content for part in _parts(block)]
    data = result.structured_content
    if data is not None and not _repeats(data, parts):
        parts.append(_text(dumps(data)))
    if any(part["type"] != "text" for part in parts):
        return ToolResult(parts, result.is_error)
    nothing = "The tool failed, and gave no reason." if result.is_error else "[No output.]"
    return ToolResult(text_of(parts) or nothing, result.is_error)


def _parts(block: types.ContentBlock) -> list[Json]:
    match block:
        case types.TextContent():
            return [_text(block.text)] if block.text else []
        case types.ImageContent() | types.AudioContent():
            return [_media(block.data, block.mime_type)]
        case types.ResourceLink():
            about = ", ".join(filter(None, (block.name, block.mime_type, block.description)))
            return [_text(f"[A link to the resource {block.uri}: {about}]")]
    resource = block.resource
    heading = f"[The resource {resource.uri}]"
    if isinstance(resource, types.TextResourceContents):
        return [_text(f"{heading}\n{resource.text}")]
    return [_text(heading), _media(resource.blob, resource.mime_type or "")]


def _media(encoded: str, mime_type: str) -> Json:
    charset = charset_in(mime_type)
    mime_type = mime_type.partition(";")[0].strip().lower() or "unknown type"
    try:
        data = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        return _text(f"[A part ({mime_type}) was left out: it is not valid base64.]")
    if mime_type.startswith("text/") or mime_type.endswith(TEXT_TYPES):
        return _text(readable(data, charset))
    kind = "document" if mime_type == "application/pdf" else mime_type.partition("/")[0]
    if not data or not (mime_type in IMAGE_TYPES or kind in ("audio", "video", "document")):
        return _text(f"[{len(data)} bytes of {mime_type} were left out: you cannot read them.]")
    value = base64.b64encode(data).decode()
    return {"type": kind, "source": {"type": "data", "value": value, "mimeType": mime_type}}


def _repeats(data: object, parts: list[Json]) -> bool:
    """Servers are told to send structured content as text too. Some wrap it in `result`."""
    texts = [part["text"] for part in parts if part["type"] == "text"]
    values = [_parsed(text) for text in texts]
    forms = [*texts, *values, texts, values]
    return any(data in (form, {"result": form}) for form in forms)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
