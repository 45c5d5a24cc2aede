"""Importing a project's Python files so that each runs once, however the others import it."""

import importlib
import sys
import traceback
from collections.abc import Iterable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from pydantic import ValidationError

from perdure.core.errors import PerdureError
from perdure.core.values import digest
from perdure.project import precedence
from perdure.project.problems import Report

PRIVATE_PACKAGE = "_perdure_"


def import_files(files: Sequence[Path], report: Report) -> dict[Path, ModuleType]:
    """The modules that loaded, each after those that it imports."""
    precedence.give_way(report.root)
    _report_hidden(report)
    if not files:
        return {}
    importer = _Importer.of(report.root, files)
    before = set(sys.modules)
    loaded: dict[Path, ModuleType] = {}
    for path in files:
        importer.enter(path.parent)
        try:
            loaded[path] = importer.load(path)
        except (Exception, SystemExit) as error:
            report.error(path, *_explain(error, path, report))
    importer.enter(None)
    importer.remember(sys.modules.keys() - before)
    # Python moves a module to the end of sys.modules when it has finished running.
    order = {name: index for index, name in enumerate(list(sys.modules))}
    return dict(sorted(loaded.items(), key=lambda item: order.get(item[1].__name__, 0)))


def _report_hidden(report: Report) -> None:
    """A host app may have imported one of its files before it first used Perdure."""
    for path in (*report.root.glob("*.py"), *report.root.glob("*/__init__.py")):
        name = path.relative_to(report.root).parts[0].removesuffix(".py")
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and Path(file).resolve() == path and precedence.is_installed(name):
            hides = f"This was imported before Perdure, so it hides the installed module {name!r}."
            report.warn(path, f"{hides} Rename it.")


class _Importer(Loader):
    """Names files by their path from the root, and lets `import helpers` find a sibling.

    It comes last in `sys.meta_path`, so that `tools/calendar.py` hides nothing that is installed.
    """

    def __init__(self, root: Path, stamps: dict[Path, tuple[int, int]]) -> None:
        self.root = root
        self.stamps = stamps
        self.folders = list(dict.fromkeys(path.parent for path in stamps))
        self.current: Path | None = None
        self.siblings: dict[str, Path] = {}
        self.packages: set[str] = set()
        self.added_path = str(root) not in sys.path
        if self.added_path:
            sys.path.insert(0, str(root))
        sys.meta_path.append(self)
        importlib.invalidate_caches()

    @classmethod
    def of(cls, root: Path, files: Sequence[Path]) -> "_Importer":
        """Two projects both have a `tools` package, so the one before is forgotten."""
        stamps = {path: ((stat := path.stat()).st_mtime_ns, stat.st_size) for path in files}
        for finder in list(sys.meta_path):
            if isinstance(finder, cls):
                if (finder.root, finder.stamps) == (root, stamps):
                    return finder
                finder.forget()
        return cls(root, stamps)

    def remember(self, names: Iterable[str]) -> None:
        for name in names:
            is_here = (self.root / name).is_dir() or (self.root / f"{name}.py").is_file()
            if name.startswith(PRIVATE_PACKAGE) or (is_here and self.is_ours(name)):
                self.packages.add(name)

    def forget(self) -> None:
        self.enter(None)
        for name in list(sys.modules):
            if name.partition(".")[0] in self.packages:
                del sys.modules[name]
        sys.meta_path.remove(self)
        if self.added_path and str(self.root) in sys.path:
            sys.path.remove(str(self.root))

    def enter(self, folder: Path | None) -> None:
        """In another folder, the same bare name means another file."""
        if folder is None or folder != self.current:
            for name in self.siblings:
                sys.modules.pop(name, None)
            self.siblings = {}
        self.current = folder

    def is_ours(self, name: str) -> bool:
        """Whether a top-level name leads into the project. `agents` may be an installed package."""
        try:
            spec = find_spec(name)
        except (ImportError, ValueError):
            return False
        places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        return any(place and Path(place).parent == self.root for place in places)

    def package(self, folder: Path) -> str:
        parts = folder.relative_to(self.root).parts if folder.is_relative_to(self.root) else ()
        is_hidden = folder.with_name(f"{folder.name}.py").exists() or (
            len(parts) > 2 and (self.root / parts[0] / f"{parts[1]}.py").exists()
        )
        if parts and "." not in "".join(parts) and not is_hidden and self.is_ours(parts[0]):
            return ".".join(parts)
        name = PRIVATE_PACKAGE + digest(str(folder))
        if name not in sys.modules:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            sys.modules[name] = module_from_spec(spec)
        return name

    def load(self, path: Path) -> ModuleType:
        if path.parent == self.root and self.is_ours(path.stem):
            return importlib.import_module(path.stem)
        package = self.package(path.parent)
        if path.stem == "__init__" and not package.startswith(PRIVATE_PACKAGE):
            return importlib.import_module(package)
        name = f"{package}.{path.stem.replace('.', '-')}"
        if "." in path.stem and name not in sys.modules:  # No import statement can name this file.
            importlib.import_module(package)
            spec = spec_from_file_location(name, path)
            assert spec and spec.loader
            module = sys.modules[name] = module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            finally:
                del sys.modules[name]
            sys.modules[name] = module
        return importlib.import_module(name)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if path is not None or name in precedence.sought_elsewhere:
            return None
        # An import inside a function comes after loading, when any folder might be meant.
        folders = [self.current] if self.current else self.folders
        files = [file for folder in folders if (file := folder / f"{name}.py").is_file()]
        if len(files) > 1:
            raise ImportError(f"Several files are named {name}.py. Write `from . import {name}`.")
        if not files:
            return None
        self.siblings[name] = files[0]
        return ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self.load(self.siblings[module.__name__])


def _explain(error: BaseException, path: Path, report: Report) -> tuple[str, int]:
    """What went wrong while a file was imported, and its last line that ran."""
    places = [(Path(f.filename), f.lineno or 1) for f in traceback.extract_tb(error.__traceback__)]
    reason = str(error) if isinstance(error, PerdureError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places.append((Path(error.filename or path), error.lineno or 1))
        reason = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, ValidationError):
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        reason = f"{error.title}: {'; '.join(faults)}"
    own = [
        (file, line)
        for file, line in places
        if file.is_relative_to(report.root) and "site-packages" not in file.parts
        if not file.is_relative_to(Path(__file__).parents[1])
    ]
    if own and own[-1][0] != path:
        reason += f" (in {report.name(own[-1][0])}, line {own[-1][1]})"
    line = next((line for file, line in reversed(places) if file == path), 1)
    return f"The file cannot be imported. {reason}", line
