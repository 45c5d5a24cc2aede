"""What callers send, in AG-UI's shapes, as a run takes it."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from ag_ui import core as agui
from pydantic import AfterValidator, BaseModel, ConfigDict, InstanceOf, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from perdure.core import metadata
from perdure.core.agent import AgentDefinition, json_schema_of
from perdure.core.errors import InvalidRequest
from perdure.core.identity import LOCAL_USER, User
from perdure.core.messages import Content, Message, ToolCall, text_of
from perdure.core.values import Json, dumps, new_id, well_formed
from perdure.run.context import current_user
from perdure.run.submission import Submission


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("must be an IANA time zone, such as Europe/Oslo") from None


TimeZone = Annotated[str, AfterValidator(_known_zone)]
RunMetadata = Annotated[Json, AfterValidator(metadata.checked_for_run)]
ThreadMetadata = Annotated[Json, AfterValidator(metadata.checked)]


class Choices(BaseModel):
    """What a caller may choose for one run. Clients put other things beside these."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    model: str | None = None
    project: str | None = None
    time_zone: TimeZone | None = None
    metadata: RunMetadata | None = None

    def options(self) -> Json:
        chosen = ((name, getattr(self, name)) for name in Choices.model_fields)
        return {name: value for name, value in chosen if value not in (None, {})}


def plain(value: BaseModel) -> Json:
    return value.model_dump(mode="json", by_alias=True, exclude_none=True)


def content_of(content: str | Sequence[BaseModel] | None) -> Content:
    if content is None or isinstance(content, str):
        return well_formed(content or "")
    return [plain(part) for part in content]


def said(content: str | Sequence[BaseModel]) -> Message:
    message = Message("user", content_of(content))
    if not message.content:
        raise InvalidRequest("input: must not be empty.")
    return message


def id_for(user: User, *meaning: object) -> str:
    """The id of a run that is the same whenever this person sends this request."""
    return hashlib.blake2b(dumps([user.id, *meaning]).encode(), digest_size=16).hexdigest()


def conversation(incoming: Sequence[agui.Message]) -> tuple[list[Message], list[Json]]:
    """The messages for the thread, and the client's system and developer messages."""
    messages, instructions = [], []
    for given in incoming:
        if given.subagent_run_id:  # A delegate's, which its own thread holds.
            continue
        if given.role in ("system", "developer"):
            instructions.append(plain(given))
        elif given.role == "user":
            messages.append(Message("user", content_of(given.content), given.id))
        elif given.role == "assistant":
            asked = given.tool_calls or ()
            calls = tuple(ToolCall(c.id, c.function.name, c.function.arguments) for c in asked)
            messages.append(Message("assistant", given.content or "", given.id, calls))
        elif given.role == "tool":
            content = content_of(given.content)
            if given.error and given.error != text_of(content):
                content = f"{given.error}\n{text_of(content)}".strip()
            failed = bool(given.error)
            messages.append(Message("tool", content, given.id, (), given.tool_call_id, failed))
    return messages, instructions


_CONTENT = TypeAdapter[str | list[agui.InputContent]](str | list[agui.InputContent])


@cache
def event_reader() -> TypeAdapter[agui.Event]:
    return TypeAdapter(agui.Event)


class _Arguments(Choices):
    thread_id: str | None = None
    user: InstanceOf[User] | None = None
    resume: list[agui.ResumeEntry] | None = None


def from_python(
    agent: str | AgentDefinition, content: object, schema: Any, **arguments: object
) -> Submission:
    try:
        given = _Arguments.model_validate(arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        raise InvalidRequest(f"{'.'.join(map(str, fault['loc']))}: {message}") from None
    answers = [answer_of(entry) for entry in given.resume or ()]
    options, local = given.options(), {}
    if schema is not None:
        try:
            options["output_schema"], local["output_type"] = json_schema_of(schema), schema
        except ValueError as error:
            raise InvalidRequest(f"output_schema: {error}") from None
    return Submission(
        agent,
        given.user or current_user.get() or LOCAL_USER,
        [] if content is None and answers else [said_in_python(content)],
        new_id() if given.thread_id is None else given.thread_id,
        options=options,
        local=local,
        resume=answers,
    )


def said_in_python(content: object) -> Message:
    try:
        return said(_CONTENT.validate_python(content or ""))
    except ValidationError:
        raise InvalidRequest(
            'input: must be text, or a list of content parts like {"type": "text", "text": "Hi"}. '
            "For earlier turns, pass thread_id."
        ) from None


def answer_of(entry: agui.ResumeEntry) -> Json:
    return {"interruptId": entry.interrupt_id, "status": entry.status, "payload": entry.payload}
