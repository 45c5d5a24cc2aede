"""The transaction that creates a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from perdure.cluster.overload import check_queue
from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict
from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.run import authority, resume
from perdure.run.options import INLINE, METADATA
from perdure.run.placement import place
from perdure.run.start import Start, beginning
from perdure.run.submission import Submission
from perdure.store import audit, delegations, messages, queued, runs, threads
from perdure.store.rows import DescribedRun, InterruptRow, RunRow, ThreadRow

TITLE_LENGTH = 80


@dataclass(slots=True)
class Admitted:
    run: RunRow
    start: Start | None = None
    displaced: list[int] = field(default_factory=list)  # Runs to cancel in its favour.


class AlreadySubmitted(Exception):
    """Rolls the transaction back: the request means a run that exists."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id


def admit(
    db: sa.Connection,
    submission: Submission,
    agent: AgentDefinition,
    executor: str | None,  # None leaves it to the queue to choose a replica.
    settings: Settings,
    run_columns: Mapping[str, sa.ColumnElement[Any]],
) -> Admitted:
    if submission.parent:  # Before any thread's lock, which is the order that a deletion takes.
        delegations.hold_caller(db, submission.parent)
    thread, busy_with = _open_thread(db, submission, agent)
    placement = place(db, thread, submission.messages)
    answers = resume.check_answers(db, thread, submission, placement.has_user_message)
    answering = any(row.status == "open" for row, _ in answers)
    if answers and not answering and not placement.new:
        _rejoin_taker(db, answers[0][0])
    resolves = answering and any(entry["status"] == "resolved" for _, entry in answers)
    if resolves and placement.anchor != thread.head:  # It must reach the call that it is for.
        placement = place(db, thread, placement.new)
    placement = authority.permitted(db, thread, submission.user, placement)
    may_leave_open = submission.resume_in_part or submission.background or submission.inbox
    if thread.waiting and placement.anchor == thread.head and not may_leave_open:
        resume.require_all(db, thread, answers)

    policy = "queue" if answering or submission.inbox else submission.on_busy or agent.on_busy
    policy = policy or ("queue" if submission.background else "interrupt")
    if policy == "reject" and busy_with and (first := runs.by_key(db, busy_with)):
        raise Conflict(f"The thread is busy with the run {first.id!r}.", code="thread_busy")
    at_once = not busy_with and not submission.background and executor is not None
    # A turn of chat that interrupts takes the place of the last, so such turns never pile up.
    if submission.background or (busy_with and policy != "interrupt"):
        check_queue(db, settings, submission, thread.key)
    # A turn that is regenerated is a new one, with the options of whoever asks for it.
    continues = not placement.has_user_message and (placement.anchor == thread.head or answers)
    inherited = resume.options_of_turn(db, thread, answers) if continues else {}
    displaced = queued.interruptible(db, thread.key) if busy_with and policy == "interrupt" else []
    run = runs.create(
        db,
        submission.user,
        run_columns,
        id=submission.run_id,
        thread_key=thread.key,
        thread_owner=thread.owner,
        agent=agent.id,
        version=thread.pinned_file
        if thread.pinned_file and not INLINE.get(submission)
        else agent.version,
        parent=submission.parent.key if submission.parent else None,
        continues=submission.continues,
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
        where = {"agent": agent.id, "version": run.version, "threadId": thread.id}
        audit.record(db, submission.user, "run.start", run.id, **where)
    resume.store_answers(db, run, answers)
    if submission.also:
        submission.also(db, run)
    if at_once:
        return Admitted(run, beginning(db, run, thread, placement))
    return Admitted(run, displaced=displaced)


def _open_thread(
    db: sa.Connection, submission: Submission, agent: AgentDefinition
) -> tuple[ThreadRow, int | None]:
    """The thread, locked, and the key of the run that has it or gets it next."""
    user, parent = submission.user, submission.parent
    about = {"agent": agent.id, "title": _title(submission.messages)}
    metadata = None if parent else METADATA.get(submission)
    thread = threads.create(
        db,
        user,
        submission.thread_id,
        **about,
        metadata=metadata,
        parent=parent and parent.thread_key,
    )
    if thread is not None:
        return thread, None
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
    return thread, queued.head(db, thread.key)


def _title(incoming: Sequence[Message]) -> str:
    first = next((message.text for message in incoming if message.role == "user"), "")
    return " ".join(first[: TITLE_LENGTH * 4].split())[:TITLE_LENGTH]


def _rejoin_taker(db: sa.Connection, interrupt: InterruptRow) -> None:
    """A repeated answer gets the run that the first began, unless that came to nothing."""
    taker = runs.by_key(db, interrupt.resumed_by) if interrupt.resumed_by else None
    if taker and taker.status not in ("failed", "cancelled"):
        raise AlreadySubmitted(taker.id)


def known_run(
    db: sa.Connection, submission: Submission, agent: AgentDefinition, run_id: str
) -> DescribedRun:
    run = runs.get(db, submission.user, run_id, "contribute")
    if run.agent != agent.id or run.thread_id != submission.thread_id:
        raise Conflict(f"runId: {run_id!r} is a run on another thread.", code="run_id_taken")
    return run
