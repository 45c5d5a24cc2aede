"""A run's instruction overlays, and the tools that its person has switched off."""

from collections.abc import Iterable, Sequence

from perdure.core.denials import Denials
from perdure.core.tools import Tool
from perdure.features.preferences.store import PreferenceRow, for_run
from perdure.run.capability import Capability
from perdure.run.run import Run

HEADINGS = {
    "tenant": "Further instructions, from the admin of this organisation:",
    "user": "Further instructions, from this user. Where they conflict, those above prevail:",
}


class Preferences(Capability):
    quotes_data = True

    def __init__(self, rows: Sequence[PreferenceRow]) -> None:
        self._overlays = [
            f"{HEADINGS[row.scope]}\n{row.body['instructions']}"
            for row in rows
            if "instructions" in row.body
        ]
        self._denied = Denials([name for row in rows for name in row.body.get("tools", ())])
        self._categories = {name for row in rows for name in row.body.get("categories", ())}

    def sections(self) -> Iterable[str]:
        return self._overlays

    def admits(self, tool: Tool) -> bool:
        return tool not in self._denied and tool.category not in self._categories


async def preferences(run: Run) -> Capability | None:
    if not run.row.has_preferences:
        return None
    return Preferences(await run.database.read(for_run, run.user, run.agent.id))
