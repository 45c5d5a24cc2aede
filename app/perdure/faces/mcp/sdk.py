"""The official SDK checks each call, and answers every other request. It is slow to import."""

from collections.abc import Sequence
from importlib.metadata import version as installed
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared import inbound
from mcp_types import DEFAULT_NEGOTIATED_VERSION, ListToolsResult
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from perdure.core.agent import AgentDefinition
from perdure.faces.mcp import forms
from perdure.faces.mcp.calls import WITH_FORMS, Call
from perdure.faces.mcp.tools import tool_of
from perdure.web.jsonrpc import RequestId, RpcMessage
from perdure.web.problems import invalid

VERSION = installed("perdure")


def call_of(message: RpcMessage, request_id: RequestId, headers: Headers) -> Call | None:
    """None if its envelope is wrong, which `answer` then refuses as the specification says."""
    version = headers.get(inbound.MCP_PROTOCOL_VERSION_HEADER, DEFAULT_NEGOTIATED_VERSION)
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        session = headers.get("mcp-session-id")
        shows_forms = (session or "").endswith(WITH_FORMS)
    else:
        route = inbound.classify_inbound_request(message.model_dump(), headers=headers)
        doubled = inbound.find_duplicated_routing_header(headers.items())
        if doubled or isinstance(route, inbound.InboundLadderRejection):
            return None
        session, shows_forms = None, forms.shows_forms(route.client_capabilities)
    try:
        validate_client_request("tools/call", version, message.params)
    except ValidationError as error:
        raise invalid(error.errors()) from None
    token = ((message.params or {}).get("_meta") or {}).get("progressToken")
    return Call(request_id, version, session, token, shows_forms)


async def answer(request: Request, agents: Sequence[AgentDefinition]) -> Response:
    async def list_tools(*_: Any) -> ListToolsResult:
        return ListToolsResult.model_validate({"tools": [*map(tool_of, agents)]})

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    async def send(message: Message) -> None:
        sent.append(message)

    body, sent = await request.body(), list[Message]()
    unread = [{"type": "http.request", "body": body}]
    server = Server("perdure", version=VERSION, title="Perdure", on_list_tools=list_tools)
    server.middleware.clear()  # Its spans would stand beside ours.
    transport = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=len(body)
    )
    async with transport.run():
        await transport.handle_request(request.scope, receive, send)
    start, *pieces = sent
    content = b"".join(piece.get("body", b"") for piece in pieces)
    return Response(content, start["status"], Headers(raw=start["headers"]))
