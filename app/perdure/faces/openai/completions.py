"""Choosing the thread and the run for a request."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa

from perdure.cluster.runs import Submitted
from perdure.core.errors import Conflict, InvalidRequest, NotFound, TooLarge
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.faces.openai.repeats import REQUEST, Attempt, Repeated
from perdure.faces.openai.requests import CompletionRequest
from perdure.run.submission import Submission
from perdure.store import runs, threads
from perdure.store.database import Database
from perdure.store.rows import DescribedRun
from perdure.web.gateway import Gateway
from perdure.web.retelling import Reteller
from perdure.web.turns import left_for_client

CALL_ID = re.compile(r"call_(?P<run>[0-9a-f-]{32,36})_(?P<index>[0-9]{1,4})")


def call_id(run_id: str, index: int) -> str:
    """It leads a result back to its thread, where the model still sees its own earlier calls."""
    return f"call_{run_id}_{index}"


class Completions:
    def __init__(
        self, gateway: Gateway, reteller: Reteller, database: Database, settings: Settings
    ) -> None:
        self._gateway, self._reteller, self._database = gateway, reteller, database
        self._most_messages = settings.max_request_messages

    async def submit(
        self, body: CompletionRequest, thread_id: str | None, attempt: Attempt
    ) -> Submitted:
        if len(body.messages) > self._most_messages:
            raise TooLarge(f"messages: a request may hold {self._most_messages:,} at most.")
        if earlier := await self._earlier(attempt):
            return await self._rejoin(attempt.user, earlier)
        try:
            run = await self._gateway.submit(await self._submission(body, thread_id, attempt))
        except Repeated as repeated:
            return await self._rejoin(attempt.user, repeated.run)
        if not run.is_new:  # Another request with its key came at the same moment.
            await self._earlier(attempt)
        return run

    async def retry_is_safe(self, attempt: Attempt) -> bool:
        """After a refusal. A retry must not be taken for one of an earlier, equal request."""
        if attempt.key or attempt.retries:
            return True
        return not await self._database.read(attempt.last_equal, attempt.within_retries(2))

    async def _earlier(self, attempt: Attempt) -> DescribedRun | None:
        if not attempt.key:
            since = attempt.within_retries(attempt.retries)
            return await self._database.read(attempt.last_equal, since) if attempt.retries else None
        try:
            run = await self._database.read(runs.get, attempt.user, attempt.run_id())
        except NotFound:
            return None
        if REQUEST.get(run) != attempt.digest:
            message = "Idempotency-Key: this key was used for a different request."
            raise InvalidRequest(message, code="idempotency_key_reused")
        return run

    async def _rejoin(self, user: User, run: DescribedRun) -> Submitted:
        return await self._gateway.submit(Submission(run.agent, user, (), run.thread_id, run.id))

    async def _submission(
        self, body: CompletionRequest, thread_id: str | None, attempt: Attempt
    ) -> Submission:
        user, run_id, said = attempt.user, attempt.run_id(), body.conversation()
        answers = [index for index, each in enumerate(said) if each.role == "assistant"]
        new = said[answers[-1] + 1 :] if answers else said
        returning = any(CALL_ID.fullmatch(each.tool_call_id or "") for each in new)
        if returning and (found := await self._database.read(_returned, attempt, new, thread_id)):
            thread_id, said = found
        elif thread_id and await self._reteller.has_history(user, thread_id):
            said = [each for each in new if each.role == "user"]
            if not said:
                raise InvalidRequest("messages: this thread made none of these tool calls.")
        options = body.options() | REQUEST.given(attempt.digest)
        check = None if attempt.key else attempt.check_alone
        return Submission(body.model, user, said, thread_id or run_id, run_id, options, also=check)


def _returned(
    db: sa.Connection, attempt: Attempt, new: Sequence[Message], thread_id: str | None
) -> tuple[str, list[Message]] | None:
    """The thread that asked for these results, and the messages with its own ids for the calls."""
    named = {m.id: found for m in new if (found := CALL_ID.fullmatch(m.tool_call_id or ""))}
    asker = None
    with suppress(NotFound):  # Then they are plain history, as another provider's would be.
        asker = runs.get(db, attempt.user, next(iter(named.values()))["run"], "contribute")
    if asker is None or thread_id not in (None, asker.thread_id):
        return None
    asked = dict(enumerate(left_for_client(asker)))
    own_ids = {name: asked.get(int(found["index"])) for name, found in named.items()}
    said = [replace(m, tool_call_id=own_ids.get(m.id)) for m in new]
    said = [each for each in said if each.role == "user" or each.tool_call_id]
    thread = threads.by_key(db, asker.thread_key)
    pending = thread.waiting["calls"] if thread and thread.waiting else []
    if any(each.role == "user" or each.tool_call_id in pending for each in said):
        return asker.thread_id, said
    # These results were given before. Only a run that failed on them is tried again.
    if (equal := attempt.last_equal(db, 0)) and equal.status not in ("failed", "cancelled"):
        raise Repeated(equal)
    if (latest := runs.latest(db, asker.thread_key)) and latest.status in ("failed", "cancelled"):
        return asker.thread_id, []
    message = "These tool calls have had other results, or the conversation went on without them."
    raise Conflict(message, code="already_answered")
