"""A turn as a task, whole or in updates."""

from contextlib import aclosing
from typing import TYPE_CHECKING

from perdure.core.errors import PerdureError
from perdure.core.events import EventType
from perdure.core.values import Json, digest, dumps, iso_time
from perdure.faces.a2a.errors import failure
from perdure.faces.a2a.messages import HOW_TO_ANSWER
from perdure.faces.a2a.tasks import Task
from perdure.web.addresses import base_url
from perdure.web.callers import Caller
from perdure.web.retelling import Reteller, TakenBack, Told
from perdure.web.sse import Outgoing, data_frames
from perdure.web.turns import Turn

if TYPE_CHECKING:
    from perdure.faces.a2a.wire import Rpc

ANSWER = "answer"  # The one artifact. Each new message of the agent's replaces it.
STATES = {
    "working": "TASK_STATE_WORKING",
    "waiting": "TASK_STATE_WORKING",
    "interrupted": "TASK_STATE_INPUT_REQUIRED",
    "completed": "TASK_STATE_COMPLETED",
    "failed": "TASK_STATE_FAILED",
    "cancelled": "TASK_STATE_CANCELED",
}


class Answer:
    def __init__(self, caller: Caller, task: Task) -> None:
        self._caller, self._task, self._base_url = caller, task, base_url(caller.request)
        self._has_schema = task.latest.agent.output_schema is not None
        self._ids = {"taskId": task.first.id, "contextId": task.first.thread_id}
        self._message_id: str | None = None  # Of the text that the client holds.
        self._text: list[str] = []

    def whole(self, turn: Turn) -> Json:
        task = {"id": self._ids["taskId"], "contextId": self._ids["contextId"], **self._state(turn)}
        return task | ({"artifacts": [self._artifact(turn)]} if _has_answer(turn) else {})

    async def frames(self, rpc: "Rpc", reteller: Reteller, turn: Turn) -> Outgoing:
        """The task as it stands, and its changes until it is over or needs new input."""
        first, since, asked = self._task.first, self._task.latest.key, turn.questions

        def stays(turn: Turn) -> bool:
            is_known = rpc.method == "SubscribeToTask" and turn.questions == asked
            return turn.state == "waiting" or (turn.state == "interrupted" and is_known)

        yield data_frames([rpc.update({"task": self.whole(turn)})])
        if turn.state == "working":
            followed = reteller.followed(self._caller, first.thread_key, first.key, since, stays)
        else:
            followed = reteller.followed_from(self._caller, turn, stays)
        try:
            async with aclosing(followed):
                async for told in followed:
                    is_last = isinstance(told, Turn) and not stays(told)
                    yield data_frames(rpc.update(each, is_last) for each in self._updates(told))
        except PerdureError as error:
            yield data_frames([failure(error, rpc.id)])

    def _updates(self, told: Told) -> list[Json]:
        if isinstance(told, Turn):
            return [*self._last_chunk(told), {"statusUpdate": self._ids | self._state(told)}]
        if isinstance(told, TakenBack):
            return [self._chunk("", None)] if told.message_id == self._message_id else []
        updates: list[Json] = []
        for event in told:
            if event["type"] == EventType.RUN_STARTED:
                status = {"state": STATES["working"]}
                updates.append({"statusUpdate": self._ids | {"status": status}})
            elif event["type"] == EventType.TEXT_MESSAGE_CONTENT and not self._has_schema:
                updates.append(self._chunk(event["delta"], event["messageId"]))
        return updates

    def _chunk(self, text: str, message_id: str | None) -> Json:
        appends = message_id is not None and message_id == self._message_id
        if not appends:
            self._message_id, self._text = message_id, []
        self._text.append(text)
        artifact = {"artifactId": ANSWER, "name": ANSWER, "parts": [{"text": text}]}
        return {"artifactUpdate": self._ids | {"artifact": artifact, "append": appends}}

    def _last_chunk(self, turn: Turn) -> list[Json]:
        if not _has_answer(turn):
            return []
        artifact = self._artifact(turn)
        was_sent = bool(self._text) and "".join(self._text) == turn.text
        if was_sent:  # Or a client that prints each part would print it twice.
            artifact["parts"] = [{"text": ""}]
        chunk = {"artifact": artifact, "append": was_sent, "lastChunk": True}
        return [{"artifactUpdate": self._ids | chunk}]

    def _artifact(self, turn: Turn) -> Json:
        part = {"text": turn.text or turn.notice(self._base_url)}
        if self._has_schema:
            part = {"data": turn.result["object"], "mediaType": "application/json"}
        artifact: Json = {"artifactId": ANSWER, "name": ANSWER, "parts": [part]}
        if sources := turn.sources(self._base_url):
            artifact["metadata"] = {"sources": sources}
        return artifact

    def _state(self, turn: Turn) -> Json:
        run, about = turn.run, turn.summary()
        status: Json = {
            "state": STATES[turn.state],
            "timestamp": iso_time(run.ended_at or run.created_at),
        }
        if run.status == "queued" and len(turn.runs) == 1:
            status["state"] = "TASK_STATE_SUBMITTED"
        if turn.missing_value:
            status["state"] = STATES["failed"]
        if error := turn.failure or turn.missing_value:
            about["code"] = error.code
        if parts := self._explanation(turn):
            name = f"{run.id}-{digest(dumps(parts))}"
            status["message"] = self._ids | {
                "messageId": name,
                "role": "ROLE_AGENT",
                "parts": parts,
            }
        return {"status": status, "metadata": {"perdure": about}}

    def _explanation(self, turn: Turn) -> list[Json]:
        if error := turn.failure or turn.missing_value:
            return [{"text": error.message}]
        if turn.state == "completed" and turn.is_cut_short:
            return [{"text": "The agent stopped at a limit, so this may be incomplete."}]
        if turn.state not in ("interrupted", "waiting"):
            return []
        texts = ["" if self._has_schema else turn.text, turn.notice(self._base_url)]
        if not turn.questions:
            return [{"text": "\n\n".join(filter(None, texts))}]
        text = "\n\n".join(filter(None, [*texts, HOW_TO_ANSWER]))
        return [{"text": text}, {"data": {"interrupts": list(turn.questions)}}]


def _has_answer(turn: Turn) -> bool:
    return turn.state == "completed" and not turn.missing_value
