"""An attachment: what it is, and its text if it is text."""

import base64
import codecs
import mimetypes
import re
from dataclasses import dataclass

from perdure.core.values import Json

DATA_URL = re.compile(r"data:([^,]*);base64,")
CHARSET = re.compile(r";\s*charset=[\"']?([\w.:-]+)", re.IGNORECASE)
TEXT_TYPES = re.compile(r"text/|application/(.*\+)?(json|xml|yaml|x-yaml|toml|csv)\b")
TEXT_NAMES = re.compile(r".*\.(csv|tsv|txt|md|log|json|ya?ml|toml|xml)", re.IGNORECASE)
# What browsers say of a file that they do not know, and on Windows of every CSV.
VAGUE_TYPES = ("application/octet-stream", "application/vnd.ms-excel")
USUAL_TYPES = {"image": "image/png", "audio": "audio/wav", "video": "video/mp4"}
PDF = "application/pdf"
COMMON_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16's, with which it begins.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Among all code pages, a guess for a short file is often wrong without any sign of it.
GUESSES = ["cp1252", "utf_16_le", "utf_16_be"]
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
        charset = CHARSET.search(stated)
        return cls(part["type"], source, value, mime_type, name, charset[1] if charset else None)

    @property
    def url(self) -> str:
        return f"data:{self.mime_type};base64,{self.value}" if self.source == "data" else self.value

    @property
    def is_text(self) -> bool:
        return self.source == "data" and bool(TEXT_TYPES.match(self.mime_type))

    def text(self) -> str | None:
        """None if its encoding cannot be told."""
        try:
            data = base64.b64decode(self.value)
        except ValueError:
            return None
        marked = next((name for mark, name in MARKS.items() if data.startswith(mark)), None)
        for encoding in filter(None, (marked, self.charset, "utf-8")):
            try:
                if "\0" not in (text := data.decode(encoding)):
                    return text
            except (ValueError, LookupError):
                continue
        from charset_normalizer import from_bytes

        best = from_bytes(data, cp_isolation=GUESSES).best()
        return None if best is None else str(best)

    def __str__(self) -> str:
        named = f" {self.name}" if self.name else ""
        return f"{self.kind}{named} ({self.mime_type}, given as {self.source})"


def _name(part: Json) -> str:
    about = part.get("metadata")
    name = (about.get("filename") or about.get("name")) if isinstance(about, dict) else None
    return " ".join(name.split())[:MAX_NAME_CHARS] if isinstance(name, str) else ""
