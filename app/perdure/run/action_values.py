"""What an action returned or raised, as stored JSON and back.

The first pass gets the stored form too, so that a tool sees the same at every entry.
"""

import inspect
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial, reduce
from types import SimpleNamespace
from typing import Any, get_type_hints

from pydantic import ConfigDict, PydanticUserError, TypeAdapter

from perdure.core.data import as_data
from perdure.core.values import Json
from perdure.run.context import as_json

EXACT = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
MOST_ERROR_CHARS = 10_000


class ResultType:
    """The type that a function declares. It stands in a tuple, since only that takes a config."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        """Raises TypeError for a type that cannot be stored."""
        declared = _declared(fn)
        try:
            self._adapter = _adapter(declared)
        except PydanticUserError:
            raise TypeError(f"it returns {declared!r}, which has no form in JSON") from None

    def dump(self, value: object) -> str:
        """It is too late to refuse a value, so one that belies its type is kept as data."""
        with suppress(Exception):
            options: Json = {"by_alias": True, "round_trip": True, "warnings": "error"}
            return self._adapter.dump_json((value,), **options)[1:-1].decode()
        return json.dumps(as_json(value))

    def load(self, text: str) -> Any:
        with suppress(Exception):  # The type may have changed in a deploy.
            return self._adapter.validate_json(f"[{text}]")[0]
        return json.loads(text)

    def schema(self) -> Json:
        """With the definitions that it refers to under `$defs`."""
        with suppress(PydanticUserError):
            whole = self._adapter.json_schema()
            return dict(whole["prefixItems"][0], **{"$defs": whole.get("$defs", {})})
        return {"$defs": {}}


def _declared(fn: Callable[..., Any]) -> Any:
    source = inspect.unwrap(fn.func if isinstance(fn, partial) else fn)
    if inspect.isclass(source):
        return source
    with suppress(TypeError, ValueError, NameError):  # It has no signature, or names a stub.
        written = inspect.signature(source).return_annotation
        if written is not inspect.Signature.empty:
            scope = getattr(source, "__globals__", None) or vars(
                inspect.getmodule(source) or inspect
            )
            return get_type_hints(SimpleNamespace(__annotations__={"it": written}), scope)["it"]
    return Any


@lru_cache(maxsize=1024)
def _adapter(declared: Any) -> TypeAdapter[tuple[Any]]:
    return TypeAdapter(tuple[declared], config=EXACT)


def dump_error(error: Exception) -> Json:
    attributes = {name: as_json(value) for name, value in vars(error).items()}
    return {
        "classes": [[kind.__module__, kind.__qualname__] for kind in type(error).__mro__],
        "text": str(error)[:MOST_ERROR_CHARS],
        "args": _if_short(as_json(error.args), None),
        "attributes": _if_short(attributes, {}),
    }


def _if_short(data: object, otherwise: object) -> object:
    return data if len(json.dumps(as_data(data))) <= MOST_ERROR_CHARS else otherwise


def load_error(stored: Json) -> Exception:
    """Of its own class, or else of the nearest that this process has. Nothing is imported."""
    args = [stored["text"]] if stored["args"] is None else stored["args"]
    for module, name in stored["classes"]:
        with suppress(Exception):
            kind: Any = reduce(getattr, name.split("."), sys.modules[module])
            # Its constructor may take other things than it keeps, so only the built-in one runs.
            built_in = next(base for base in kind.__mro__ if base.__module__ == "builtins")
            error = built_in.__new__(kind, *args)
            built_in.__init__(error, *args)
            vars(error).update(stored["attributes"])
            if isinstance(error, Exception):
                return error
    return Exception(stored["text"])
