"""A thread's waiting calls, and the runs that go on with them while the person chats."""

from perdure.cli.chat.api import Api
from perdure.cli.chat.decisions import Decisions
from perdure.cli.chat.screen import Screen
from perdure.cli.waits import described
from perdure.core.values import Json


class WaitingCalls:
    def __init__(self, api: Api, screen: Screen, decisions: Decisions, thread_id: str) -> None:
        self._api, self._screen, self._decisions = api, screen, decisions
        self._thread_id = thread_id
        self.expected = False  # Whether there may be any. Without that, the server is not asked.
        self._listed: list[Json] | None = None
        self._told = set[tuple[str, str]]()

    def expect(self) -> None:
        self.expected, self._listed = True, None

    async def ended_runs(self) -> list[str]:
        runs = await self._api.items_of("runs", self._thread_id)
        return [run["id"] for run in runs if run["endedAt"]]

    async def look(self, shown: set[str]) -> list[str]:
        """Returns the runs, not yet shown, that went on with a call. With none, shows the calls."""
        listed = await self._api.items_of("waits", self._thread_id)
        if listed == self._listed:
            return []
        runs = reversed(await self._api.items_of("runs", self._thread_id))
        if news := [run["id"] for run in runs if run["continuesRunId"] and run["id"] not in shown]:
            return news
        answerable = await self._api.items_of("approvals", self._thread_id) if listed else []
        for wait in reversed(listed):
            if (text := described(wait)) and (wait["id"], text) not in self._told:
                self._told.add((wait["id"], text))
                self._screen.note(text, "yellow")
            for question in (each.get("approvalId") for each in wait["waitsFor"]):
                for asked in (each for each in answerable if each["id"] == question):
                    if (wait["id"], question) not in self._told:
                        self._told.add((wait["id"], question))
                        self._decisions.show_question(asked)
        self.expected, self._listed = bool(listed), listed
        return []
