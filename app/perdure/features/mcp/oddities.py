"""One tool or content block that breaks the protocol must cost only itself.

The SDK refuses a whole answer for one, and a provider a whole request for one bad schema.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator
from mcp.shared.inbound import find_invalid_x_mcp_header
from mcp_types.methods import validate_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from perdure.core.values import MAX_DEPTH, Json, dumps

# Zod writes draft 7 and OpenAPI converters draft 4, often without saying so.
DRAFTS = [
    kind(kind.META_SCHEMA) for kind in (Draft7Validator, Draft202012Validator, Draft4Validator)
]
USED_FIELDS = ("name", "description", "inputSchema")
HINTS = ("readOnlyHint", "idempotentHint")


def readable_listing(page: Json, version: str, left_out: dict[str, str]) -> Json:
    """Without the tools that cannot be used, which are added to `left_out` with the reason."""
    if not isinstance(listed := page.get("tools"), list):
        return page
    whole, kept = _fits("tools/list", version, page), []
    modern = version in MODERN_PROTOCOL_VERSIONS
    for tool in listed:
        if not (isinstance(tool, dict) and isinstance(tool.get("name"), str)):
            left_out["(nameless)"] = "it has no name"
            continue
        if not (whole or _fits("tools/list", version, page | {"tools": [tool]})):
            tool = _essentials(tool)
        fault = _schema_fault(dumps(tool["inputSchema"]))
        if not (fault or whole or _fits("tools/list", version, page | {"tools": [tool]})):
            fault = "it is not described as the protocol requires"
        if not fault and modern and (reason := find_invalid_x_mcp_header(tool["inputSchema"])):
            fault = f"its x-mcp-header is not valid: {reason[:200]}"
        if fault:
            left_out[tool["name"]] = fault
        else:
            kept.append(tool)
    return page | {"tools": kept}


def readable_result(result: Json, version: str, warn: Callable[[str], None]) -> Json:
    """With a note in place of each content block that cannot be read."""
    if result.get("resultType", "complete") != "complete" or _fits("tools/call", version, result):
        return result
    if not isinstance(blocks := result.get("content") or [], list):
        return result
    empty = {key: result[key] for key in result.keys() & {"resultType"}}

    def readable(block: Any) -> Any:
        if _fits("tools/call", version, empty | {"content": [block]}):
            return block
        if isinstance(block, dict):
            block = {key: block[key] for key in block.keys() - {"annotations", "_meta"}}
            if _fits("tools/call", version, empty | {"content": [block]}):
                return block
        kind = str(block.get("type") if isinstance(block, dict) else type(block).__name__)[:80]
        warn(f"sent a content block of type {kind!r} that cannot be read. It is left out")
        return {"type": "text", "text": f"[A part of type {kind!r} was left out: it is unknown.]"}

    mended = result | {"content": [readable(block) for block in blocks]}
    if not _fits("tools/call", version, mended) and "structuredContent" in mended:
        # Older versions of the protocol allow only an object there.
        mended["structuredContent"] = {"result": mended["structuredContent"]}
    return mended


def _fits(method: str, version: str, result: Json) -> bool:
    try:
        validate_server_result(method, version, result)
    except ValidationError:
        return False
    return True


def _essentials(tool: Json) -> Json:
    """A fault in what is never used, such as its output schema or its icons, is no loss."""
    used = {key: tool[key] for key in USED_FIELDS if tool.get(key) is not None}
    if isinstance(schema := used.get("inputSchema", {}), dict):
        schema = {"type": "object"} | {k: v for k, v in schema.items() if v is not None}
    hints = tool["annotations"] if isinstance(tool.get("annotations"), dict) else {}
    claimed = {hint: True for hint in HINTS if hints.get(hint) is True}
    return used | {"inputSchema": schema, "annotations": claimed}


@lru_cache(maxsize=16_384)
def _schema_fault(text: str) -> str | None:
    schema = json.loads(text)
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return "its input schema is not that of an object"
    if _depth(schema) > MAX_DEPTH:
        return f"its input schema is nested more than {MAX_DEPTH} deep"
    if any(draft.is_valid(schema) for draft in DRAFTS):
        return None
    error = next(DRAFTS[0].iter_errors(schema))
    return f"its input schema is not JSON Schema at {error.json_path[:200]}"


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [
            item for each in level for item in (each.values() if isinstance(each, dict) else each)
        ]
    return depth
