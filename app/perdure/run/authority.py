"""Whose a turn is, and who may change it or make it go on."""

from dataclasses import replace

import sqlalchemy as sa

from perdure.core.errors import Forbidden
from perdure.core.identity import User
from perdure.run.placement import Placement, place
from perdure.run.submission import Submission
from perdure.store import interrupts, messages, runs, threads
from perdure.store.rows import ThreadRow


def requester_of(db: sa.Connection, turn: int) -> User | None:
    first = runs.by_key(db, turn)
    return runs.owner_of(first) if first else None


def for_requester(db: sa.Connection, submission: Submission) -> Submission:
    """An admin's answer to another's question, as that person's run. It brings nothing else."""
    admin = submission.user
    thread = threads.find(db, admin.tenant, submission.thread_id)
    ids = [entry["interruptId"] for entry in submission.resume]
    asked = interrupts.named(db, thread.key, ids) if thread else ()
    requester = requester_of(db, asked[-1].turn) if asked else None
    if thread is None or requester is None or requester.id == admin.id:
        return submission
    if place(db, thread, submission.messages).has_user_message:
        return submission  # A turn of the admin's own, which can only withdraw the question.
    resume = [{**entry, "by": admin.id} for entry in submission.resume]
    return replace(submission, user=requester, messages=(), options={}, resume=resume)


def permitted(db: sa.Connection, thread: ThreadRow, user: User, placement: Placement) -> Placement:
    """Where this person's request may go. Raises Forbidden."""
    at_head = placement.anchor == thread.head
    if thread.size == 0 or thread.parent is not None:
        return placement
    if at_head and thread.waiting:
        requester = requester_of(db, thread.waiting["turn"])
        if requester is None or requester.id == user.id:
            return placement
        if not placement.has_user_message:
            message = f"This turn is {requester.id}'s, and only they can go on with it."
            raise Forbidden(message, code="not_your_turn")
        # The calls were given to the requester's client, so no other can have run them.
        return replace(placement, new=[each for each in placement.new if each.role == "user"])
    if at_head and placement.has_user_message:
        return placement
    if user.admin or thread.owner == user.id or _is_own_latest_turn(db, thread, user, placement):
        return placement
    if placement.has_user_message and not placement.is_edit:  # From a page that is behind.
        return replace(placement, anchor=thread.head)
    message = "On a thread that is shared with you, you can change only your own latest turn."
    raise Forbidden(message, code="not_your_turn")


def _is_own_latest_turn(
    db: sa.Connection, thread: ThreadRow, user: User, placement: Placement
) -> bool:
    said = (row for row in messages.backwards(db, thread.key, thread.head) if row.digest)
    if (latest := next(said, None)) is None or latest.author != user.id:
        return False
    left, entered = messages.parting(db, thread.key, thread.head, placement.anchor)
    return all(row.seq >= latest.seq or row.turn == latest.turn for row in left) and all(
        row.author == user.id for row in entered if row.digest or row is entered[-1]
    )
