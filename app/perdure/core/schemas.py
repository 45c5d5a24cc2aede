"""Checking a value against a JSON Schema, when a stranger may have written both."""

from itertools import islice
from typing import Any

from perdure.core.values import Json

LISTED_ERRORS = 5


class UnusableSchema(ValueError):
    """The schema is well formed, and still cannot judge this value."""


def schema_errors(value: Any, schema: Json) -> list[str]:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = validators.validator_for(schema, Draft202012Validator)
    # An empty registry, or a `$ref` to a URL would be fetched.
    errors = kind(schema, registry=Registry()).iter_errors(value)
    try:
        return [f"{e.json_path}: {e.message[:300]}" for e in islice(errors, LISTED_ERRORS)]
    except Unresolvable as error:
        raise UnusableSchema(f"the reference {error.ref!r} leads nowhere in the schema.") from None
    except RecursionError:
        raise UnusableSchema("the schema refers to itself without end.") from None
