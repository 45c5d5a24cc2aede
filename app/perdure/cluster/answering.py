"""The questions of waiting calls: who sees them, and what an answer does."""

import asyncio
import logging
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.cluster import waking
from perdure.cluster.dispatch import Dispatcher
from perdure.cluster.waking import Waits
from perdure.core.calling import call_user
from perdure.core.errors import Forbidden, InvalidResume
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.project.catalog import Project
from perdure.run import resume
from perdure.run.approvers import ApproverRule
from perdure.store import interrupts, runs
from perdure.store.database import Database
from perdure.store.rows import DescribedInterrupt
from perdure.store.tables import interrupts as table

logger = logging.getLogger("perdure")

FUNCTION_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Answered:
    run_id: str  # Of the run that acts on it, or if there is none yet of the one that asked.
    thread_id: str


class Questions:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        project: Project,
        waits: Waits,
        dispatcher: Dispatcher,
    ) -> None:
        self._database, self._settings, self._project = database, settings, project
        self._waits, self._dispatcher = waits, dispatcher

    async def as_approver(self, user: User) -> sa.ColumnElement[bool]:
        """A condition for the questions with approvers that this person can act on."""
        c = table.c
        texts = await self._database.read(interrupts.rules_in_use, user.tenant)
        if not texts:
            return sa.false()
        if not self._settings.sign_in_is_on(user):
            return (c.tenant == user.tenant) & c.approvers.is_not(None)
        rules = {text: ApproverRule.parse(text) for text in texts}
        fitting = [text for text, rule in rules.items() if await self._fits(rule, user)]
        own = [
            text
            for text, rule in rules.items()
            if rule.of_unknown_outcome or (text in fitting and not rule.bars_requester)
        ]
        is_own = c.requester == user.id
        theirs = (c.approvers.in_(fitting) & ~is_own) | (c.approvers.in_(own) & is_own)
        return (c.tenant == user.tenant) & theirs

    async def get(self, user: User, question_id: str) -> DescribedInterrupt:
        """Any interrupt, of a turn or of a waiting call."""
        row = await self._database.read(interrupts.of_waiting_call, user.tenant, question_id)
        if row and row.approvers and await self._fits(ApproverRule.parse(row.approvers), user):
            return row
        return await self._database.read(interrupts.get, user, question_id, "view")

    async def answer(self, user: User, row: DescribedInterrupt, entry: Json) -> Answered:
        """`entry` has `status` and `payload`. The same answer again gives the same run."""
        await self._check_may_answer(user, row, entry)
        return await self.take_answer(user, row, entry)

    async def take_answer(self, user: User, row: DescribedInterrupt, entry: Json) -> Answered:
        """Whoever it comes from."""
        answered = await self._database.write(self._store, user, row, entry)
        self._dispatcher.nudge()
        return answered

    async def _check_may_answer(self, user: User, row: DescribedInterrupt, entry: Json) -> None:
        if not self._settings.sign_in_is_on(user):
            return
        is_requester = row.requester == user.id
        if row.approvers is None:
            if is_requester or user.admin:
                await self._database.read(interrupts.get, user, row.id, "contribute")
                return
            message = f"{row.requester} was asked this. Only they or an admin can answer it."
            raise Forbidden(message, code="not_your_approval")
        rule = ApproverRule.parse(row.approvers)
        if is_requester and rule.of_unknown_outcome:
            if entry["status"] == "cancelled" or entry["payload"].get("answer") == "give_up":
                return
            message = "You asked for this call, so you may only give it up."
        elif is_requester and rule.bars_requester:
            message = "You asked for this call, so another of its approvers must answer."
        elif await self._fits(rule, user):
            return
        else:
            message = f"Only {rule.in_words} can answer this."
        raise Forbidden(message, code="not_an_approver")

    async def _fits(self, rule: ApproverRule, user: User) -> bool:
        if not rule.fits(user):
            return False
        if (function := rule.function) is None:
            return True
        name = function["tool"]
        agent = self._project.agents.get(function["agent"])
        kept = (local["agent"] for local in self._dispatcher.kept_for_waits.values())
        agent = agent or next((each for each in kept if each.id == function["agent"]), None)
        inline = (tool for tool in (agent.inline_tools if agent else ()) if tool.name == name)
        tool = next(inline, None) or self._project.resolve_tool(function["agent"], name)
        if tool is None or not callable(tool.approvers):  # A deploy has taken it away.
            return False
        try:
            async with asyncio.timeout(FUNCTION_SECONDS):
                return bool(await call_user(tool.approvers, user, User(**function["requester"])))
        except Exception as error:
            logger.warning("The approvers of %s raised %s.", name, type(error).__name__)
            return False

    def _store(
        self, db: sa.Connection, user: User, asked: DescribedInterrupt, entry: Json
    ) -> Answered:
        wait = waking.lock(db, asked.wait or "")
        row = interrupts.of_waiting_call(db, user.tenant, asked.id)
        if row is None:
            raise InvalidResume("The thread was deleted.", code="already_answered")
        resume.check_answer(row, entry)
        taker = row.resumed_by
        if row.status == "open":
            if wait is None or (asker := runs.by_key(db, row.run_key)) is None:
                raise InvalidResume("The call no longer waits.", code="already_answered")
            resume.store_answer(db, asker, row, entry | {"by": user.id})
            if run := self._waits.advance(db, wait):
                interrupts.give_answer_to(db, row.key, taker := run.key)
        acting = runs.by_key(db, taker or row.run_key)
        assert acting is not None
        return Answered(acting.id, acting.thread_id)
