"""Calls of tools: starting their runs, and finding them again."""

import base64
from dataclasses import asdict, dataclass, field, replace

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from perdure.cluster.agents import Agents
from perdure.cluster.runs import Submitted
from perdure.core.errors import (
    BudgetExceeded,
    Conflict,
    InvalidRequest,
    InvalidResume,
    NotFound,
    RateLimited,
)
from perdure.core.identity import User
from perdure.core.slots import Option
from perdure.core.values import Json, dumps, new_id, now_ms
from perdure.faces.mcp import forms
from perdure.faces.mcp.tools import Arguments
from perdure.run.submission import Submission
from perdure.store import interrupts, runs
from perdure.store.database import Database
from perdure.store.rows import DescribedRun
from perdure.web.gateway import Gateway
from perdure.web.inputs import id_for, said
from perdure.web.jsonrpc import RequestId
from perdure.web.problems import invalid
from perdure.web.retelling import Reteller

CALL = Option[list[RequestId | None]]("mcp_call")  # Its session and its id, to cancel it by.
KEY = "perdure/idempotencyKey"  # In a call's `_meta`.
WITH_FORMS = ".forms"


def new_session(capabilities: object) -> str:
    """A session is only its id, which holds the one thing that later calls must know."""
    return new_id() + WITH_FORMS * forms.shows_forms(capabilities)


@dataclass(frozen=True, slots=True)
class Call:
    """The request that a result is for."""

    id: RequestId
    version: str
    session: str | None
    progress_token: RequestId | None
    shows_forms: bool
    began_at: int = field(default_factory=now_ms)

    def event_id(self, run_id: str) -> str:
        """It holds all that another replica needs to resume the stream."""
        return base64.urlsafe_b64encode(dumps([run_id, asdict(self)]).encode()).decode()


def resumed_by(event_id: str) -> tuple[str, Call]:
    try:
        return TypeAdapter(tuple[str, Call]).validate_json(base64.urlsafe_b64decode(event_id))
    except ValueError:
        raise InvalidRequest("Last-Event-ID: this is not the id of one of our events.") from None


@dataclass(frozen=True, slots=True)
class Joined:
    first: DescribedRun | Submitted
    latest: Submitted


class Calls:
    def __init__(
        self, gateway: Gateway, reteller: Reteller, agents: Agents, database: Database
    ) -> None:
        self._gateway, self._reteller = gateway, reteller
        self._agents, self._database = agents, database

    async def start(self, user: User, call: Call, params: Json) -> Joined:
        agent = await self._agents.get(user, params["name"])
        try:
            given = Arguments.model_validate(params.get("arguments") or {})
        except ValidationError as error:
            raise invalid(error.errors()) from None
        key = (params.get("_meta") or {}).get(KEY)
        run_id = id_for(user, key, agent.id, given.model_dump()) if key else new_id()
        submission = Submission(
            agent.id, user, [said(given.input)], given.thread_id or run_id, run_id
        )
        submission.options = CALL.given([call.session, call.id])
        submission.on_busy = agent.on_busy or "queue"  # A model makes calls side by side.
        try:
            run = await self._gateway.submit(submission)
        except InvalidResume:
            reason = (
                'This thread waits for a person, who can answer in "Needs you". Ask again then.'
            )
            raise Conflict(reason, code="input_required") from None
        return Joined(run, run) if run.is_new else await self.join(user, run_id)

    async def go_on(self, user: User, params: Json) -> Joined:
        """A call that is made again, with the replies to what it asked."""
        joined = await self.join(user, params["requestState"])
        if joined.latest.agent.id != params["name"]:
            raise InvalidRequest("requestState: this is not of a call to this tool.")
        turn, replies = await self._reteller.turn(joined.first.key), params.get("inputResponses")
        asked = [each for each in turn.questions if each["id"] in (replies or ())]
        if not (asked and replies):
            return joined
        answers = [forms.answer_to(each, replies[each["id"]]) for each in asked]
        return replace(joined, latest=await self._reteller.answer(user, turn.run, answers))

    async def join(self, user: User, run_id: str) -> Joined:
        first = await self._database.read(runs.get, user, run_id)
        if first.owner != user.id or CALL.get(first) is None:
            raise NotFound(f"There is no run {run_id!r}.", code="run_not_found")
        turn = await self._reteller.turn(first.key)
        agent = await self._agents.get(user, first.agent, first.thread_id)
        return Joined(first, Submitted.found(turn.run, agent, user))

    async def take_reply(self, user: User, question_id: str, reply: Json) -> None:
        """To an elicitation that was sent as a request, whose id is the question's."""
        asked = await self._database.read(interrupts.get, user, question_id, "contribute")
        try:
            await self._reteller.answer(user, asked, [forms.answer_to(asked.body, reply)])
        except (BudgetExceeded, RateLimited):  # No client replies twice, so its call would hang.
            await self._gateway.cancel(asked.run_key, user)
            raise

    async def cancel(self, user: User, session: str, request_id: object) -> None:
        for key in await self._database.read(_busy_with, user, session, request_id):
            await self._gateway.cancel(key, user)


def _busy_with(db: sa.Connection, user: User, session: str, request_id: object) -> list[int]:
    """The runs that work on this call, or wait for an answer in it."""
    askers = {row.run_key for row in interrupts.asked_by(db, user.tenant, owner=user.id)}
    found = [
        *runs.unfinished(db, user.tenant, owner=user.id),
        *(runs.by_key(db, k) for k in askers),
    ]
    return [run.key for run in found if run and CALL.get(run) == [session, request_id]]
