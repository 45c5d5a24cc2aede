"""The `binary` part of AG-UI before 1.0, which current front ends still send."""

from typing import Any

from perdure.core.errors import InvalidRequest
from perdure.core.values import Json

SOURCES = {"data": "data", "url": "url", "id": "file"}
MEDIA = ("image", "audio", "video")


def upgrade(messages: list[Any]) -> None:
    """Rewrite them in place as 1.0's parts. Whatever else is wrong is left to validation."""
    for index, message in enumerate(messages):
        if isinstance(message, dict) and isinstance(parts := message.get("content"), list):
            message["content"] = _upgraded(parts, f"messages.{index}.content")


def _upgraded(parts: list[Any], path: str) -> list[Any]:
    sources = [part.get("source") for part in parts if isinstance(part, dict)]
    sent_as_new = {str(source.get("value")) for source in sources if isinstance(source, dict)}
    upgraded = []
    for index, part in enumerate(parts):
        if isinstance(part, dict) and part.get("type") == "binary":
            part = _media_part(part, f"{path}.{index}")
            if part["source"]["value"] in sent_as_new:  # Some send a file in both forms.
                continue
        upgraded.append(part)
    return upgraded


def _media_part(binary: Json, path: str) -> Json:
    mime_type, field = binary.get("mimeType"), next(filter(binary.get, SOURCES), None)
    if not isinstance(mime_type, str) or field is None or not isinstance(binary[field], str):
        raise InvalidRequest(f"{path}: a binary part needs a mimeType, and data, a url or an id.")
    kind = mime_type.partition("/")[0].lower()
    part = {
        "type": kind if kind in MEDIA else "document",
        "source": {"type": SOURCES[field], "value": binary[field], "mimeType": mime_type},
    }
    return part | ({"metadata": {"filename": name}} if (name := binary.get("filename")) else {})
