"""A request for a completion, and the messages and options that it stands for."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from perdure.core.agent import json_schema_of
from perdure.core.messages import Content, Message, ToolCall, text_of
from perdure.core.values import Json
from perdure.run.options import (
    CLIENT_TOOLS,
    CONTEXT,
    METADATA,
    OUTPUT_SCHEMA,
    ClientTool,
    ContextEntry,
)
from perdure.web.attachments import file_part


class TextPart(BaseModel):
    type: Literal["text"]
    text: str

    def part(self) -> Json:
        return {"type": "text", "text": self.text}


class RefusalPart(BaseModel):
    type: Literal["refusal"]
    refusal: str

    def part(self) -> Json:
        return {"type": "text", "text": self.refusal}


class ImageUrl(BaseModel):
    url: str


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl

    def part(self) -> Json:
        return file_part(self.image_url.url) | {"type": "image"}


class InputAudio(BaseModel):
    data: str
    format: Literal["wav", "mp3"]


class AudioPart(BaseModel):
    type: Literal["input_audio"]
    input_audio: InputAudio

    def part(self) -> Json:
        audio = self.input_audio
        media_type = "audio/mpeg" if audio.format == "mp3" else "audio/wav"
        return file_part(f"data:{media_type};base64,{audio.data}")


class InputFile(BaseModel):
    file_data: str
    filename: str | None = None


class FilePart(BaseModel):
    type: Literal["file"]
    file: InputFile

    def part(self) -> Json:
        data = self.file.file_data
        url = data if data.startswith("data:") else f"data:;base64,{data}"
        return file_part(url, name=self.file.filename)


Part = Annotated[
    TextPart | RefusalPart | ImagePart | AudioPart | FilePart, Field(discriminator="type")
]


class FunctionCall(BaseModel):
    name: str
    arguments: str


class ChatToolCall(BaseModel):
    id: str
    type: Literal["function"] = "function"
    function: FunctionCall


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: list[Part] = []
    refusal: str | None = None
    tool_calls: list[ChatToolCall] | None = None
    tool_call_id: str | None = None

    @field_validator("content", mode="before", json_schema_input_type=str | list[Part] | None)
    @classmethod
    def _as_parts(cls, content: object) -> object:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content or []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.role == "tool") != bool(self.tool_call_id):
            raise ValueError("a tool message has a tool_call_id, and no other does")
        return self

    def parts(self) -> Content:
        parts = [each.part() for each in self.content]
        if all(part["type"] == "text" for part in parts):
            return text_of(parts) or self.refusal or ""
        return parts


class FunctionDefinition(BaseModel):
    name: str
    description: str | None = None
    parameters: Json | None = None


class FunctionTool(BaseModel):
    type: Literal["function"]
    function: FunctionDefinition


class NamedSchema(BaseModel):
    given: Json = Field({"type": "object"}, alias="schema")

    @field_validator("given")
    @classmethod
    def _check(cls, schema: Json) -> Json | None:
        return json_schema_of(schema)


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema = NamedSchema.model_construct()


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    """Other fields, such as `temperature`, are ignored: the agent's definition decides them."""

    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    tools: list[FunctionTool] | None = None
    tool_choice: Literal["none", "auto", "required"] | FunctionTool | None = None
    response_format: ResponseFormat | None = None
    metadata: dict[str, str] | None = None
    # An answer would lack what these ask for.
    n: Literal[1] | None = None
    logprobs: Literal[False] | None = None
    modalities: list[Literal["text"]] | None = None
    functions: None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        said = [each for each in self.messages if each.role not in ("system", "developer")]
        if not said or said[-1].role == "assistant":
            raise ValueError("the messages must end with a user's, or with the results of tools")
        if said[-1].role == "user" and not said[-1].parts():
            raise ValueError("the last message must not be empty")
        if self.must_call and not self._client_tools():
            raise ValueError("tool_choice must name one of tools")
        return self

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in (None, "none", "auto")

    def conversation(self) -> list[Message]:
        return [
            Message(
                each.role,
                each.parts(),
                tool_calls=tuple(
                    ToolCall(call.id, call.function.name, call.function.arguments)
                    for call in (each.role == "assistant" and each.tool_calls) or ()
                ),
                tool_call_id=each.tool_call_id,
            )
            for each in self.messages
            if each.role in ("user", "assistant", "tool")
        ]

    def options(self) -> Json:
        """Each is given even when empty, since a run that goes on with tools would inherit it."""
        context = [
            ContextEntry(description=f"{each.role} message", value=text_of(each.parts()))
            for each in self.messages
            if each.role in ("system", "developer")
        ]
        tools, chosen = self._client_tools(), self.response_format
        if self.must_call:
            names = " or ".join(tool["name"] for tool in tools)
            context.append({"description": "tool_choice", "value": f"Answer by calling {names}."})
        schema = chosen.json_schema.given if chosen and chosen.type != "text" else None
        options = CONTEXT.given(context) | CLIENT_TOOLS.given(tools) | METADATA.given(self.metadata)
        return options | {OUTPUT_SCHEMA.name: schema}

    def _client_tools(self) -> list[ClientTool]:
        choice = self.tool_choice
        return [
            ClientTool(
                name=function.name,
                description=function.description or "",
                parameters=function.parameters or {"type": "object", "properties": {}},
            )
            for function in (tool.function for tool in self.tools or ())
            if choice != "none"
            and (not isinstance(choice, FunctionTool) or choice.function.name == function.name)
        ]
