"""One call's copy of the state that is shared with the client."""

import json
from collections.abc import Callable
from typing import Any

from perdure.core.values import Json, dumps

ABSENT = object()


def _noting_key(method: Callable[..., Any]) -> Any:
    def noting(self: "StateCopy", key: str, *more: Any) -> Any:
        self.used.add(key)
        return method(self, key, *more)

    return noting


def _noting_all(method: Callable[..., Any]) -> Any:
    def noting(self: "StateCopy", *args: Any, **kwargs: Any) -> Any:
        self.used_all = True
        return method(self, *args, **kwargs)

    return noting


class StateCopy(dict[str, Any]):
    """A call that fails or is abandoned changes nothing, and one that ran beside another can
    tell whether it used what the other changed."""

    def __init__(self, state: Json) -> None:
        super().__init__(json.loads(dumps(state)))
        self._before = state
        self.used: set[str] = set()
        self.used_all = False

    __getitem__, __contains__ = _noting_key(dict.__getitem__), _noting_key(dict.__contains__)
    __setitem__, __delitem__ = _noting_key(dict.__setitem__), _noting_key(dict.__delitem__)
    get, pop = _noting_key(dict.get), _noting_key(dict.pop)
    setdefault = _noting_key(dict.setdefault)
    __iter__, __len__ = _noting_all(dict.__iter__), _noting_all(dict.__len__)
    keys, values, items = _noting_all(dict.keys), _noting_all(dict.values), _noting_all(dict.items)
    __repr__, copy, clear = (
        _noting_all(dict.__repr__),
        _noting_all(dict.copy),
        _noting_all(dict.clear),
    )

    def is_behind(self, state: Json) -> bool:
        before = self._before
        changed = {k for k in before | state if before.get(k, ABSENT) is not state.get(k, ABSENT)}
        return bool(changed if self.used_all else changed & self.used)

    def applied(self, after: Json, state: Json) -> tuple[Json, list[Json]]:
        """`state` with this copy's changes, key by key, and those as a JSON Patch."""
        before, state, patch = self._before, dict(state), list[Json]()
        for key in before | after:
            path = "/" + key.replace("~", "~0").replace("/", "~1")
            if key in after and (key not in before or dumps(before[key]) != dumps(after[key])):
                state[key] = after[key]
                patch.append({"op": "add", "path": path, "value": after[key]})
            elif key not in after and key in state:
                del state[key]
                patch.append({"op": "remove", "path": path})
        return state, patch
