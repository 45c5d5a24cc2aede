"""Modules that are too slow to import as a server starts, or on its event loop."""

import asyncio
import threading
from importlib import import_module

_imported = set[str]()
_one_at_a_time = threading.Lock()  # Two threads in one package can each see it half made.


async def import_aside(name: str) -> None:
    """After this, an `import` of it takes no time."""
    if name not in _imported:
        await asyncio.to_thread(_import, name)


def _import(name: str) -> None:
    with _one_at_a_time:
        import_module(name)
    _imported.add(name)
