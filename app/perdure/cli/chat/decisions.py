"""What a person may decide at any time: calls of unknown outcome, and waiting calls' questions.

Each is a command and not a prompt, so that the chat goes on, and so that a `y` meant for an
approval never settles one.
"""

from contextlib import suppress
from typing import NamedTuple

from perdure.cli.chat.api import Api, path
from perdure.cli.chat.screen import Screen
from perdure.core.errors import PerdureError
from perdure.core.schemas import schema_errors
from perdure.core.values import Json, dumps, parse_untrusted

CALL, ACTION, APPROVAL, QUESTION = "call", "unknown_outcome", "tool_call", "input_required"
BODIES: dict[str, dict[str, Json]] = {  # By command, and by what it decides.
    "/happened": {CALL: {"happened": True}, ACTION: {"answer": "happened"}},
    "/not-happened": {CALL: {"happened": False}, ACTION: {"answer": "again"}},
    "/give-up": {ACTION: {"answer": "give_up"}},
    "/approve": {APPROVAL: {"approved": True}},
    "/deny": {APPROVAL: {"approved": False}},
    "/answer": {QUESTION: {}},
}
FILLED_IN = {"/happened": "result", "/deny": "reason", "/answer": "answer"}  # By the line's rest.
HINTS = {
    CALL: "Check, then type /happened {0} or /not-happened {0}",
    ACTION: "Check, then type /happened {0} RESULT, /not-happened {0} or /give-up {0}",
    APPROVAL: "Type /approve {0}, or /deny {0} and why",
    QUESTION: "Type /answer {0} and your answer",
}


class _Open(NamedTuple):
    kind: str
    route: str
    fields: Json  # The schemas of its answer's fields.


def is_decision(line: str) -> bool:
    return line.strip().partition(" ")[0] in BODIES


class Decisions:
    def __init__(self, api: Api, screen: Screen, thread_id: str) -> None:
        self._api, self._screen, self._thread_id = api, screen, thread_id
        self._open: dict[str, _Open] = {}  # By number. A number always means the same thing.

    async def show_unknown_outcomes(self) -> None:
        try:
            calls = await self._api.items_of("unknown-outcomes", self._thread_id)
        except PerdureError as error:
            self._screen.note(f"Calls of unknown outcome cannot be listed. {error.message}", "red")
            return
        for call in calls:
            text = f"{call['tool']} {dumps(call['arguments'])} may or may not have happened."
            self._offer(text, _Open(CALL, path("unknown-outcomes", call["id"]), {}))

    def show_question(self, asked: Json) -> None:
        kind = asked["reason"] if asked["reason"] in HINTS else QUESTION
        schema, about = asked.get("responseSchema", {}), asked["metadata"]
        fields = {
            name: field | {"$defs": schema.get("$defs", {})}
            for name, field in schema.get("properties", {}).items()
        }
        more = " / ".join(about.get("choices", ()))
        text = f"{asked['message']} {dumps(about['arguments']) if kind == APPROVAL else more}"
        self._offer(text.rstrip(), _Open(kind, path("approvals", asked["id"]), fields))

    def _offer(self, text: str, what: _Open) -> None:
        known = (number for number, each in self._open.items() if each.route == what.route)
        self._open[number := next(known, str(len(self._open) + 1))] = what
        self._screen.note(f"{text}\n{HINTS[what.kind].format(number)}", "yellow")

    async def take(self, line: str) -> None:
        command, number, rest = (*line.strip().split(maxsplit=2), "", "")[:3]
        if (what := self._open.get(number)) is None:
            self._screen.note(f"{command} takes the number that was shown with it.", "red")
            await self.show_unknown_outcomes()
            return
        if (body := BODIES[command].get(what.kind)) is None:
            self._screen.note(HINTS[what.kind].format(number), "red")
            return
        if rest and (name := FILLED_IN.get(command, "")) in what.fields:
            body = body | {name: _value(rest, what.fields[name])}
        try:
            await self._api.call("POST", what.route, body)
        except PerdureError as error:
            self._screen.note(error.message, "red")
        else:
            self._screen.note("Noted.")


def _value(text: str, schema: Json) -> object:
    """JSON where that fits, and otherwise the text as it was typed."""
    with suppress(ValueError):
        if not schema_errors(value := parse_untrusted(text), schema):
            return value
    return text
