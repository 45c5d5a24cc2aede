"""A project's root is on `sys.path`, yet its files give way to installed and standard modules.

Its place in `sys.path` cannot do that: even from the end, `google.py` would hide a namespace
package, and any file an editable install. This module imports only what Python starts with.
"""

import os
import sys
from importlib import machinery
from types import ModuleType

from perdure.project.markers import is_project

LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)

_roots: set[str] = set()
sought_elsewhere: set[str] = set()  # Names that no finder of a project's may answer just now.


def give_way(root: str | os.PathLike[str]) -> None:
    if (folder := os.path.realpath(root)) in _roots:
        return
    if not _roots:
        sys.path_hooks.insert(0, _RootFinder)
    _roots.add(folder)
    for entry in list(sys.path_importer_cache):
        if os.path.realpath(entry) == folder:
            del sys.path_importer_cache[entry]


def give_way_where_started() -> None:
    """Python puts a host app's own folder first, before Perdure is told of any project."""
    for folder in filter(is_project, (os.curdir, *sys.path[:1])):
        give_way(folder)


def is_installed(name: str) -> bool:
    return _would_hide(_elsewhere(name), is_module=True)


def _elsewhere(name: str) -> machinery.ModuleSpec | None:
    sought_elsewhere.add(name)
    try:
        return next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    finally:
        sought_elsewhere.discard(name)


def _would_hide(other: machinery.ModuleSpec | None, is_module: bool) -> bool:
    if other is None or other.loader is not None:
        return other is not None
    # Folders with no `__init__.py` merge with each other, and are often no package at all.
    places = other.submodule_search_locations or ()
    return is_module and any(os.path.dirname(place).endswith("-packages") for place in places)


class _RootFinder(machinery.FileFinder):
    def __init__(self, entry: str) -> None:
        if os.path.realpath(entry) not in _roots:
            raise ImportError("This is no project's root.", path=entry)
        super().__init__(entry, *LOADERS)

    def find_spec(
        self, fullname: str, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        if fullname in sought_elsewhere or not (spec := super().find_spec(fullname, target)):
            return None
        if "." not in fullname and _would_hide(_elsewhere(fullname), spec.loader is not None):
            return None
        return spec
