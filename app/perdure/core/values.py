"""JSON values, text, ids and times, in the forms that are stored and sent."""

import hashlib
import json
import math
import time
import uuid
from datetime import UTC, datetime
from typing import Any

import orjson

Json = dict[str, Any]

MAX_DEPTH = 64


def well_formed(text: str) -> str:
    """Join surrogate pairs and turn lone halves into U+FFFD, so that the text encodes."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def dumps(value: object) -> str:
    """Write compact JSON that is safe to store and send."""
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # orjson refuses lone surrogates and integers over 64 bits.
        return well_formed(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def parse_untrusted(text: str | bytes, max_depth: int = MAX_DEPTH) -> Any:
    """Read JSON from a client or a model, with its text made well formed. Raises ValueError."""
    too_deep = ValueError(f"JSON is nested more than {max_depth} levels deep")

    def checked(value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return well_formed(value)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("JSON numbers must be finite")
        if not isinstance(value, dict | list):
            return value
        if depth > max_depth:
            raise too_deep
        if isinstance(value, list):
            return [checked(item, depth + 1) for item in value]
        return {well_formed(key): checked(item, depth + 1) for key, item in value.items()}

    try:
        return checked(json.loads(text), 1)
    except RecursionError:
        raise too_deep from None


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def estimate_tokens(text: str) -> int:
    """A cautious guess that needs no tokenizer: three bytes to a token."""
    return len(text.encode(errors="replace")) // 3 + 1


def new_id() -> str:
    return str(uuid.uuid4())


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def iso_time(ms: int) -> str:
    moment = datetime.fromtimestamp(ms // 1000, UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.{ms % 1000:03}Z"
