"""Handing each part of a runtime what its signature asks for."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar, get_type_hints

T = TypeVar("T")


class Parts:
    """One instance of each type, made on first use from those that its constructor names."""

    def __init__(self, replacements: Mapping[Any, type]) -> None:
        """A replacement is a subclass that is made in place of a type."""
        self._made: dict[object, Any] = {}
        self._replacements = replacements

    def add(self, kind: object, part: object) -> None:
        self._made[kind] = part

    def get(self, kind: Callable[..., T]) -> T:
        if kind not in self._made:
            if kind in self._replacements:
                self._made[kind] = self.get(self._replacements[kind])
            else:
                self._made[kind] = kind(**self._arguments(kind, 0))
        part: T = self._made[kind]
        return part

    def call(self, function: Callable[..., T]) -> T:
        return function(**self._arguments(function, 0))

    def bind(self, function: Callable[..., T]) -> Callable[[Any], T]:
        """`function` of its first argument alone. The rest are looked up when first needed."""
        arguments = cache(lambda: self._arguments(function, 1))
        return lambda first: function(first, **arguments())

    def _arguments(self, function: Callable[..., Any], skipped: int) -> dict[str, Any]:
        names = list(inspect.signature(function).parameters)[skipped:]
        hints = get_type_hints(function.__init__ if isinstance(function, type) else function)  # type: ignore[misc]
        return {name: self.get(hints[name]) for name in names}
