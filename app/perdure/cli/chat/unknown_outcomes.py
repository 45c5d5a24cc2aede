"""A thread's calls of unknown outcome, and a person's word on whether they happened.

The word is a command and not a prompt, so that a `y` meant for an approval never settles one.
"""

from urllib.parse import urlencode

from perdure.cli.chat.api import Api, path
from perdure.cli.chat.screen import Screen
from perdure.core.errors import PerdureError
from perdure.core.values import dumps

ANSWERS = {"/happened": True, "/not-happened": False}


def is_answer(line: str) -> bool:
    return line.strip().partition(" ")[0] in ANSWERS


class UnknownOutcomes:
    def __init__(self, api: Api, screen: Screen, thread_id: str) -> None:
        self._api, self._screen, self._thread_id = api, screen, thread_id
        self._numbers: dict[str, str] = {}  # By id. A number always means the same call.

    async def show(self) -> None:
        query = urlencode({"threadId": self._thread_id})
        try:
            listed = await self._api.call("GET", f"{path('unknown-outcomes')}?{query}")
        except PerdureError as error:
            self._screen.note(f"Calls of unknown outcome cannot be listed. {error.message}", "red")
            return
        for call in listed["items"]:
            number = self._numbers.setdefault(call["id"], str(len(self._numbers) + 1))
            self._screen.note(
                f"{call['tool']} {dumps(call['arguments'])} may or may not have happened.\n"
                f"Check, then type /happened {number} or /not-happened {number}",
                "yellow",
            )

    async def answer(self, line: str) -> None:
        word, _, number = line.strip().partition(" ")
        call_id = next((i for i, n in self._numbers.items() if n == number.strip()), None)
        if call_id is None:
            self._screen.note(f"{word} takes the number of a call of unknown outcome.", "red")
            await self.show()
            return
        try:
            body = {"happened": ANSWERS[word]}
            await self._api.call("POST", path("unknown-outcomes", call_id), body)
        except PerdureError as error:
            self._screen.note(error.message, "red")
        else:
            self._screen.note(f"Noted: it {'happened' if ANSWERS[word] else 'did not happen'}.")
