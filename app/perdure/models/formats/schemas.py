"""JSON Schemas in the forms that providers accept."""

import functools
import json
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from perdure.core.values import Json, dumps

MAX_INLINED = 500  # References can double a schema at each level.
MAX_INLINED_DEPTH = 16

SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
SUBSCHEMAS = (
    *("items", "prefixItems", "additionalItems", "contains", "additionalProperties"),
    *("propertyNames", "anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)
UNIONS = ("anyOf", "oneOf", "allOf")
# Anthropic's output format refuses these.
BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength"),
    *("maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems", "minProperties"),
    *("maxProperties", "discriminator"),
)


def _mapped(schema: Json, change: Callable[[Json], Json]) -> Json:
    """Change each direct subschema, but no data: a default or a property may be named `$ref`."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, dict) else value

    result = dict(schema)
    for key, value in schema.items():
        if key in SUBSCHEMAS:
            result[key] = changed(value)
        elif key in SCHEMA_MAPS and isinstance(value, dict):
            result[key] = {name: changed(item) for name, item in value.items()}
    return result


@functools.lru_cache(maxsize=4096)
def portable(text: str) -> tuple[Json, bool]:
    """A tool's parameters in the form that most providers take, and whether they say the same."""
    schema, exact = _inlined(json.loads(text))
    return {"type": "object", "properties": {}} | _with_items(schema), exact


def _with_items(schema: Json) -> Json:
    """OpenAI refuses an array that does not say what it holds."""
    result = _mapped(schema, _with_items)
    return {"items": {}} | result if result.get("type") == "array" else result


def merged(schema: Json) -> Json:
    """One object with the properties of every branch of a top-level union."""
    result = {key: value for key, value in schema.items() if key not in UNIONS}
    choices: dict[str, list[Json]] = {}
    for key in UNIONS:
        for branch in schema.get(key, ()):
            branch = merged(branch) if isinstance(branch, dict) else {"properties": {}}
            for name, choice in branch["properties"].items():
                if choice not in choices.setdefault(name, []):
                    choices[name].append(choice)
    gained = {
        name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in choices.items()
    }
    return result | {"properties": gained | schema.get("properties", {})}


def _inlined(root: Json) -> tuple[Json, bool]:
    exact, left = True, MAX_INLINED

    def expand(schema: Json, within: tuple[str, ...]) -> Json:
        nonlocal exact, left
        own = {k: v for k, v in schema.items() if k not in ("$ref", "$defs", "definitions")}
        own = _mapped(own, lambda child: expand(child, within))
        if not isinstance(reference := schema.get("$ref"), str):
            return own
        target, left = _target(root, reference), left - 1
        if target is None or reference in within or left < 0 or len(within) > MAX_INLINED_DEPTH:
            exact = False
            return {"type": target["type"], **own} if target and "type" in target else own
        target = expand(target, (*within, reference))
        if any(key in target and key in own for key in ("properties", "required")):
            return own | {"allOf": [*own.get("allOf", ()), target]}
        return target | own

    return expand(root, ("#",)), exact


def _target(root: Any, reference: str) -> Json | None:
    if reference != "#" and not reference.startswith("#/"):
        return None
    try:
        for step in reference.split("/")[1:]:
            step = unquote(step).replace("~1", "/").replace("~0", "~")
            root = root[int(step) if isinstance(root, list) else step]
    except (LookupError, TypeError, ValueError):
        return None
    return root if isinstance(root, dict) else None


def closed(schema: Json) -> Json:
    """Objects take no other properties, and bounds move into the description."""
    result = _mapped(schema, closed)
    if "properties" in result and not isinstance(result.get("additionalProperties"), dict):
        result["additionalProperties"] = False
    if "oneOf" in result:
        result["anyOf"] = result.pop("oneOf")
    if bounds := {key: result.pop(key) for key in BOUNDS if key in result}:
        result["description"] = f"{result.get('description', '')} {dumps(bounds)}".strip()
    return result


def is_strict(schema: Json) -> bool:
    """Whether OpenAI can enforce the schema as it stands."""
    strict = schema.get("type") == "object"

    def check(node: Json) -> Json:
        nonlocal strict
        if node.get("type") == "object" or "properties" in node:
            all_required = set(node.get("required", ())) == set(node.get("properties", ()))
            strict = strict and all_required and node.get("additionalProperties") is False
        return _mapped(node, check)

    check(schema)
    return strict
