"""One answer, streamed as each of the four formats would.

A part is text (a string, or a list of its deltas), a Thought or a Call. `stop` is "end",
"length", "refusal", or else the provider's own word.
"""

import json
from dataclasses import dataclass

from tests.models.wire.provider import Answer

FORMATS = ["openai-chat", "openai-responses", "anthropic", "google"]
SIGNATURE = "c2lnbmVkIGJ5IHRoZSBwcm92aWRlcg=="
INPUT, CACHED, OUTPUT = 30, 20, 7


@dataclass
class Thought:
    deltas: list


@dataclass
class Call:
    name: str
    deltas: list
    id: str = ""


def events(api, *parts, stop="end"):
    parts = [[part] if isinstance(part, str) else part for part in parts]
    return list(DIALECTS[api.removesuffix("-vertex")](parts, stop))


def frame(event):
    named = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{named}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


def stream(api, *parts, stop="end"):
    return [frame(event) for event in events(api, *parts, stop=stop)]


def unfinished(api, *parts):
    """The stream up to the event that would say why it stops."""
    return stream(api, *parts)[: {"openai-chat": -3, "anthropic": -2}.get(api, -1)]


def _error(api, status, message):
    if api.startswith("anthropic"):
        kind = "overloaded_error" if status > 400 else "invalid_request_error"
        return {"type": "error", "error": {"type": kind, "message": message}}
    if api.startswith("google"):
        return {"error": {"code": status, "message": message, "status": "UNAVAILABLE"}}
    return {"error": {"message": message, "type": "server_error", "code": None}}


def refusal(api, status, message="Try later.", **headers):
    body = json.dumps(_error(api, status, message)).encode()
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Answer([body], status, "application/json", headers)


def error_event(api, message):
    if api == "openai-responses":
        failed = {"status": "failed", "error": {"code": "server_error", "message": message}}
        return frame({"type": "response.failed", "response": failed})
    return frame(_error(api, 503, message))


def _chat(parts, stop):
    def chunk(reason=None, **delta):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk(role="assistant", content="")
    for index, part in enumerate(parts):
        if isinstance(part, Thought):
            yield from (chunk(reasoning=delta) for delta in part.deltas)
            signed = {"type": "reasoning.encrypted", "data": SIGNATURE, "index": index}
            yield chunk(reasoning_details=[signed])
        elif isinstance(part, Call):
            yield chunk(
                tool_calls=[{"index": index, "id": part.id, "function": {"name": part.name}}]
            )
            for delta in part.deltas:
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": delta}}])
        else:
            yield from (chunk(content=delta) for delta in part)
    yield chunk({"end": "stop", "refusal": "content_filter"}.get(stop, stop))
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT}
    yield {"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": CACHED}}}
    yield "[DONE]"


def _responses(parts, stop):
    yield {"type": "response.created", "response": {"status": "in_progress", "error": None}}
    for index, part in enumerate(parts):
        deltas = getattr(part, "deltas", part)
        whole = "".join(deltas)
        if isinstance(part, Thought):
            kind, item = "reasoning_summary_text", {"type": "reasoning", "summary": []}
            done = {"summary": [{"type": "summary_text", "text": whole}]}
            done["encrypted_content"] = SIGNATURE
        elif isinstance(part, Call):
            kind, done = "function_call_arguments", {"arguments": whole}
            item = {"type": "function_call", "call_id": part.id, "name": part.name, "arguments": ""}
        else:
            kind, item = "output_text", {"type": "message", "role": "assistant", "content": []}
            done = {"content": [{"type": "output_text", "text": whole, "annotations": []}]}
            done["status"] = "completed"
        item["id"] = f"item_{index}"
        yield {"type": "response.output_item.added", "item": item}
        for delta in deltas:
            yield {"type": f"response.{kind}.delta", "item_id": item["id"], "delta": delta}
        yield {"type": "response.output_item.done", "item": item | done}
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    reason = {"length": "max_output_tokens", "refusal": "content_filter", "end": None}
    reason = reason.get(stop, stop)
    response = {"usage": usage, "incomplete_details": reason and {"reason": reason}}
    yield {"type": "response.incomplete" if reason else "response.completed", "response": response}


def _anthropic(parts, stop):
    usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    yield {"type": "message_start", "message": {"usage": usage}}
    yield {"type": "ping"}
    for index, part in enumerate(parts):
        if isinstance(part, Thought):
            block = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": delta} for delta in part.deltas]
            deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        elif isinstance(part, Call):
            block = {"type": "tool_use", "id": part.id, "name": part.name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": d} for d in part.deltas]
        else:
            block = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": delta} for delta in part]
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = {"end": "end_turn", "length": "max_tokens"}.get(stop, stop)
    usage = {"output_tokens": OUTPUT}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _gemini(parts, stop):
    def chunk(part, **fields):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **fields}]}

    signed = {}  # A thought's signature comes on the next call, or else on a last, empty text.
    for part in parts:
        if isinstance(part, Thought):
            yield from (chunk({"text": delta, "thought": True}) for delta in part.deltas)
            signed = {"thoughtSignature": SIGNATURE}
        elif isinstance(part, Call):
            call = {"id": part.id, "name": part.name, "args": json.loads("".join(part.deltas))}
            yield chunk({"functionCall": call, **signed})
            signed = {}
        else:
            yield from (chunk({"text": delta}) for delta in part)
    reason = {"end": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}.get(stop, stop)
    usage = {"promptTokenCount": INPUT, "candidatesTokenCount": OUTPUT}
    usage["cachedContentTokenCount"] = CACHED
    yield chunk({"text": "", **signed}, finishReason=reason) | {"usageMetadata": usage}


DIALECTS = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "google": _gemini,
}
