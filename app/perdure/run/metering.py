"""Every model call goes through here, to be held to its caps and entered in the ledger."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from perdure.core.errors import PerdureError
from perdure.core.identity import DEFAULT_TENANT, User
from perdure.core.model import Model, ModelRequest
from perdure.core.reply import Reply
from perdure.core.usage import Usage
from perdure.core.values import estimate_tokens, now_ms
from perdure.run import caps, quotes
from perdure.run.caps import Budgets, Cap
from perdure.run.facts import Facts, Replica
from perdure.run.journal import Journal
from perdure.run.quotes import Quote
from perdure.run.record import Record
from perdure.store.database import Database
from perdure.store.ledger import CallStatus, ModelCall, Purpose, figures

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.02, 0.25


@dataclass(frozen=True, slots=True)
class Payer:
    user: User | None  # None is the server itself, which no budget binds.
    agent: str = ""
    record: Record | None = None

    @classmethod
    def of(cls, run: Facts) -> "Payer":
        return cls(run.user, run.row.agent, run.record)


@dataclass(slots=True)
class Bill:
    """For the maker of a call to fill in. Left empty, the quote stands, unless the call failed."""

    model: str
    max_output_tokens: int | None = None  # Where a cap on output binds the call.
    usage: Usage | None = None
    estimated: bool = False


class Meter:
    def __init__(
        self, database: Database, journal: Journal, budgets: Budgets, replica: Replica
    ) -> None:
        self._database, self._journal, self._budgets = database, journal, budgets
        self._replica = replica
        self._lines = WeakValueDictionary[str, asyncio.Lock]()  # Each goes with its last waiter.

    async def stream(
        self, payer: Payer, purpose: Purpose, model: Model, request: ModelRequest, reply: Reply
    ) -> None:
        """`model.stream`, after which `reply.usage` is what the ledger has."""
        if payer.record and (left := payer.record.output_left()):
            request = replace(
                request, max_output_tokens=min(left, request.max_output_tokens or left)
            )
        quote = quotes.quote(request, model.info)
        async with self.call(payer, purpose, quote) as bill:
            if bill.max_output_tokens:
                request = replace(request, max_output_tokens=bill.max_output_tokens)
            whole = refused = False
            try:
                await model.stream(request, reply)
                whole = True
            except Exception:
                refused = not reply.started
                raise
            finally:
                bill.model, reported = reply.model or bill.model, reply.usage
                # A stand-in for a model names none, and uses nothing.
                if reply.model and not (refused or (whole and reported.total_tokens)):
                    reply.usage = _with_estimates(reply, quote, model)
                bill.usage, bill.estimated = reply.usage, reply.usage != reported

    @asynccontextmanager
    async def call(self, payer: Payer, purpose: Purpose, quote: Quote) -> AsyncIterator[Bill]:
        """Waits its turn under a cap. Raises if one is spent, or needs a price that is unknown."""
        if payer.record and (refusal := payer.record.refuses_call()):
            raise refusal
        binding = await self._caps(payer, quote)
        call, bill = self._begun(payer, purpose, quote), Bill(quote.model)
        if binding:
            if payer.record:  # A takeover looks for lost calls only in a run that has begun.
                await payer.record.commit()
            call = await self._reserve(call, binding)
            if any(cap.measure == "output_tokens" for cap in binding):
                bill.max_output_tokens = call.reserved_tokens
        else:
            self._journal.enter(call)
        status: CallStatus = "stopped"
        try:
            yield bill
            status = "completed"
        except Exception:
            status = "failed"
            raise
        finally:
            call = _ended(call, status, bill)
            if payer.record:
                payer.record.add_call(call)
            if binding:
                await self._database.write_retrying(caps.settle, call, binding)
            else:
                self._journal.enter(call)

    async def _caps(self, payer: Payer, quote: Quote) -> list[Cap]:
        found = [*(payer.record.caps if payer.record else ())]
        if payer.user and quote.most_usd != 0:
            found += await self._budgets.of(payer.user)
        for cap in found:
            if cap.measure == "cost_usd" and quote.most_usd is None:
                raise cap.without_price(quote.model)
        return [cap for cap in found if cap.measure == "cost_usd" or quote.most_output_tokens]

    def _begun(self, payer: Payer, purpose: Purpose, quote: Quote) -> ModelCall:
        record, user = payer.record, payer.user
        return ModelCall(
            run_key=record.row.key if record else 0,
            id=secrets.token_urlsafe(6 if record else 16),
            tenant=user.tenant if user else DEFAULT_TENANT,
            owner=user.id if user else "",
            agent=payer.agent,
            model=quote.model,
            purpose=purpose,
            status="running",
            estimated=True,
            **figures(quote.expected),
            reserved_usd=quote.most_usd,
            reserved_tokens=quote.most_output_tokens,
            output_price=quote.output_price,
            after_event=record.log.last_seq if record else None,
            executor=self._replica.executor,
            created_at=now_ms(),
            ended_at=None,
        )

    async def _reserve(self, call: ModelCall, binding: Sequence[Cap]) -> ModelCall:
        """Of the calls that wait here for one cap, only the first asks the database."""
        waited_for = (cap for cap in binding if cap.name in self._lines)
        answer = next(waited_for, None) or await self._try(call, binding)
        while isinstance(full := answer, Cap):
            async with self._lines.setdefault(full.name, asyncio.Lock()):
                pause = FIRST_PAUSE_SECONDS
                while (answer := await self._try(call, binding)) is full:
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
        return full

    async def _try(self, call: ModelCall, binding: Sequence[Cap]) -> ModelCall | Cap:
        def give_back(attempt: asyncio.Task[ModelCall | Cap | PerdureError]) -> None:
            made = None if attempt.cancelled() or attempt.exception() else attempt.result()
            if isinstance(made, ModelCall):
                self._journal.enter(_ended(made, "stopped", Bill(made.model, usage=Usage())))

        attempt = asyncio.create_task(self._database.write(caps.reserve, call, binding))
        try:
            answer = await asyncio.shield(attempt)
        except asyncio.CancelledError:
            attempt.add_done_callback(give_back)
            raise
        if isinstance(answer, PerdureError):
            raise answer
        return answer


def _with_estimates(reply: Reply, quote: Quote, model: Model) -> Usage:
    """Providers count at the end of an answer, and some never do."""
    written = estimate_tokens(reply.written) if reply.started else 0
    usage = replace(
        reply.usage,
        input_tokens=reply.usage.input_tokens or quote.expected.input_tokens,
        output_tokens=max(reply.usage.output_tokens, written),
    )
    tariff = next((each for each in model.info.tariffs if each.model == reply.model), None)
    return replace(usage, cost_usd=tariff.cost(usage)) if tariff else usage


def _ended(call: ModelCall, status: CallStatus, bill: Bill) -> ModelCall:
    quoted = bill.usage is None and status != "failed"
    return replace(
        call,
        model=bill.model,
        status=status,
        estimated=quoted or bill.estimated,
        **figures(call.usage if quoted else bill.usage or Usage()),
        ended_at=now_ms(),
    )
