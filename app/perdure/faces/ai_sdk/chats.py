"""Turning a chat's request into a run."""

from contextlib import suppress

import sqlalchemy as sa

from perdure.cluster.runs import Submitted
from perdure.core.errors import Conflict, NotFound, TooLarge
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.faces.ai_sdk.requests import ChatRequest, UiMessage, UiPart
from perdure.run.submission import Submission
from perdure.store import messages, runs, threads
from perdure.store.database import Database
from perdure.store.rows import ThreadRow
from perdure.web.gateway import Gateway
from perdure.web.inputs import id_for
from perdure.web.streams import require_events


class Chats:
    def __init__(self, gateway: Gateway, database: Database, settings: Settings) -> None:
        self._gateway, self._database = gateway, database
        self._most_messages = settings.max_request_messages

    async def submit(self, user: User, agent: str, body: ChatRequest) -> Submitted:
        if len(body.messages) > self._most_messages:
            raise TooLarge(f"messages: a request may hold {self._most_messages:,} at most.")
        # A new message leaves open questions unanswered, since the page has no way to say so.
        submission = Submission(agent, user, (), body.id, resume_in_part=True)
        submission.options = body.options()
        await self._database.read(_fill, submission, body)
        run = await self._gateway.submit(submission)
        if not run.is_new:
            await self._database.read(require_events, run.key)
        return run


def _fill(db: sa.Connection, submission: Submission, body: ChatRequest) -> None:
    user, said = submission.user, body.conversation
    if continued := body.continued:
        _go_on(db, submission, threads.get(db, user, body.id, "contribute"), continued)
        return
    thread = threads.find(db, user.tenant, body.id)
    if thread and thread.size:
        submission.messages = _after_last_reply(db, user, thread, said)
    else:
        submission.messages = [message for each in said if (message := each.said()).content]
    if body.trigger == "submit-message" and body.message_id is None:  # Sent again, it joins.
        submission.run_id = id_for(user, body.id, said[-1].id, said[-1].said().content)


def _after_last_reply(
    db: sa.Connection, user: User, thread: ThreadRow, said: list[UiMessage]
) -> list[Message]:
    """The new messages, behind the stored one that they follow on the page."""
    replies = [index for index, each in enumerate(said) if each.role == "assistant"]
    start = replies[-1] + 1 if replies else 0
    new = [message for each in said[start:] if (message := each.said()).content]
    with suppress(NotFound):
        if replies and (run := runs.get(db, user, said[start - 1].id)).thread_key == thread.key:
            written = [row for row in messages.of_run(db, run) if row.body["role"] == "assistant"]
            if written:
                return [Message("assistant", id=written[-1].id), *new]
            asked = [each for each in said[:start] if each.role == "user"]
            return [each.said() for each in asked[-1:]] + new
    if replies and (last := _end_of_reply(db, thread, said[start - 1].id)):
        return [Message("assistant", id=last), *new]
    return new


def _end_of_reply(db: sa.Connection, thread: ThreadRow, reply_id: str) -> str | None:
    """For one that names no run of this thread, as those that a fork was made with do."""
    end = None
    for row in messages.backwards(db, thread.key, thread.head):
        if (message := messages.from_row(row)).hidden:
            continue
        end = None if message.role == "user" else end or row.id
        if end and reply_id in (row.run_id, row.id):
            return end
    return None


def _go_on(db: sa.Connection, submission: Submission, thread: ThreadRow, reply: UiMessage) -> None:
    pending = thread.waiting["calls"] if thread.waiting else []
    results = filter(None, map(UiPart.result, reply.parts))
    submission.messages = [each for each in results if each.tool_call_id in pending]
    submission.resume = [*filter(None, map(UiPart.answer, reply.parts))]
    latest = runs.latest(db, thread.key)
    if submission.messages and latest:
        submission.run_id = id_for(submission.user, "results", latest.id)
    elif not submission.resume and not (latest and latest.status in ("failed", "cancelled")):
        reason = "This chat needs nothing from the page. Catch up with resumeStream()."
        raise Conflict(reason, code="already_answered")
