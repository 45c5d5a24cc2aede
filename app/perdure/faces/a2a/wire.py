"""Versions 1.0 and 0.3, read and converted by the official SDK, which is slow to import."""

from dataclasses import dataclass
from typing import Any, Self

from a2a import types
from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3 import types as old
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from pydantic import ValidationError

from perdure.core.errors import InvalidRequest
from perdure.core.values import Json
from perdure.faces.a2a.errors import unsupported
from perdure.web import jsonrpc
from perdure.web.jsonrpc import RequestId, RpcMessage
from perdure.web.problems import invalid

REQUESTS = {
    "SendMessage": types.SendMessageRequest,
    "SendStreamingMessage": types.SendMessageRequest,
    "GetTask": types.GetTaskRequest,
    "CancelTask": types.CancelTaskRequest,
    "SubscribeToTask": types.SubscribeToTaskRequest,
}
OLD_NAMES = {
    "message/send": "SendMessage",
    "message/stream": "SendStreamingMessage",
    "tasks/get": "GetTask",
    "tasks/cancel": "CancelTask",
    "tasks/resubscribe": "SubscribeToTask",
}
NOT_OFFERED = ("ListTasks", "GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard")
NO_PUSHES = "There are no push notifications. Subscribe to the task, or ask for it again."


@dataclass(frozen=True, slots=True)
class Rpc:
    """Its method and parameters are those of 1.0, whichever version it came in."""

    id: RequestId
    method: str
    params: Json
    is_old: bool

    @classmethod
    def of(cls, message: RpcMessage, version: str | None) -> Self:
        if message.id is None or message.method is None:
            raise InvalidRequest("A request needs an id and a method.")
        if version and version.split(".")[:2] not in (["1"], ["1", "0"], ["0", "3"]):
            reason = "A2A-Version: this server speaks 1.0 and 0.3."
            raise InvalidRequest(reason, code="version_not_supported")
        method, is_old = OLD_NAMES.get(message.method, message.method), message.method in OLD_NAMES
        params = _read(method, message.params or {}, is_old)
        if "taskPushNotificationConfig" in params.get("configuration", ()):
            raise InvalidRequest(NO_PUSHES, code="push_notification_not_supported")
        return cls(message.id, method, params, is_old)

    def task(self, task: Json) -> Json:
        is_bare = self.method != "SendMessage" and not self.is_old
        return jsonrpc.result(self.id, task) if is_bare else self.update({"task": task})

    def update(self, update: Json, is_last: bool = False) -> Json:
        if self.is_old:
            new = ParseDict(update, types.StreamResponse())
            converted = conversions.to_compat_stream_response(new).result
            update = converted.model_dump(mode="json", by_alias=True, exclude_none=True)
            if "final" in update:
                update["final"] = is_last
        return jsonrpc.result(self.id, update)


def _read(method: str, params: Json, is_old: bool) -> Json:
    if "pushnotification" in method.lower():
        raise InvalidRequest(NO_PUSHES, code="push_notification_not_supported")
    if method in NOT_OFFERED:
        raise unsupported(f"{method} is not offered.")
    if method not in REQUESTS:
        raise InvalidRequest(f"There is no method {method[:80]!r}.", code="method_not_found")
    request: Any
    try:
        if is_old and "message" in params:
            given = old.SendMessageRequest(
                id=0, params=old.MessageSendParams.model_validate(params)
            )
            request = conversions.to_core_send_message_request(given)
        else:
            request = ParseDict(params, REQUESTS[method](), ignore_unknown_fields=True)
        read: Json = MessageToDict(request)
    except ValidationError as error:
        raise invalid(error.errors()) from None
    except (ParseError, ValueError, TypeError, OverflowError) as error:
        raise InvalidRequest(f"params: {str(error)[:300]}") from None
    if "parts" in read.get("message", ()):
        for part, sent in zip(read["message"]["parts"], params["message"]["parts"], strict=True):
            if "data" in part:  # Protobuf would round a long number.
                part["data"] = sent["data"]
    return {name: _plain(value) for name, value in read.items()}


def _plain(value: Any) -> Any:
    """Protobuf has only floats, and gives the keys of a map in any order."""
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return [*map(_plain, value)] if isinstance(value, list) else value
