"""The secrets that a run may use, and keeping them out of all that it stores."""

from collections.abc import Mapping, Sequence
from typing import Any

from perdure.core.errors import ToolError
from perdure.core.masking import Mask


class Secrets:
    """By default a run has none. The vault gives it a subclass."""

    def __init__(self, of_server: Sequence[str]) -> None:
        self.of_server = of_server  # Its environment's, which must stay out of the log.
        self.values: Mapping[str, str] = {}
        self.mask: Mask | None = None

    async def load(self) -> None:
        """Fill `values` and `mask`, if that has not been done."""

    def get(self, name: str) -> str:
        if name not in self.values:
            raise ToolError(f"No secret named {name!r} is assigned to this agent for this user.")
        return self.values[name]

    async def fetch(self, name: str) -> str:
        await self.load()
        return self.get(name)

    def masked(self, data: Any) -> Any:
        return self.mask.data(data) if self.mask else data
