"""Download a model once. A cached one needs no network."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from perdure.models.local.source import DEFAULT_MODEL

PREFERRED = ("q4_k_m", "q8_0", "")
PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


def fetch(source: str) -> Path:
    """The GGUF file for an absolute path or `owner/repository[:file]`."""
    if Path(source).is_absolute():
        return Path(source)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "perdure", "models")
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / quote(source, safe="")
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            print(f"Downloading {source} to {cache}. This happens once.", file=sys.stderr)
            # The folder gets its name only when whole, so a killed download is never served.
            partial = Path(f"{folder}.partial")
            if source == DEFAULT_MODEL:
                _build_default(partial)
            else:
                _download(source, partial)
            partial.rename(folder)
    return min(folder.rglob("*.gguf"))  # llama.cpp finds the later parts from the first.


def choose_files(names: Sequence[str], wanted: str) -> list[str]:
    """Every part of the one model in `names` that best matches `wanted`."""
    models = sorted(n for n in names if n.endswith(".gguf") and "mmproj" not in n.lower())
    if not models:
        raise ValueError("the repository has no GGUF file")
    for text in [wanted.lower()] if wanted else PREFERRED:
        if matches := [name for name in models if text in name.lower()]:
            best = PART.sub("", min(matches, key=len))
            return [name for name in models if PART.sub("", name) == best]
    raise ValueError(f"no file matches {wanted!r}; the repository has {', '.join(models)}")


def _download(source: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files

    repository, _, wanted = source.partition(":")
    for name in choose_files(list_repo_files(repository), wanted):
        hf_hub_download(repository, name, local_dir=folder)


def _build_default(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    from perdure.models.local.convert import FILES, convert

    original = folder / "original"
    for name in FILES:
        hf_hub_download(DEFAULT_MODEL, name, local_dir=original)
    print("Converting it for llama.cpp.", file=sys.stderr)
    convert(original, folder / "model.gguf")
    shutil.rmtree(original)
