"""Writing a case from a run: its turn's input, what came before, and what its tools gave."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
import yaml

from perdure.core.errors import Conflict
from perdure.core.identity import LOCAL_USER, User
from perdure.core.messages import Message, ToolCall
from perdure.core.values import Json, iso_time, parse_untrusted
from perdure.features.feedback import store as feedback
from perdure.store import interrupts, messages, runs
from perdure.store.paging import Paging
from perdure.store.rows import DescribedRun, InterruptRow, MessageRow, RunRow

SHARED_OPTIONS = ("time_zone", "project", "metadata", "output_schema")
OWN_OPTIONS = ("context", "state", "client_tools")  # Not for others who see the thread.
RUN_ANYWAY = ("load_skill", "load_skill_reference", "tool_search", "read_result", "mark_task_done")
MOST_WORDS = 3  # In an argument that another model could be expected to write the same.


def case_of(db: sa.Connection, user: User, run_id: str) -> Json:
    run = first = runs.get(db, user, run_id)
    if taker := run.outcome and run.outcome.get("taker"):
        return case_of(db, user, taker)
    if run.outcome is None or run.start_head is None:
        message = f"The run is {run.status}. Only one that began and has ended can become a case."
        raise Conflict(message, code="no_case")
    while first.continues and (earlier := runs.by_key(db, first.continues)):
        first = earlier
    before, turn = _branch(db, first)
    if not turn:
        raise Conflict("The run answered no message, so it cannot become a case.", code="no_case")
    if turn[1:]:  # The run that began the turn, if this one only resumed it.
        first = runs.by_key(db, turn[1].run_key or 0) or first
    said, *after = shown = [m for m in map(messages.from_row, turn) if not m.hidden]
    results = _results(db, first, shown)
    calls = [call for message in after for call in message.tool_calls]
    asked = _approvals(db, first, calls)
    case: Json = {"description": f"From the run {run.id}", "agent": run.agent}
    case |= {"history": [*_history(before)], "input": said.content}
    refused = {row.body["toolCallId"] for row in asked if not (row.payload or {}).get("approved")}
    case["tools"] = [*_stated([call for call in calls if call.id not in refused], results)]
    if decided := [row.payload["approved"] for row in asked if row.payload]:
        case["approve"] = all(decided)
    case["expect"] = _if_rated_down(db, user, run, after) or _as_it_went(run, after, results, asked)
    case |= _setting(user, first)
    return {key: value for key, value in case.items() if value not in ([], {})}


def _branch(db: sa.Connection, run: RunRow) -> tuple[list[MessageRow], list[MessageRow]]:
    """What came before the run's turn, and the turn from its last message of a person's on."""
    own = messages.of_run(db, run) or messages.branch(db, run.thread_key, run.start_head or 0, 1)
    if not own:
        return [], []
    is_own = own[-1].seq > (run.start_head or 0)
    end = messages.end_of_turn(db, run.thread_key, own[-1]) if is_own else own[-1].seq
    rows = list(messages.branch(db, run.thread_key, end))
    said = [at for at, row in enumerate(rows) if row.digest and not row.body.get("hidden")]
    return (rows[: said[-1]], rows[said[-1] :]) if said else (rows, [])


def _results(db: sa.Connection, run: RunRow, shown: Sequence[Message]) -> dict[str | None, Message]:
    """By call. That of a call which waited may have come after later turns."""
    results = {message.tool_call_id: message for message in shown if message.role == "tool"}
    if any(result.waiting for result in results.values()):
        later = map(messages.from_row, messages.of_threads(db, [run.thread_key]))
        results |= {m.tool_call_id: m for m in later if m.late and not m.waiting}
    return results


def _approvals(db: sa.Connection, run: RunRow, calls: Sequence[ToolCall]) -> list[InterruptRow]:
    ids = {call.id for call in calls}
    asked = [
        *interrupts.of_turn(db, run.thread_key, run.key),
        *interrupts.of_waits_on(db, run.thread_key),
    ]
    return [r for r in asked if r.body["reason"] == "tool_call" and r.body["toolCallId"] in ids]


def _arguments(call: ToolCall) -> Json:
    with suppress(ValueError):
        if isinstance(arguments := parse_untrusted(call.arguments), dict):
            return arguments
    return {}


def _with_result(call: ToolCall, result: Message, with_arguments: bool) -> Json:
    arguments = {"arguments": given} if with_arguments and (given := _arguments(call)) else {}
    outcome = {"error": result.text or "Failed."} if result.failed else {"result": result.text}
    return {"name": call.name, **arguments, **outcome}


def _history(rows: Sequence[MessageRow]) -> Iterator[Json]:
    shown = [message for message in map(messages.from_row, rows) if not message.hidden]
    results = {message.tool_call_id: message for message in shown}
    for message in shown:
        if message.role == "user" and message.content:
            yield {"user": message.content}
        elif message.role == "assistant" and message.text.strip():
            yield {"assistant": message.text}
        for call in message.tool_calls:
            if call.id in results:
                yield {"call": _with_result(call, results[call.id], with_arguments=True)}


def _stated(calls: Sequence[ToolCall], results: dict[str | None, Message]) -> Iterator[Json]:
    """A tool that was called once gives its result for any arguments, which may be reworded."""
    times = Counter(call.name for call in calls)
    for call in calls:
        if call.name not in RUN_ANYWAY and (result := results.get(call.id)):
            yield _with_result(call, result, with_arguments=times[call.name] > 1)


def _if_rated_down(
    db: sa.Connection, user: User, run: DescribedRun, answers: Sequence[Message]
) -> Json | None:
    texts = {message.id: message.text for message in answers}
    found = feedback.listing(db, user, Paging(), run.thread_id, score=-1).rows
    rubrics = [
        f"The answer gives no cause for this complaint about an earlier one: {rating.comment}"
        if rating.comment
        else f"The answer is better than this, which was rated down: {texts[rating.message_id]}"
        for rating in found
        if rating.message_id in texts
    ]
    return {"rubric": rubrics} if rubrics else None


def _as_it_went(
    run: RunRow,
    answers: Sequence[Message],
    results: dict[str | None, Message],
    asked: Sequence[InterruptRow],
) -> Json:
    if run.status in ("failed", "cancelled"):
        return {"rubric": "The answer does what the user asked for."}
    made = [call for message in answers for call in message.tool_calls]
    were_asked = {row.body["toolCallId"] for row in asked}
    expect: Json = {}
    calls = [
        {"name": call.name} | ({"arguments": short} if (short := _short(_arguments(call))) else {})
        for call in made
        if call.id in were_asked or not (call.id in results and results[call.id].failed)
    ]
    if calls or not made:
        expect["calls"] = calls
    if asked:
        expect["approval"] = asked[0].body["metadata"]["tool"]
    last = answers[-1] if answers else None
    if run.outcome and run.outcome["result"] is not None:
        expect["object"] = run.outcome["result"]
    elif last and last.role == "assistant" and last.text.strip() and not last.tool_calls:
        expect["rubric"] = f"The answer agrees in substance with this one: {last.text}"
    return expect or {"rubric": "The answer does what the user asked for."}


def _short(arguments: Json) -> Json:
    return {
        name: value
        for name, value in arguments.items()
        if not (isinstance(value, str) and len(value.split()) > MOST_WORDS)
    }


def _setting(user: User, run: RunRow) -> Json:
    person, setting = runs.owner_of(run), dict[str, Any]()
    is_allowed = user.admin or user.id == person.id
    if person != LOCAL_USER:
        more = {"admin": person.admin, "roles": [*person.roles]} if is_allowed else {}
        setting["user"] = {"id": person.id, "tenant": person.tenant}
        setting["user"] |= {name: value for name, value in more.items() if value}
    setting["now"] = iso_time(run.created_at)
    for name in (*SHARED_OPTIONS, *(OWN_OPTIONS if is_allowed else ())):
        if value := run.options.get(name):
            setting[name.replace("_", "-")] = value
    return setting


class _Readable(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Text that a reader could take for anything else is in quotes or in a block."""
        is_word = data.isascii() and data[:1].isalpha() and data.replace("-", "_").isidentifier()
        is_plain = is_word and data.lower() not in ("true", "false", "null")
        style = "|" if "\n" in data else None if is_plain else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Readable.add_representer(str, _Readable.represent_str)


def as_yaml(case: Json) -> str:
    return yaml.dump(case, Dumper=_Readable, sort_keys=False, allow_unicode=True, width=2**30)
