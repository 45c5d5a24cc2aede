"""Each agent's A2A endpoint, and its card."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Header, Response

from perdure.cluster.agents import Agents
from perdure.core.agent import AgentDefinition
from perdure.core.errors import PerdureError
from perdure.core.imports import import_aside
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.faces.a2a.answers import Answer
from perdure.faces.a2a.errors import A2aRoute, refusal, unsupported
from perdure.faces.a2a.tasks import Tasks
from perdure.project.catalog import Project
from perdure.web import jsonrpc
from perdure.web.addresses import base_url
from perdure.web.cards import A2A_FEATURE, SIGN_IN, Card, a2a_interfaces
from perdure.web.feature import Feature
from perdure.web.gateway import Gateway
from perdure.web.problems import JsonResponse
from perdure.web.retelling import Reteller
from perdure.web.routing import OMITTED, Caller, Given, api

if TYPE_CHECKING:
    from perdure.faces.a2a.wire import Rpc

router = APIRouter(
    prefix="/api",
    tags=["a2a"],
    route_class=A2aRoute,
    default_response_class=JsonResponse,
    responses=jsonrpc.REFUSALS,
)
card_router = api("a2a")
FEATURE = Feature(A2A_FEATURE, routers=[router, card_router])


class AgentCard(Card):
    """With the fields that clients of 0.3 look for."""

    url: str
    protocol_version: str = "0.3.0"
    preferred_transport: str = "JSONRPC"
    security: list[Json] | None = OMITTED


class Exchange:
    def __init__(self, tasks: Tasks, gateway: Gateway, reteller: Reteller) -> None:
        self._tasks, self._gateway, self._reteller = tasks, gateway, reteller

    async def answer(self, caller: Caller, agent: AgentDefinition, rpc: "Rpc") -> Response:
        tasks, params = self._tasks, rpc.params
        if rpc.method.startswith("Send"):
            task = await tasks.send(caller.user, agent, params)
            waits = rpc.method == "SendMessage"
            if waits and not params.get("configuration", {}).get("returnImmediately"):
                turn = await tasks.outcome(caller, task)
            else:
                turn = await self._reteller.turn(task.first.key)
        elif rpc.method == "CancelTask":
            task = await tasks.cancel(caller, agent, params.get("id", ""))
            turn = await tasks.outcome(caller, task)
        else:
            task, turn = await tasks.find(caller.user, agent, params.get("id", ""))
        answer = Answer(caller, task)
        if rpc.method == "SendStreamingMessage":
            frames = answer.frames(rpc, self._reteller, turn)
            return self._gateway.stream(caller, task.latest, frames)
        if rpc.method != "SubscribeToTask":
            return JsonResponse(rpc.task(answer.whole(turn)))
        if turn.is_over:
            raise unsupported("This task is over, so there is nothing to follow. Get it instead.")
        return self._gateway.follower_stream(caller, answer.frames(rpc, self._reteller, turn))


@router.post("/agents/{agent}/a2a", responses=jsonrpc.ANSWERS)
async def post_a2a_request(
    caller: Caller,
    agents: Given[Agents],
    exchange: Given[Exchange],
    agent: str,
    body: jsonrpc.RpcMessage,
    version: Annotated[str | None, Header(alias="A2A-Version")] = None,
) -> Response:
    """A2A 1.0 or 0.3, over JSON-RPC."""
    await import_aside("perdure.faces.a2a.wire")
    from perdure.faces.a2a.wire import Rpc

    try:
        definition = await agents.get(caller.user, agent)
        return await exchange.answer(caller, definition, Rpc.of(body, version))
    except PerdureError as error:
        return refusal(error, body.id)


@card_router.get("/agents/{agent}/.well-known/agent-card.json")
async def get_agent_card(
    caller: Caller,
    agents: Given[Agents],
    project: Given[Project],
    settings: Given[Settings],
    agent: str,
) -> AgentCard:
    """For anyone who may use the agent."""
    definition = await agents.get(caller.user, agent)
    interfaces = a2a_interfaces(base_url(caller.request), definition)
    signs_in = settings.sign_in_is_on(caller.user)
    card = AgentCard.of(
        definition, project, signs_in, supported_interfaces=interfaces, url=interfaces[0].url
    )
    if card.security_schemes:
        card.security_schemes["bearer"] |= {"type": "http", **SIGN_IN}
        card.security = [{"bearer": []}]
    return card
