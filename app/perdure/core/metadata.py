"""What a caller may attach to a run or a thread."""

import json

from perdure.core.values import Json, parse_untrusted

MAX_KEYS = 32
MAX_KEY_LENGTH = 64
MAX_BYTES = 8 << 10
MAX_DEPTH = 8
# A run's answer has these beside the caller's keys, and only when they are true of it.
SERVER_KEYS = frozenset(
    {
        *("costUsd", "earlierVersions", "model", "outputSchemaError", "runtimeContext", "skills"),
        *("sources", "stopReason", "waiting", "warnings"),
    }
)


def checked(given: Json) -> Json:
    """As plain JSON. Raises ValueError."""
    if len(given) > MAX_KEYS:
        raise ValueError(f"may have {MAX_KEYS} keys at most")
    if not all(0 < len(name) <= MAX_KEY_LENGTH for name in given):
        raise ValueError(f"each key must have 1 to {MAX_KEY_LENGTH} characters")
    try:
        text = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, RecursionError) as error:
        raise ValueError(f"must be JSON data: {error}") from None
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise ValueError(f"may take {MAX_BYTES >> 10} KiB as JSON")
    plain: Json = parse_untrusted(text, MAX_DEPTH)
    return plain


def checked_for_run(given: Json) -> Json:
    if taken := SERVER_KEYS.intersection(given):
        raise ValueError(f"the server sets {min(taken)!r} on a run. Choose another name")
    return checked(given)
