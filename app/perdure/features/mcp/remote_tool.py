"""A tool as its server lists it."""

from collections.abc import Callable
from dataclasses import dataclass

from perdure.core.tools import Effect
from perdure.core.values import Json

Progress = Callable[..., None]  # Told how a call is going.


@dataclass(frozen=True, slots=True)
class RemoteTool:
    name: str
    description: str
    parameters: Json
    effect: Effect
