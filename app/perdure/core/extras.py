"""Telling someone how to add an optional part."""

import shlex
from importlib.metadata import requires


def install_command(extra: str) -> str:
    """It names the extra's own packages, since `perdure[extra]` is on no index."""
    marker = f'; extra == "{extra}"'
    needed = [each for each in requires("perdure") or () if each.endswith(marker)]
    return shlex.join(["pip", "install", *(each.removesuffix(marker) for each in needed)])
