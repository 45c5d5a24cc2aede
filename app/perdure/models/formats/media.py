"""An attachment: what it is, and its text if it is text."""

import base64
import mimetypes
import re
from dataclasses import dataclass

from perdure.core.decoding import charset_in, decoded
from perdure.core.values import Json

DATA_URL = re.compile(r"data:([^,]*);base64,")
TEXT_TYPES = re.compile(r"text/|application/(.*\+)?(json|xml|yaml|x-yaml|toml|csv)\b")
TEXT_NAMES = re.compile(r".*\.(csv|tsv|txt|md|log|json|ya?ml|toml|xml)", re.IGNORECASE)
# What browsers say of a file that they do not know, and on Windows of every CSV.
VAGUE_TYPES = ("application/octet-stream", "application/vnd.ms-excel")
USUAL_TYPES = {"image": "image/png", "audio": "audio/wav", "video": "video/mp4"}
PDF = "application/pdf"
COMMON_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MAX_NAME_CHARS = 200


@dataclass(frozen=True, slots=True)
class Media:
    kind: str  # image, audio, video or document
    source: str  # data, url or file
    value: str
    mime_type: str
    name: str = ""
    charset: str | None = None

    @classmethod
    def of(cls, part: Json) -> "Media":
        source, value = part["source"]["type"], part["source"]["value"]
        stated, name = part["source"].get("mimeType") or "", _name(part)
        if head := DATA_URL.match(value):
            source, value, stated = "data", value[head.end() :], f"{stated or head[1]};{head[1]}"
        mime_type = stated.partition(";")[0].strip().lower().replace("image/jpg", "image/jpeg")
        if source == "url" and not mime_type:
            mime_type = mimetypes.guess_type(value.partition("?")[0])[0] or ""
        if mime_type in ("", *VAGUE_TYPES) and TEXT_NAMES.fullmatch(name):
            mime_type = "text/plain"
        mime_type = mime_type or USUAL_TYPES.get(part["type"], PDF)
        return cls(part["type"], source, value, mime_type, name, charset_in(stated))

    @property
    def url(self) -> str:
        return f"data:{self.mime_type};base64,{self.value}" if self.source == "data" else self.value

    @property
    def is_text(self) -> bool:
        return self.source == "data" and bool(TEXT_TYPES.match(self.mime_type))

    def text(self) -> str | None:
        """None if its encoding cannot be told."""
        try:
            return decoded(base64.b64decode(self.value), self.charset)
        except ValueError:
            return None

    def __str__(self) -> str:
        named = f" {self.name}" if self.name else ""
        return f"{self.kind}{named} ({self.mime_type}, given as {self.source})"


def _name(part: Json) -> str:
    about = part.get("metadata")
    name = (about.get("filename") or about.get("name")) if isinstance(about, dict) else None
    return " ".join(name.split())[:MAX_NAME_CHARS] if isinstance(name, str) else ""
