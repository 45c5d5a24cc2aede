"""One try of a case: its run, the runs that answer its questions, and its result."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from perdure.cluster.agents import Agents
from perdure.cluster.answering import Questions
from perdure.cluster.runs import Runs
from perdure.core.errors import ConfigError, PerdureError, RunFailed
from perdure.core.host import Host
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.core.usage import Usage
from perdure.core.values import Json, new_id
from perdure.features.evals.case import Case
from perdure.features.evals.checks import Seen, failures
from perdure.features.evals.judging import Judge
from perdure.features.evals.matching import MadeCall
from perdure.features.evals.plan import Plan, Variant
from perdure.features.evals.report import CallMade, Judgement, Try
from perdure.features.evals.stand_ins import Attempt, Attempts
from perdure.models.registry import Models
from perdure.run.journal import Journal
from perdure.run.submission import Submission
from perdure.store import interrupts, ledger, messages, runs, tables, threads
from perdure.store.database import Database
from perdure.store.rows import DescribedRun

MOST_ROUNDS = 25  # Of approvals and clients' results. Each starts the count of steps again.
STOP_SECONDS = 5


class Trier:
    def __init__(
        self,
        runs: Runs,
        database: Database,
        agents: Agents,
        models: Models,
        questions: Questions,
        attempts: Attempts,
        judge: Judge,
        journal: Journal,
        settings: Settings,
        host: Host,
    ) -> None:
        self._runs, self._database, self._agents, self._models = runs, database, agents, models
        self._questions, self._attempts, self._judge = questions, attempts, judge
        self._journal, self._settings, self._host = journal, settings, host

    async def prepare(self, cases: Sequence[Case], variant: Variant, plan: Plan) -> None:
        """Refuses what would fail every try, and starts local models before anything is timed."""
        for case in cases:
            user = case.user.as_user
            try:
                agent = await self._agents.get(user, case.agent)
                policy, known = agent.authorization_policy, self._host.authorization_policies
                if (policy and policy not in known) or any(
                    name not in self._host.context_providers for name in agent.context_providers
                ):
                    raise ConfigError(
                        f"{agent.id!r} needs what your app gives create_app. Name that app's "
                        "module with --app, or give the fixture the same keywords."
                    )
                name = variant.model or agent.model or self._settings.model
                judges = [plan.judge or self._settings.model] if case.expect.rubric else []
                await self._models.prepare([name, *judges])
                await self._models.resolve(name, policy=agent.model_policy, user=user)
                if judges:
                    await self._judge.model_for(case, plan.judge)
            except PerdureError as error:
                raise ConfigError(f"No case was run. {case.name}: {error.message}") from None

    async def try_once(self, case: Case, variant: Variant, plan: Plan) -> Try:
        attempt, seen, thread_id = Attempt(case, variant.model, plan.real_tools), Seen(), new_id()
        self._attempts.by_thread_id[thread_id] = attempt
        began, error = time.monotonic(), None
        try:
            async with asyncio.timeout(plan.timeout):
                await self._converse(attempt, thread_id, seen)
        except TimeoutError:
            error = f"It did not end in {plan.timeout:g} s."
        except PerdureError as refusal:
            error = refusal.message
        seen.seconds, seen.calls = time.monotonic() - began, list(attempt.calls.values())
        keys = await self._stopped(case.user.tenant, thread_id)
        spent = (await self._database.read(ledger.usage_of, keys)).values()
        seen.cost_usd = sum(spent, start=Usage()).cost_usd

        judgements: list[Judgement] = []
        try:
            async with asyncio.timeout(plan.timeout):
                for rubric in () if error else case.expect.rubric:
                    judgements.append(await self._judge.judge(case, seen, rubric, plan.judge))
        except TimeoutError:
            error = f"The judge did not answer in {plan.timeout:g} s."
        except PerdureError as refusal:
            error = refusal.message
        return Try(
            error=error,
            failures=[] if error else list(failures(case.expect, seen)),
            model_judged=judgements,
            answer=seen.answer,
            calls=[
                CallMade(name=c.name, arguments=c.arguments, unanswered=c in attempt.unanswered)
                for c in seen.calls
            ],
            tokens=sum(each.total_tokens for each in spent),
            cost_usd=seen.cost_usd,
            seconds=round(seen.seconds, 3),
        )

    async def _converse(self, attempt: Attempt, thread_id: str, seen: Seen) -> None:
        case = attempt.case
        first = Submission(
            case.agent, case.user.as_user, case.messages(), thread_id, options=case.options()
        )
        key = (await self._runs.submit(first)).key
        for _ in range(MOST_ROUNDS):
            await self._runs.wait(key)
            run, said, of_waits = await self._database.read(_ending, key)
            assert run.outcome is not None
            seen.texts += said
            if failure := run.outcome["error"]:
                raise RunFailed(failure["message"])
            seen.object = run.outcome["result"]
            approvals = _note_questions(attempt, [*run.outcome["interrupts"], *of_waits], seen)
            answers = [
                {"interruptId": asked, "status": "resolved", "payload": {"approved": case.approve}}
                for asked in (() if case.approve is None else approvals)
            ]
            results = [
                _client_result(attempt, attempt.calls[run.thread_key, call_id], call_id)
                for call_id in run.outcome["pendingToolCallIds"]
            ]
            if run.status == "waiting" and answers:
                user = replace(first.user, admin=True)
                question = await self._questions.get(user, str(answers[0]["interruptId"]))
                answered = await self._questions.take_answer(user, question, answers[0])
                key = (await self._database.read(runs.get, user, answered.run_id)).key
            elif results or answers:
                following = Submission(
                    case.agent, first.user, results, thread_id, resume=answers, resume_in_part=True
                )
                key = (await self._runs.submit(following)).key
            else:
                return
        raise RunFailed(f"It still had questions after {MOST_ROUNDS} answers.")

    async def _stopped(self, tenant: str, thread_id: str) -> list[int]:
        """The keys of the try's runs, once they have ended and their calls are in the ledger."""

        def read(db: sa.Connection) -> Sequence[sa.Row[int, int | None]]:
            thread, c = threads.find(db, tenant, thread_id), tables.runs.c
            query = sa.select(c.key, c.ended_at).where(c.thread_key == (thread and thread.key))
            return db.execute(query).all()

        found = await self._database.read(read)
        for key, ended_at in found:
            if ended_at is None:
                await self._runs.cancel(key)
                await self._runs.wait(key)
        await self._journal.flush(STOP_SECONDS)
        return [key for key, _ in found]


def _ending(db: sa.Connection, key: int) -> tuple[DescribedRun, list[str], list[Json]]:
    """The run, what it said, and the open questions of its thread's waiting calls."""
    run = runs.by_key(db, key)
    assert run is not None
    added = map(messages.from_row, messages.of_run(db, run))
    said = [m.text for m in added if m.role == "assistant" and m.text and not m.hidden]
    family = db.scalars(threads.family_of(run.thread_key)).all()
    asked = (row for thread in family for row in interrupts.of_waits_on(db, thread))
    return run, said, [row.body for row in asked if row.status == "open"]


def _note_questions(attempt: Attempt, questions: Sequence[Json], seen: Seen) -> list[str]:
    """Returns the ids of the approvals. A question in words counts as the agent's answer."""
    approvals = []
    for asked in questions:
        if asked["reason"] == "tool_call":
            approvals.append(asked["id"])
            name = asked["metadata"]["tool"]
            seen.approvals += [c for c in attempt.calls.values() if c.name == name][:1]
        elif asked.get("message"):
            seen.texts.append(asked["message"])
    return approvals


def _client_result(attempt: Attempt, call: MadeCall, call_id: str) -> Message:
    result = attempt.stated_for(call) or attempt.lacking_result(call)
    return Message("tool", result.content, tool_call_id=call_id, failed=result.failed)
