"""Arguments that a model sent as a string of JSON, where their schema wants no string."""

from collections.abc import Iterator
from typing import Any

from perdure.core.values import Json, parse_untrusted

TYPES = {dict: "object", list: "array", bool: "boolean", type(None): "null"}


def unquoted(arguments: Any, schema: Json, max_depth: int) -> Any:
    def walk(value: Any, schemas: list[Any], depth: int) -> Any:
        if not (schemas and isinstance(value, str | dict | list)):
            return value
        forms = list(_forms(schemas, schema, set()))
        if isinstance(value, str):
            value = _decoded(value, forms, depth)
        if isinstance(value, dict):
            return {k: walk(v, _of_property(forms, k), depth - 1) for k, v in value.items()}
        if isinstance(value, list):
            return [walk(v, _of_item(forms, i), depth - 1) for i, v in enumerate(value)]
        return value

    return walk(arguments, [schema], max_depth)


def _forms(schemas: list[Any], root: Json, seen: set[int]) -> Iterator[Json]:
    """Every shape that a value may have. An empty one allows anything."""
    for schema in schemas:
        if not isinstance(schema, dict):
            yield from [{}] if schema else []
        elif id(schema) not in seen:
            seen.add(id(schema))
            unions = (schema.get(name) for name in ("anyOf", "oneOf", "allOf"))
            branches = [each for union in unions if isinstance(union, list) for each in union]
            if isinstance(pointer := schema.get("$ref"), str):
                branches.append(_pointed_at(pointer, root))
            if "type" in schema or not branches:
                yield schema
            yield from _forms(branches, root, seen)


def _pointed_at(pointer: str, root: Json) -> object:
    found: Any = root if pointer.startswith("#") else {}
    for name in pointer.split("/")[1:]:
        found = found.get(name, {}) if isinstance(found, dict) else {}
    return found


def _decoded(text: str, forms: list[Json], depth: int) -> Any:
    allowed: list[object] = []
    for form in forms:
        stated = form.get("type", "object" if "properties" in form else "string")
        allowed += stated if isinstance(stated, list) else [stated]
    if "string" in allowed:
        return text
    try:
        value = parse_untrusted(text, depth)
    except ValueError:
        return text
    kinds = {int: ("integer", "number"), float: ("number",)}.get(type(value))
    return value if any(k in allowed for k in kinds or [TYPES.get(type(value))]) else text


def _of_property(forms: list[Json], name: str) -> list[Any]:
    found = []
    for form in forms:
        if isinstance(named := form.get("properties"), dict) and name in named:
            found.append(named[name])
        elif not form or isinstance(form.get("additionalProperties"), dict):
            found.append(form.get("additionalProperties", {}))
    return found


def _of_item(forms: list[Json], index: int) -> list[Any]:
    found = []
    for form in forms:
        if isinstance(first := form.get("prefixItems"), list) and index < len(first):
            found.append(first[index])
        elif not form or "items" in form:
            found.append(form.get("items", {}))
    return found
