"""Starting, finding, answering and cancelling tasks."""

from dataclasses import dataclass

from pydantic import ValidationError

from perdure.cluster.runs import Submitted
from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict, InvalidRequest, InvalidResume, NotFound
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.faces.a2a.errors import unsupported
from perdure.faces.a2a.messages import answers_in, said_in
from perdure.run.submission import Submission
from perdure.store import runs
from perdure.store.database import Database
from perdure.store.rows import DescribedRun
from perdure.store.threads import Level
from perdure.web.callers import Caller
from perdure.web.gateway import Gateway
from perdure.web.inputs import Choices, id_for
from perdure.web.problems import invalid
from perdure.web.retelling import Reteller
from perdure.web.turns import Turn

ANSWERING = "a2a-"  # The start of the id of a run that an answer in A2A began.


@dataclass(frozen=True, slots=True)
class Task:
    first: DescribedRun | Submitted  # Its id is the task's.
    latest: Submitted


class Tasks:
    def __init__(self, gateway: Gateway, reteller: Reteller, database: Database) -> None:
        self._gateway, self._reteller, self._database = gateway, reteller, database

    async def find(
        self, user: User, agent: AgentDefinition, task_id: str, level: Level = "view"
    ) -> tuple[Task, Turn]:
        first = await self._database.read(runs.get, user, task_id, level)
        if first.agent != agent.id or first.parent is not None:
            raise NotFound(f"There is no run {task_id!r}.", code="run_not_found")
        turn = await self._reteller.turn(first.key)
        return Task(first, Submitted.found(turn.run, agent, user)), turn

    async def send(self, user: User, agent: AgentDefinition, params: Json) -> Task:
        """The same message again gives the same task."""
        message = params.get("message", {})
        if not message.get("messageId") or message.get("role") != "ROLE_USER":
            raise InvalidRequest("message: must have a messageId, and the role of a user.")
        run_id = id_for(user, agent.id, message)
        if "taskId" in message:
            return await self._answer(user, agent, message, ANSWERING + run_id)
        try:
            options = Choices.model_validate(params.get("metadata", {})).options()
        except ValidationError as error:
            raise invalid(error.errors(), ["metadata"]) from None
        thread_id, on_busy = message.get("contextId", run_id), agent.on_busy or "queue"
        try:
            run = await self._gateway.submit(
                Submission(
                    agent.id, user, [said_in(message)], thread_id, run_id, options, on_busy=on_busy
                )
            )
        except InvalidResume:
            reason = "A task in this context needs input. Answer with its taskId, or cancel it."
            raise Conflict(reason, code="input_required") from None
        return Task(run, run) if run.is_new else (await self.find(user, agent, run_id))[0]

    async def _answer(self, user: User, agent: AgentDefinition, message: Json, run_id: str) -> Task:
        task, turn = await self.find(user, agent, message["taskId"], "contribute")
        if message.get("contextId", turn.run.thread_id) != turn.run.thread_id:
            raise InvalidRequest("message.contextId: this is not the task's context.")
        if any(run.id == run_id for run in turn.runs):  # It must not answer the next question too.
            return task
        if turn.state != "interrupted":
            raise unsupported("This task needs no input. Send the message without its taskId.")
        was_seen = all(run.continues or run.id.startswith(ANSWERING) for run in turn.runs[1:])
        answers = answers_in(message, turn.questions, was_seen)
        if not {each["interruptId"] for each in answers} <= {each["id"] for each in turn.questions}:
            raise InvalidResume("interruptId: this task has no such open question.")
        return Task(task.first, await self._reteller.answer(user, turn.run, answers, run_id))

    async def cancel(self, caller: Caller, agent: AgentDefinition, task_id: str) -> Task:
        task, turn = await self.find(caller.user, agent, task_id, "contribute")
        if turn.is_over and turn.state != "cancelled":
            raise Conflict(f"This task has {turn.state}.", code="task_not_cancelable")
        for run in turn.runs:
            await self._gateway.cancel(run.key, caller.user)
        return task

    async def outcome(self, caller: Caller, task: Task) -> Turn:
        await self._reteller.outcome(caller, task.latest)
        return await self._reteller.turn(task.first.key)
