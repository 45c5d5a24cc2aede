"""AG-UI's one exchange: a RunAgentInput in, and the run's events out."""

from collections.abc import Mapping, Sequence
from typing import Any

from ag_ui.core import RunAgentInput
from pydantic import ValidationError
from starlette.responses import Response

from perdure.core.agent import AgentDefinition
from perdure.core.errors import InvalidRequest, InvalidResume, TooLarge
from perdure.core.events import EventType
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json, dumps
from perdure.faces.agui import binary_parts
from perdure.run.options import STATE
from perdure.run.submission import Submission
from perdure.web.callers import Caller
from perdure.web.gateway import Gateway
from perdure.web.inputs import Choices, answer_of, conversation
from perdure.web.problems import JsonResponse, invalid
from perdure.web.sse import EventStream

RESPOND_ASYNC = "respond-async"  # RFC 7240: for a client that follows the thread already.


class Exchange:
    def __init__(self, gateway: Gateway, settings: Settings) -> None:
        self._gateway, self._most_messages = gateway, settings.max_request_messages

    async def answer(
        self, caller: Caller, agent: str | AgentDefinition, base_url: str | None
    ) -> Response:
        """`base_url` is where the service's own routes are, if they are served."""
        body = await caller.request.json()
        submission = _submission(caller.user, agent, body, self._most_messages)
        if RESPOND_ASYNC in caller.request.headers.get("prefer", "").lower():
            run = await self._gateway.submit(submission)
            accepted = {"runId": run.id, "threadId": run.thread_id}
            return JsonResponse(accepted, 202, {"Preference-Applied": RESPOND_ASYNC})
        try:
            run = await self._gateway.submit(submission)
        except InvalidResume as error:
            refusal = {"type": EventType.RUN_ERROR, "code": error.code, "message": error.message}
            return Response(f"data: {dumps(refusal)}\n\n", media_type=EventStream.media_type)
        return self._gateway.stream(caller, run, await self._gateway.events(caller, run, base_url))


def _submission(user: User, agent: str | AgentDefinition, body: Any, limit: int) -> Submission:
    sent = body.get("messages") if isinstance(body, dict) else None
    if isinstance(sent, list):
        if len(sent) > limit:
            raise TooLarge(f"messages: a request may hold {limit:,} at most.")
        binary_parts.upgrade(sent)
    try:
        given = RunAgentInput.model_validate(body)
    except ValidationError as error:
        raise invalid(_without_unions(error.errors())) from None
    messages, instructions = conversation(given.messages)
    return Submission(
        agent,
        user,
        messages,
        given.thread_id,
        given.run_id,
        _options(given, instructions),
        resume=[answer_of(entry) for entry in given.resume or ()],
    )


def _without_unions(errors: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Content is text or parts, and Pydantic reports on both, under names of its own."""
    kept: list[Mapping[str, Any]] = []
    for error in errors:
        path, of_list = error["loc"], isinstance(error["input"], list)
        if path[-1:] != ("str",) or not of_list:
            kept.append({**error, "loc": [s for s in path if s != "str" and "[" not in str(s)]})
    return kept


def _options(given: RunAgentInput, instructions: list[Json]) -> Json:
    props = given.forwarded_props
    try:
        choices = (
            Choices.model_validate(props).options() if props and isinstance(props, dict) else {}
        )
    except ValidationError as error:
        raise invalid(error.errors(), ["forwardedProps"]) from None
    if given.state is not None and not isinstance(given.state, dict):
        raise InvalidRequest("state: must be an object.")
    context = [{"description": c.description, "value": c.value} for c in given.context or ()]
    context += [
        {"description": f"{m['role']} message", "value": m["content"]} for m in instructions
    ]
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "parameters": _schema(index, tool.parameters),
        }
        for index, tool in enumerate(given.tools or ())
    ]
    sent = {
        "context": context,
        "client_tools": tools,
        "client_messages": instructions,
    }
    return choices | STATE.given(given.state) | {name: v for name, v in sent.items() if v}


def _schema(index: int, parameters: object) -> Json:
    if parameters and not isinstance(parameters, dict):
        raise InvalidRequest(f"tools.{index}.parameters: must be a JSON Schema object.")
    return (
        parameters
        if isinstance(parameters, dict) and parameters
        else {"type": "object", "properties": {}}
    )
