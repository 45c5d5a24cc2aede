"""Files that other protocols give by URL, as parts of a message."""

import base64
import mimetypes
from urllib.parse import unquote_to_bytes

from perdure.core.decoding import charset_in
from perdure.core.values import Json


def file_part(url: str, media_type: str | None = None, name: str | None = None) -> Json:
    """A `data:` URL holds the file itself."""
    source = {"type": "url", "value": url}
    if url.startswith("data:"):
        header, _, data = url.removeprefix("data:").partition(",")
        if not header.endswith(";base64"):
            data = base64.b64encode(unquote_to_bytes(data)).decode()
        source = {"type": "data", "value": data}
        media_type = media_type or header.partition(";")[0] or _type_by_name(name or "")
        if (charset := charset_in(header)) and not charset_in(media_type):
            media_type += f";charset={charset}"
    if media_type:
        source["mimeType"] = media_type
    kind = (media_type or "").partition("/")[0]
    part = {"type": kind if kind in ("image", "audio", "video") else "document", "source": source}
    return part | ({"metadata": {"filename": name}} if name else {})


def _type_by_name(name: str) -> str:
    return mimetypes.guess_type(name)[0] or "application/octet-stream"
