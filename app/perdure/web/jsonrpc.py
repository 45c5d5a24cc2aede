"""JSON-RPC 2.0's messages, for the protocols that are built on it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, StrictInt, StrictStr

from perdure.core.errors import PerdureError
from perdure.core.values import Json

RequestId = StrictStr | StrictInt

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR = -32602, -32603


class RpcMessage(BaseModel):
    """A request, a notification or a response."""

    model_config = ConfigDict(extra="allow")

    jsonrpc: Literal["2.0"]
    id: RequestId | None = None
    method: str | None = None
    params: Json | None = None
    result: Json | None = None


class RpcError(BaseModel):
    code: int
    message: str
    data: Any = None


class RpcFailure(BaseModel):
    jsonrpc: Literal["2.0"]
    id: RequestId | None
    error: RpcError


REFUSALS: dict[int | str, Json] = {"default": {"description": "An error.", "model": RpcFailure}}
ANSWERS: dict[int | str, Json] = {200: {"model": RpcMessage, "content": {"text/event-stream": {}}}}


def result(request_id: RequestId | None, value: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "result": value}


def failure(request_id: RequestId | None, code: int, message: str, data: object) -> Json:
    error = {"code": code, "message": message, "data": data}
    return {"jsonrpc": "2.0", "id": request_id, "error": error}


def code_of(error: PerdureError, request_id: RequestId | None) -> int:
    """Without an id, the message itself was not taken."""
    if error.code == "invalid_json":
        return PARSE_ERROR
    if error.status >= 500 or error.status == 429:
        return INTERNAL_ERROR
    return INVALID_REQUEST if request_id is None else INVALID_PARAMS
