"""What may follow `local/`: a GGUF file or a Hugging Face repository."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from perdure.core.errors import ConfigError

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(:.+)?")


def installed() -> bool:
    return all(find_spec(module) for module in ("xllamacpp", "huggingface_hub", "gguf"))


def locate(model: str, root: Path) -> str:
    """An absolute path, or `owner/repository[:file]`."""
    path = root / os.path.expanduser(model)
    if os.path.isfile(path):  # Unlike Path's, these two do not raise on an impossible name.
        return str(path.resolve())
    if model.partition(":")[0].lower().endswith(".gguf") or not REPOSITORY.fullmatch(model):
        raise ConfigError(
            f"there is no file {path} (name a GGUF file, or a Hugging Face repository as "
            "local/owner/repository)"
        )
    return model
