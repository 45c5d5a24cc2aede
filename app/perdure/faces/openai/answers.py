"""A turn as a completion, whole or in chunks."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from perdure.cluster.runs import Submitted
from perdure.core.errors import PerdureError, RunFailed
from perdure.core.events import Event, EventType
from perdure.core.values import Json, dumps, now_ms
from perdure.faces.openai.completions import call_id
from perdure.faces.openai.errors import error_body
from perdure.faces.openai.requests import ChatToolCall, CompletionRequest, FunctionCall
from perdure.run.options import OUTPUT_SCHEMA
from perdure.web.retelling import TakenBack, Told
from perdure.web.routing import OMITTED
from perdure.web.sse import data_frames
from perdure.web.streams import Batches
from perdure.web.turns import Turn
from perdure.web.views import ending_of

BETWEEN_MESSAGES = "\n\n"


class UrlCitation(BaseModel):
    url: str
    title: str
    start_index: int = 0
    end_index: int


class UrlAnnotation(BaseModel):
    type: Literal["url_citation"] = "url_citation"
    url_citation: UrlCitation


class CompletionMessage(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str | None
    refusal: str | None = None
    tool_calls: list[ChatToolCall] | None = OMITTED
    annotations: list[UrlAnnotation] | None = OMITTED


class CompletionChoice(BaseModel):
    index: int = 0
    message: CompletionMessage
    finish_reason: Literal["stop", "length", "tool_calls"]
    logprobs: None = None


class CompletionUsage(BaseModel):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    prompt_tokens_details: dict[str, int]
    completion_tokens_details: dict[str, int]


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[CompletionChoice]
    usage: CompletionUsage
    perdure: Json


@dataclass(frozen=True, slots=True)
class Answer:
    request: CompletionRequest
    run: Submitted
    base_url: str

    @property
    def has_schema(self) -> bool:
        asked = self.request.options()[OUTPUT_SCHEMA.name]
        return asked is not None or self.run.agent.output_schema is not None

    def whole(self, turn: Turn) -> Completion:
        if failure := turn.failure:
            raise failure
        message = self._message(turn)
        choice = CompletionChoice(message=message, finish_reason="stop")
        if message.tool_calls or turn.is_cut_short:
            choice.finish_reason = "tool_calls" if message.tool_calls else "length"
        elif self.request.must_call and turn.state == "completed":
            reason = "The agent answered without calling the tool that tool_choice asks for."
            raise RunFailed(reason, code="tool_choice_unmet")
        return Completion(
            id=f"chatcmpl-{self.run.id}",
            created=turn.runs[0].created_at // 1000,
            model=self.request.model,
            choices=[choice],
            usage=_usage(turn),
            perdure=turn.summary(),
        )

    def _message(self, turn: Turn) -> CompletionMessage:
        notice, value = turn.notice(self.base_url), turn.result["object"]
        message = CompletionMessage(content=None)
        if not self.has_schema:
            message.content = BETWEEN_MESSAGES.join(filter(None, [turn.text, notice]))
        elif notice:  # The SDK's `parse` reads any content as JSON.
            message.refusal = notice
        elif not turn.client_calls and not turn.missing_value:
            message.content = dumps(value)
        if turn.client_calls and not turn.questions:
            message.content = message.content or None
            message.tool_calls = [
                ChatToolCall(
                    id=call_id(turn.run.id, index),
                    function=FunctionCall(name=call["name"], arguments=dumps(call["arguments"])),
                )
                for index, call in enumerate(turn.client_calls)
            ]
        length = len(message.content or "")
        message.annotations = [
            UrlAnnotation(
                url_citation=UrlCitation(
                    url=source["url"], title=source.get("title", ""), end_index=length
                )
            )
            for source in turn.sources(self.base_url)
        ] or None
        return message


def _usage(turn: Turn) -> CompletionUsage:
    def total(name: str) -> int:
        return sum(ending_of(run)["usage"][name] for run in turn.runs)

    return CompletionUsage(
        prompt_tokens=total("inputTokens"),
        completion_tokens=total("outputTokens"),
        total_tokens=total("totalTokens"),
        prompt_tokens_details={"cached_tokens": total("cachedInputTokens")},
        completion_tokens_details={"reasoning_tokens": total("reasoningTokens")},
    )


class Chunks:
    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        # A repeated request may meet text that a crash abandoned, so its answer comes whole.
        self._is_live = answer.run.is_new and not answer.has_schema
        self._written: list[str] = []  # The messages of which text was sent.
        self._head = {
            "id": f"chatcmpl-{answer.run.id}",
            "object": "chat.completion.chunk",
            "created": now_ms() // 1000,
            "model": answer.request.model,
        }

    async def of(self, retold: AsyncGenerator[Told, None]) -> Batches:
        async with aclosing(retold):
            yield data_frames([self._chunk({"role": "assistant"})])
            try:
                async for told in retold:
                    yield data_frames(self._translate(told))
            except PerdureError as error:
                error.details |= {"runId": self._answer.run.id}
                yield data_frames([error_body(error).model_dump()])

    def _translate(self, told: Told) -> list[Json | str]:
        if isinstance(told, Turn):
            return [*self._ending(told), "[DONE]"]
        if not isinstance(told, TakenBack):
            deltas = map(self._delta, told if self._is_live else ())
            return [self._chunk(delta) for delta in deltas if delta]
        if told.message_id in self._written:
            raise RunFailed(
                "This answer broke off and is being written again, so the text so far is void. The "
                "run goes on: read it at /api/runs, or send its Idempotency-Key again.",
                code="answer_restarted",
            )
        return []

    def _delta(self, event: Event) -> Json | None:
        if event["type"] == EventType.REASONING_MESSAGE_CONTENT:
            return {"reasoning_content": event["delta"]}
        if event["type"] != EventType.TEXT_MESSAGE_CONTENT:
            return None
        if event["messageId"] in self._written[-1:]:
            return {"content": event["delta"]}
        self._written.append(event["messageId"])
        return {"content": BETWEEN_MESSAGES * (len(self._written) > 1) + event["delta"]}

    def _ending(self, turn: Turn) -> list[Json]:
        whole = self._answer.whole(turn)
        [choice] = whole.choices
        rest = choice.message.model_dump(exclude={"role"}, exclude_none=True)
        if self._written:
            notice = turn.notice(self._answer.base_url)
            rest["content"] = notice and BETWEEN_MESSAGES + notice
        for index, call in enumerate(rest.get("tool_calls", ())):
            call["index"] = index
        chunks = [self._chunk(rest)] if any(rest.values()) else []
        chunks.append(self._chunk({}, choice.finish_reason) | {"perdure": whole.perdure})
        if (options := self._answer.request.stream_options) and options.include_usage:
            chunks.append(self._head | {"choices": [], "usage": whole.usage.model_dump()})
        return chunks

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._head | {"choices": [choice]}
