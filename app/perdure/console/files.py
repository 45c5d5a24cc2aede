"""The shell's files and those of the features that are on, with the page that loads them all."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from string import Template

from perdure.core.values import digest

SHELL = "console/static"
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# The page names every module, so the browser need not read one to learn of the next.
TAGS = {
    "css": '<link rel="stylesheet" href="{}">',
    "js": '<script type="module" src="{}"></script>',
}


@dataclass(frozen=True, slots=True)
class Files:
    page: str
    by_path: dict[str, str]  # As in the package, so that an import holds both there and in a URL.
    version: str  # It starts each file's address, which a browser can therefore keep for good.


def kind_of(path: str) -> str:
    return path.rpartition(".")[2]


@cache
def files_of(features: tuple[str, ...]) -> Files:
    by_path = _read(SHELL)
    for name in features:
        by_path |= _read(f"features/{name}/console")
    template = resources.files("perdure").joinpath(f"{SHELL}/index.html").read_text("utf-8")
    version = digest(repr([template, by_path]))
    tags = [
        tag.format(f"{version}/{path}")
        for kind, tag in TAGS.items()
        for path in by_path
        if kind_of(path) == kind
    ]
    page = Template(template).substitute(shell=f"{version}/{SHELL}", files="\n    ".join(tags))
    return Files(page, by_path, version)


def _read(path: str) -> dict[str, str]:
    folder = resources.files("perdure").joinpath(path)
    found = sorted(folder.iterdir(), key=lambda file: file.name) if folder.is_dir() else []
    return {
        f"{path}/{file.name}": file.read_text("utf-8")
        for file in found
        if kind_of(file.name) in MEDIA_TYPES and not file.name.startswith(".")
    }
