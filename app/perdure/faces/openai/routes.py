"""The routes of OpenAI's API that an agent can stand behind."""

from typing import Annotated, Literal

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel

from perdure.cluster.agents import Agents
from perdure.core.agent import AgentDefinition
from perdure.core.errors import RateLimited, Unavailable
from perdure.faces.openai.answers import Answer, Chunks, Completion
from perdure.faces.openai.completions import Completions
from perdure.faces.openai.errors import OpenAiError, OpenAiRoute, refusal
from perdure.faces.openai.repeats import Attempt
from perdure.faces.openai.requests import CompletionRequest
from perdure.web.addresses import base_url
from perdure.web.feature import Feature
from perdure.web.gateway import Gateway
from perdure.web.problems import JsonResponse
from perdure.web.retelling import Reteller
from perdure.web.routing import Caller, Given

router = APIRouter(
    prefix="/v1",
    tags=["openai"],
    route_class=OpenAiRoute,
    default_response_class=JsonResponse,
    responses={"default": {"description": "An error.", "model": OpenAiError}},
)
FEATURE = Feature("openai_api", routers=[router])


class OpenAiModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "perdure"
    name: str
    description: str


class OpenAiModels(BaseModel):
    object: Literal["list"] = "list"
    data: list[OpenAiModel]


def _as_model(agent: AgentDefinition) -> OpenAiModel:
    return OpenAiModel(id=agent.id, name=agent.name or agent.id, description=agent.description)


@router.get("/models")
async def openai_models(caller: Caller, agents: Given[Agents]) -> OpenAiModels:
    """The agents that the caller may use."""
    return OpenAiModels(data=[*map(_as_model, await agents.listing(caller.user))])


@router.get("/models/{agent}")
async def openai_model(caller: Caller, agents: Given[Agents], agent: str) -> OpenAiModel:
    return _as_model(await agents.get(caller.user, agent))


@router.post(
    "/chat/completions",
    responses={200: {"model": Completion, "content": {"text/event-stream": {}}}},
)
async def create_chat_completion(
    caller: Caller,
    completions: Given[Completions],
    gateway: Given[Gateway],
    reteller: Given[Reteller],
    body: CompletionRequest,
    thread_id: Annotated[str | None, Header(alias="X-Thread-Id")] = None,
    key: Annotated[str | None, Header(alias="Idempotency-Key")] = None,
) -> Response:
    """Run the agent that `model` names."""
    meaning = [thread_id, body.model_dump(exclude={"stream", "stream_options"})]
    attempt = Attempt.of(caller.user, meaning, key, caller.request.headers)
    try:
        run = await completions.submit(body, thread_id, attempt)
    except (RateLimited, Unavailable) as error:
        return refusal(error, may_retry=await completions.retry_is_safe(attempt))
    answer = Answer(body, run, base_url(caller.request))
    if body.stream:
        chunks = Chunks(answer).of(reteller.retold(caller, run.thread_key, run.key))
        return gateway.stream(caller, run, chunks)
    return JsonResponse(answer.whole(await reteller.outcome(caller, run)).model_dump())
