"""MCP's Streamable HTTP, in the versions with a handshake and those without."""

from typing import Annotated

from fastapi import APIRouter, Header, Response

from perdure.cluster.agents import Agents
from perdure.core.errors import AgentNotFound, PerdureError
from perdure.core.imports import import_aside
from perdure.core.values import Json
from perdure.faces.mcp.answers import Answer, is_stateless, response
from perdure.faces.mcp.calls import Call, Calls, Joined, new_session, resumed_by
from perdure.faces.mcp.errors import McpRoute, refusal
from perdure.faces.mcp.tools import error_result
from perdure.web import jsonrpc
from perdure.web.feature import Feature
from perdure.web.gateway import Gateway
from perdure.web.problems import JsonResponse
from perdure.web.retelling import Reteller
from perdure.web.routing import Caller, Given

router = APIRouter(
    tags=["mcp"],
    route_class=McpRoute,
    default_response_class=JsonResponse,
    responses=jsonrpc.REFUSALS,
)
FEATURE = Feature("mcp_server", routers=[router])

SESSION = "Mcp-Session-Id"
TOLD_TO_THE_MODEL = (403, 404, 409, 422)


class Exchange:
    def __init__(self, calls: Calls, gateway: Gateway, reteller: Reteller) -> None:
        self.calls, self._gateway, self._reteller = calls, gateway, reteller

    async def call_tool(self, caller: Caller, call: Call, params: Json) -> Response:
        if is_stateless(call.version) and params.get("requestState"):
            return self.stream(caller, call, await self.calls.go_on(caller.user, params))
        try:
            return self.stream(caller, call, await self.calls.start(caller.user, call, params))
        except PerdureError as error:
            if isinstance(error, AgentNotFound) or error.status not in TOLD_TO_THE_MODEL:
                raise
            return JsonResponse(response(call, error_result(error)))

    def stream(self, caller: Caller, call: Call, joined: Joined) -> Response:
        frames = Answer(caller, call, joined).frames(self._reteller)
        leaving_cancels = is_stateless(call.version)  # It has no other way to cancel.
        return self._gateway.stream(caller, joined.latest, frames, leaving_cancels)


@router.post("/mcp", responses=jsonrpc.ANSWERS | {202: {"description": "It needs no answer."}})
async def post_mcp_message(
    caller: Caller,
    exchange: Given[Exchange],
    agents: Given[Agents],
    body: jsonrpc.RpcMessage,
    session: Annotated[str | None, Header(alias=SESSION, max_length=100)] = None,
) -> Response:
    """Each agent that the caller may use is a tool."""
    await import_aside("perdure.faces.mcp.sdk")
    from perdure.faces.mcp import sdk

    user, params = caller.user, body.params or {}
    if body.method is None and body.id is not None:
        await exchange.calls.take_reply(user, str(body.id), body.result or {})
        return Response(status_code=202)
    if body.method == "notifications/cancelled" and session:
        await exchange.calls.cancel(user, session, params.get("requestId"))
    if body.method == "tools/call" and body.id is not None:
        try:
            if call := sdk.call_of(body, body.id, caller.request.headers):
                return await exchange.call_tool(caller, call, params)
        except PerdureError as error:
            return refusal(error, body.id)
    listed = await agents.listing(user) if body.method == "tools/list" else ()
    answer = await sdk.answer(caller.request, listed)
    if body.method == "initialize":
        answer.headers[SESSION] = new_session(params.get("capabilities"))
    return answer


@router.get("/mcp", responses={200: {"content": {"text/event-stream": {}}}})
async def resume_mcp_call(
    caller: Caller, exchange: Given[Exchange], last_event_id: Annotated[str, Header()] = ""
) -> Response:
    """Go on with a call's stream that was cut. There is no other stream to open."""
    if not last_event_id:
        error = PerdureError("Send MCP's messages with POST.", code="method_not_allowed")
        error.status = 405
        refused = refusal(error)
        refused.headers["Allow"] = "POST"
        return refused
    run_id, call = resumed_by(last_event_id)
    return exchange.stream(caller, call, await exchange.calls.join(caller.user, run_id))
