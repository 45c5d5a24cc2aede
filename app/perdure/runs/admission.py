"""The transactions that create a run and that give it to a replica."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict
from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Message
from perdure.core.values import Json, dumps, now_ms
from perdure.runs import resume
from perdure.runs.placement import Placement, place
from perdure.runs.submission import Submission
from perdure.store import audit, delegations, interrupts, log, messages, runs, threads
from perdure.store.log import Entry
from perdure.store.tables import Row

TITLE_LENGTH = 80
HOPELESS_CRASHES = 8  # By then even the attempts to fail the run have failed.


@dataclass(slots=True)
class Start:
    """All that a replica needs from the database to drive a run."""

    run: Row
    thread: Row
    branch: Sequence[Row]
    interrupts: Sequence[Row]
    placement: Placement | None = None  # For a run that has not begun.
    checkpoint: str | None = None  # For one that has.
    entries: Sequence[Entry] = ()


@dataclass(slots=True)
class Admitted:
    run: Row
    start: Start | None = None
    displaced: list[int] = field(default_factory=list)  # Runs to cancel in its favour.


class AlreadySubmitted(Exception):
    """Rolls the transaction back: the request means a run that exists."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id


def admit(
    db: sa.Connection, submission: Submission, agent: AgentDefinition, executor: str
) -> Admitted:
    if submission.parent:  # Before any thread's lock, which is the order that a deletion takes.
        delegations.hold_caller(db, submission.parent)
    thread, line = _open_thread(db, submission, agent)
    placement = place(db, thread, submission.messages)
    answers = resume.check_answers(db, thread, submission)
    answering = any(row.status == "open" for row, _ in answers)
    if answers and not answering and not placement.new:
        _rejoin_taker(db, answers[0][0])
    resolves = answering and any(entry["status"] == "resolved" for _, entry in answers)
    if resolves and placement.anchor != thread.head:  # It must reach the call that it is for.
        placement = place(db, thread, placement.new)
    may_leave_open = submission.resume_in_part or submission.background or submission.inbox
    if thread.waiting and placement.anchor == thread.head and not may_leave_open:
        resume.require_all(db, thread, answers)

    policy = "queue" if answering or submission.inbox else submission.on_busy or agent.on_busy
    policy = policy or ("queue" if submission.background else "interrupt")
    if line and policy == "reject":
        raise Conflict(f"The thread is busy with the run {line[0].id!r}.", code="thread_busy")
    at_once = not line and not submission.background
    inherited = {} if placement.has_user_message else resume.options_of_turn(db, thread, answers)
    run = runs.create(
        db,
        submission.user,
        id=submission.run_id,
        thread_key=thread.key,
        agent=agent.id,
        version=agent.version,
        parent=submission.parent.key if submission.parent else None,
        status="running" if at_once else "queued",
        background=submission.background,
        inbox=submission.inbox,
        executor=None if submission.background else executor,
        options=inherited | submission.options,
        input=[messages.to_body(message) for message in placement.deciding],
    )
    if run is None:
        raise AlreadySubmitted(submission.run_id)
    if submission.user != LOCAL_USER:  # Where there is one user, the list of runs tells it all.
        where = {"agent": agent.id, "version": agent.version, "threadId": thread.id}
        audit.record(db, submission.user, "run.start", run.id, **where)
    resume.store_answers(db, run, answers)
    if submission.also:
        submission.also(db, run)
    if at_once:
        return Admitted(run, _beginning(db, run, thread, placement))
    in_the_way = [
        row.key for row in line if row.status == "running" or not (row.background or row.inbox)
    ]
    return Admitted(run, displaced=in_the_way if policy == "interrupt" else [])


def _open_thread(
    db: sa.Connection, submission: Submission, agent: AgentDefinition
) -> tuple[Row, Sequence[Row]]:
    """The thread, locked, and its unfinished runs."""
    user, parent = submission.user, submission.parent
    about = {"agent": agent.id, "title": _title(submission.messages)}
    thread = threads.create(
        db, user, submission.thread_id, **about, parent=parent and parent.thread_key
    )
    if thread is not None:
        return thread, ()
    key = parent and delegations.thread_key(db, parent, submission.thread_id)
    thread = threads.lock(db, key) if key else None
    thread = thread or threads.get(db, user, submission.thread_id, "contribute", lock=True)
    if runs.exists(db, user.tenant, submission.run_id):
        raise AlreadySubmitted(submission.run_id)
    if thread.agent != agent.id:
        message = f"The thread {thread.id!r} belongs to the agent {thread.agent!r}."
        raise Conflict(message, code="thread_agent_mismatch")
    if thread.parent != (parent and parent.thread_key):
        raise Conflict(
            "This is a delegate's thread: write to its caller's.", code="delegate_thread"
        )
    return thread, runs.line(db, thread.key)


def _title(incoming: Sequence[Message]) -> str:
    first = next((message.text for message in incoming if message.role == "user"), "")
    return " ".join(first[: TITLE_LENGTH * 4].split())[:TITLE_LENGTH]


def _rejoin_taker(db: sa.Connection, interrupt: Row) -> None:
    """A repeated answer gets the run that the first began, unless that came to nothing."""
    taker = runs.by_key(db, interrupt.resumed_by) if interrupt.resumed_by else None
    if taker and taker.status not in ("failed", "cancelled"):
        raise AlreadySubmitted(taker.id)


def known_run(
    db: sa.Connection, submission: Submission, agent: AgentDefinition, run_id: str
) -> Row:
    run = runs.get(db, submission.user, run_id, "contribute")
    if run.agent != agent.id or run.thread_id != submission.thread_id:
        raise Conflict(f"runId: {run_id!r} is a run on another thread.", code="run_id_taken")
    return run


def claim(db: sa.Connection, key: int, epoch: int, executor: str) -> Start | None:
    """None if the run has moved on since `epoch`, or it is not its turn."""
    run = runs.by_key(db, key)
    if run is None or run.epoch != epoch:
        return None
    # A running run is fenced first, in the order in which its writer takes these locks.
    if run.status == "running" and not (run := runs.claim(db, run, executor)):
        return None
    thread = threads.lock(db, run.thread_key)
    if thread is None:
        return None
    if run.status != "running":
        if [row.key for row in runs.line(db, thread.key)[:1]] != [key]:
            return None
        if not (run := runs.claim(db, run, executor)):
            return None
    if run.crashes >= HOPELESS_CRASHES:
        _give_up(db, run)
        return None
    if (checkpoint := log.checkpoint(db, key)) is None:
        incoming = [messages.from_body(body) for body in run.input]
        return _beginning(db, run, thread, place(db, thread, incoming))
    asked = interrupts.of_turn(db, thread.key, _turn(checkpoint))
    branch = _branch(db, thread, thread.head)
    return Start(run, thread, branch, asked, checkpoint=checkpoint, entries=log.entries(db, key))


def _give_up(db: sa.Connection, run: Row) -> None:
    error = {"code": "run_crashed", "message": "No server could continue this run, or end it."}
    last = max((entry.seq for entry in log.entries(db, run.key)), default=0)
    log.append(db, run.key, [Entry(last + 1, "RUN_ERROR", dumps({"type": "RUN_ERROR", **error}))])
    runs.update(db, run.key, status="failed", outcome={"error": error}, ended_at=now_ms())
    delegations.cancel_below(db, run.key)


def _turn(checkpoint: str) -> int:
    body: Json = json.loads(checkpoint)
    return int(body["turn"])


def _beginning(db: sa.Connection, run: Row, thread: Row, placement: Placement) -> Start:
    asked = interrupts.of_turn(db, thread.key, thread.waiting["turn"]) if thread.waiting else ()
    return Start(run, thread, _branch(db, thread, placement.anchor), asked, placement)


def _branch(db: sa.Connection, thread: Row, head: int) -> Sequence[Row]:
    return messages.branch(db, thread.key, head, floor=(thread.carry or {}).get("floor", 0))
