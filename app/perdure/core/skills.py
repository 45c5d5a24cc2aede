"""A skill: instructions that a model loads when it needs them."""

from dataclasses import dataclass
from pathlib import Path

STORED = "stored:"  # In `skills`, before the name of one that the tenant stores, or `*`.


@dataclass(frozen=True, slots=True)
class Skill:
    id: str
    name: str
    description: str
    instructions: str
    folder: Path | None = None  # None for a skill that is stored, and so has no files.
    version: str = ""
    allowed_tools: tuple[str, ...] = ()  # Recorded; it restricts nothing.
    denied_tools: tuple[str, ...] = ()  # On a thread that has loaded it.
    for_models: bool = True
    owner: str | None = None  # The id of the only agent that sees it.
