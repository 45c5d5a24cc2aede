"""What `useChat` sends, and the messages, answers and options that it stands for."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator
from pydantic.alias_generators import to_camel

from perdure.core.messages import Message, text_of
from perdure.core.values import Json, dumps
from perdure.run.options import CLIENT_TOOLS, CONTEXT, ClientTool, ContextEntry
from perdure.web.attachments import file_part
from perdure.web.inputs import Choices

WITH_RESULT = ("output-available", "output-error")


class Sent(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class UiApproval(Sent):
    id: str
    approved: StrictBool | None = None
    reason: str | None = None


class UiQuestion(Sent):
    id: str


class UiToolMetadata(Sent):
    question: UiQuestion | None = None


class UiPart(Sent):
    type: str
    text: str | None = None
    url: str | None = None
    media_type: str | None = None
    filename: str | None = None
    tool_call_id: str | None = None
    state: str | None = None
    output: Any = None
    error_text: str | None = None
    provider_executed: bool | None = None
    approval: UiApproval | None = None
    tool_metadata: UiToolMetadata | None = None

    def content(self) -> Json | None:
        if self.type == "file" and self.url:
            return file_part(self.url, self.media_type, self.filename)
        return {"type": "text", "text": self.text} if self.type == "text" and self.text else None

    def answer(self) -> Json | None:
        if self.state == "approval-responded" and self.approval:
            verdict = self.approval.model_dump(exclude={"id"}, exclude_none=True)
            return {"interruptId": self.approval.id, "status": "resolved", "payload": verdict}
        question = self.tool_metadata and self.tool_metadata.question
        if not (question and self._has_own_result):
            return None
        if self.state == "output-error":
            return {"interruptId": question.id, "status": "cancelled"}
        return {
            "interruptId": question.id,
            "status": "resolved",
            "payload": {"answer": self.output},
        }

    def result(self) -> Message | None:
        if not self._has_own_result:
            return None
        failed = self.state == "output-error"
        given = self.error_text or "The tool failed." if failed else self.output
        text = given if isinstance(given, str) else dumps(given)
        return Message("tool", text, tool_call_id=self.tool_call_id, failed=failed)

    @property
    def _has_own_result(self) -> bool:
        return self.state in WITH_RESULT and not self.provider_executed


class UiMessage(Sent):
    id: str
    role: Literal["system", "user", "assistant"]
    parts: list[UiPart]

    def said(self) -> Message:
        parts = [*filter(None, map(UiPart.content, self.parts))]
        if self.role != "user":
            return Message("assistant", text_of(parts), self.id)
        is_text = all(part["type"] == "text" for part in parts)
        return Message("user", text_of(parts) if is_text else parts, self.id)


class UiTool(Sent):
    description: str | None = None
    parameters: Json | None = None


class ChatRequest(Choices):
    id: str
    messages: list[UiMessage] = Field(min_length=1)
    trigger: Literal["submit-message", "regenerate-message"] = "submit-message"
    message_id: str | None = None
    system: str | None = None
    tools: dict[str, UiTool] | None = None  # Those that the page runs.

    @model_validator(mode="after")
    def _check(self) -> Self:
        said = self.conversation
        if not said or (said[-1].role == "user" and not said[-1].said().content):
            raise ValueError("the last message must have a text or a file among its parts")
        return self

    @property
    def conversation(self) -> list[UiMessage]:
        return [each for each in self.messages if each.role != "system"]

    @property
    def continued(self) -> UiMessage | None:
        """The agent's message that the stream adds to, if it does not make a new one."""
        said = self.conversation
        named = next((each for each in said if each.id == self.message_id), said[-1])
        return named if named.role == "assistant" else None

    def options(self) -> Json:
        texts = [self.system, *(m.said().text for m in self.messages if m.role == "system")]
        context = [ContextEntry(description="system message", value=text) for text in texts if text]
        tools = [
            ClientTool(
                name=name,
                description=tool.description or "",
                parameters=tool.parameters or {"type": "object", "properties": {}},
            )
            for name, tool in (self.tools or {}).items()
        ]
        return (
            super().options() | CONTEXT.given(context or None) | CLIENT_TOOLS.given(tools or None)
        )
