"""Whatever a tool returns, as JSON data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

Printed = Callable[[str], object]  # Told the name of a type that could only be printed.


def as_data(value: object, printed: Printed = lambda name: None) -> Any:
    """It is too late to refuse what a tool returns, reports or keeps."""

    def unknown(item: Any) -> Any:
        if (plain := _contents(item)) is not item:
            return plain
        # A type that says how it reads as text, such as an id, loses nothing by it.
        own_text = any("__str__" in vars(kind) for kind in type(item).__mro__[:-1])
        if not own_text or hasattr(item, "__len__"):
            printed(type(item).__name__)
        return str(item)

    with suppress(Exception):  # A cycle, a key that is not text, or a serializer of the tool's own.
        return to_jsonable_python(value, bytes_mode="base64", fallback=unknown)
    printed(type(value).__name__)
    with suppress(Exception):
        return repr(value)
    return f"<{type(value).__name__}>"


def _contents(item: Any) -> Any:
    """Of an array, a table or a database's rows, whose libraries need not be installed."""
    library = type(item).__module__.partition(".")[0]
    if library == "pandas":
        return _from_pandas(item)
    if library == "numpy" and hasattr(item, "dtype"):
        if item.dtype.names:
            return [*item] if item.ndim else {name: item[name] for name in item.dtype.names}
        return (item.astype(str) if item.dtype.kind in "mM" else item).tolist()
    for name in ("_asdict", "to_dicts", "to_pylist", "tolist", "to_list", "fetchall"):
        if callable(getattr(type(item), name, None)):
            return getattr(item, name)()
    if isinstance(item, Mapping) or (hasattr(item, "keys") and hasattr(item, "__getitem__")):
        names = list(item.keys())
        # A join's columns may share a name.
        return {n: item[n] for n in names} if len({*names}) == len(names) else [names, [*item]]
    return [*item] if isinstance(item, Sequence) else item


def _from_pandas(item: Any) -> Any:
    if not hasattr(item, "isna"):
        return None if type(item).__name__ == "NAType" else item
    if item.ndim == 1 and not hasattr(item, "iloc"):  # An index or an array.
        return [None if gap else value for value, gap in zip(item, item.isna(), strict=True)]
    counts_rows = item.index.names == [None] and item.index.dtype.kind == "i"
    if item.ndim == 1 and counts_rows:
        return _from_pandas(item.array)
    frame = item.to_frame(item.name or "value") if item.ndim == 1 else item
    frame = frame if counts_rows else frame.reset_index(allow_duplicates=True)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    names = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame]
    if len({*names}) < len(names):
        return [names, *rows]
    return [dict(zip(names, row, strict=True)) for row in rows]
