"""Where a request stands, across the runs that went on with it after an answer or a wait.

AG-UI shows each run. Other protocols know one request with one outcome, and read it here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from perdure.core.errors import BudgetExceeded, Conflict, NotFound, PerdureError, RunFailed
from perdure.core.messages import Source
from perdure.core.sources import absolute
from perdure.core.values import Json, dumps, now_ms
from perdure.run.step import STOPS
from perdure.run.wait_texts import AWAITED, SHOWN_CHARS
from perdure.store import interrupts, messages, runs, waits
from perdure.store.rows import DescribedRun, InterruptRow
from perdure.web import views

State = Literal["working", "interrupted", "waiting", "completed", "failed", "cancelled"]


@dataclass(frozen=True, slots=True)
class Turn:
    state: State
    runs: Sequence[DescribedRun]  # Oldest first.
    run: DescribedRun  # The one that works, or else the last.
    result: Json  # That run's, as `views.result` gives it.
    questions: Sequence[Json]  # The open interrupts.
    waits: Sequence[Json]  # As in `perdure.waiting`.

    @property
    def text(self) -> str:
        return str(self.result["text"])

    @property
    def failure(self) -> PerdureError | None:
        failure: PerdureError
        if self.state == "cancelled":
            message = "The run was cancelled, or what it asked was withdrawn or has expired."
            failure = Conflict(message, code="run_cancelled")
        elif self.state == "failed":
            failure = RunFailed(self.result["error"]["message"], code=self.result["error"]["code"])
        else:
            return None
        if failure.code == BudgetExceeded.code:
            failure.status = BudgetExceeded.status
        failure.details = {"runId": self.run.id, "threadId": self.run.thread_id}
        return failure

    @property
    def missing_value(self) -> PerdureError | None:
        """Why a run that stopped at its last step has no value that fits its schema."""
        reason = self.result["metadata"].get("outputSchemaError")
        return RunFailed(reason, code="invalid_output") if reason else None

    @property
    def is_over(self) -> bool:
        return self.state in ("completed", "failed", "cancelled")

    @property
    def is_cut_short(self) -> bool:
        """By one of the agent's limits, or by the model's own."""
        metadata = self.result["metadata"]
        return "stopReason" in metadata or STOPS["length"] in metadata.get("warnings", ())

    @property
    def client_calls(self) -> list[Json]:
        """The calls that it left for the caller to run."""
        calls = {call["id"]: call for call in self.result["toolCalls"]}
        return [calls[name] for name in left_for_client(self.run) if name in calls]

    @property
    def unknown_calls(self) -> list[Json]:
        return [
            {"id": call["id"], "name": call["name"], "arguments": call["arguments"]}
            for call in self.result["toolCalls"]
            if call.get("outcome") == "unknown"
        ]

    def sources(self, base_url: str) -> list[Source]:
        return [absolute(each, base_url) for each in self.result["metadata"].get("sources", ())]

    def summary(self) -> Json:
        """What a protocol has no field for, to go in its place for extensions."""
        lists = {
            "interrupts": self.questions,
            "waiting": self.waits,
            "unknownOutcomes": self.unknown_calls,
            "warnings": self.result["metadata"].get("warnings"),
        }
        about = {"runId": self.run.id, "threadId": self.run.thread_id, "status": self.state}
        return about | {name: list(items) for name, items in lists.items() if items}

    def notice(self, base_url: str) -> str:
        """Why there is no answer yet, for a client that can show only text."""
        sentences = [
            f'{question_in_words(each)} Answer in "Needs you", or at '
            f"{base_url}/api/approvals/{each['id']}"
            for each in self.questions
        ]
        sentences += map(_wait_in_words, self.waits)
        if self.state == "completed" and self.run.continues and not self.text:
            sentences.append("The call that waited has ended. Its result is on the thread.")
        return "\n\n".join(sentences)


def left_for_client(run: DescribedRun) -> list[str]:
    return run.outcome.get("pendingToolCallIds", []) if run.outcome else []


def question_in_words(interrupt: Json) -> str:
    about = interrupt["metadata"]
    if interrupt["reason"] != "tool_call":
        return str(interrupt["message"])
    arguments = dumps(about["arguments"])
    shown = arguments if len(arguments) <= SHOWN_CHARS else f"{arguments[:SHOWN_CHARS]}…"
    return f"The call {about['tool']}({shown}) needs approval. {interrupt['message']}"


def _wait_in_words(wait: Json) -> str:
    awaited = ", and for ".join(
        AWAITED[each["kind"]].format(each["name"]) for each in wait["waitsFor"]
    )
    return (
        f"The call to {wait['tool']} has not finished. It waits for {awaited}. "
        "It goes on by itself, so do not ask for it again."
    )


def read(db: sa.Connection, key: int) -> Turn:
    """The turn from this run on."""
    turn = _read(db, key)
    # On Postgres each query sees later commits, so an answer can come between two of them.
    while turn.state != "working" and any(map(_can_be_followed, turn.runs)):
        if (again := _read(db, key)) == turn:
            break
        turn = again
    return turn


def _read(db: sa.Connection, key: int) -> Turn:
    found = _with_followers(db, key)
    working = next((run for run in found if run.ended_at is None), None)
    run = working or found[-1]
    questions = {
        row.id: row.body
        for each in found
        for row in _asked_by(db, each)
        if row.status == "open" and row.expires_at > now_ms()
    }
    waiting = _open_waits(db, found)
    state: State
    if working:
        state = "working"
    elif questions or waiting:
        state = "interrupted" if questions else "waiting"
    elif any(each.status == "cancelled" and _waits_left_by(each) for each in found):
        state = "cancelled"
    else:
        state = run.status if run.status in ("completed", "failed") else "cancelled"
    return Turn(state, found, run, views.result(db, run.key), list(questions.values()), waiting)


def _with_followers(db: sa.Connection, key: int) -> list[DescribedRun]:
    found: dict[int, DescribedRun] = {}
    unread = [key]
    while unread:
        run = runs.by_key(db, unread.pop())
        if run and run.status == runs.JOINED:
            run = runs.taker_of(db, run)
        if run is None:
            raise NotFound("The run's thread was deleted.", code="run_not_found")
        if run.key not in found:
            found[run.key] = run
            if _can_be_followed(run):
                unread += runs.continuing(db, run.key)
                unread += filter(None, (_taker(db, row) for row in _asked_by(db, run)))
    return [found[key] for key in sorted(found)]


def _can_be_followed(run: DescribedRun) -> bool:
    return run.status == "interrupted" or run.continues is not None or bool(_waits_left_by(run))


def _asked_by(db: sa.Connection, run: DescribedRun) -> Sequence[InterruptRow]:
    ids = [each["id"] for each in views.ending_of(run)["interrupts"]]
    return interrupts.named(db, run.thread_key, ids) if ids else ()


def _taker(db: sa.Connection, question: InterruptRow) -> int | None:
    """A run that dismisses a question with a new message begins a turn of its own."""
    if question.resumed_by is None or question.status == "resolved":
        return question.resumed_by
    if (run := runs.by_key(db, question.resumed_by)) is None:
        return None
    if run.start_head is None:
        moves_on = any(body["role"] == "user" for body in run.input or ())
    else:
        brought = messages.branch(db, run.thread_key, run.start_head, 1)
        moves_on = any(row.run_id == run.id and row.digest for row in brought)
    return None if moves_on else run.key


def _waits_left_by(run: DescribedRun) -> list[Json]:
    left: list[Json] = views.ending_of(run)["metadata"].get("waiting", [])
    return left


def _open_waits(db: sa.Connection, found: Sequence[DescribedRun]) -> list[Json]:
    """As the runs told of them, since a wait's own row may hold secrets."""
    told = {wait["id"]: wait for run in found for wait in _waits_left_by(run)}
    if not told:
        return []
    still_open = waits.find(db, waits.is_open, thread_key=found[0].thread_key)
    return [told[wait.id] for wait in still_open if wait.id in told]
