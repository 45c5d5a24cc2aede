"""Checks a request against the types of its provider's official SDK. Unknown keys are faults."""

import collections.abc
import functools
import json
import types
import typing

from typing_extensions import get_type_hints, is_typeddict

# Not OpenAI's, and sent only to a compatible server that wrote them itself.
ECHOED = {"reasoning", "reasoning_content", "reasoning_details", "extra_content"}


def check_request(api, body):
    if api == "openai-chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

        messages = [{k: m[k] for k in m.keys() - ECHOED} for m in body["messages"]]
        problem = fault(body | {"messages": messages}, CompletionCreateParamsStreaming)
    elif api == "openai-responses":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        problem = fault(body, ResponseCreateParamsStreaming)
    elif api.startswith("anthropic"):
        problem = _anthropic_fault(api, dict(body))
    else:
        return _check_gemini(dict(body))
    assert not problem, problem
    return None


def _anthropic_fault(api, body):
    if "block_binding" in body.get("thinking", {}):
        from anthropic.types.beta import message_create_params
    else:
        from anthropic.types import message_create_params

    # The SDK no longer lists it, but models up to Claude 4.6 take it.
    assert 0 <= body.pop("temperature", 0) <= 1
    if api == "anthropic-vertex":  # The SDK moves the model into the path.
        assert body.pop("anthropic_version") == "vertex-2023-10-16"
        assert "model" not in body
        body["model"] = "in the path"
    return fault(body, message_create_params.MessageCreateParamsStreaming)


def _check_gemini(body):
    from google.genai import types as gemini

    def check(kind, value):
        kind.model_validate_json(json.dumps(value))

    for content in body.pop("contents"):
        check(gemini.Content, content)
    check(gemini.GenerationConfig, body.pop("generationConfig"))
    check(gemini.Content, body.pop("systemInstruction", {}))
    check(gemini.ToolConfig, body.pop("toolConfig", {}))
    for tool in body.pop("tools", ()):
        check(gemini.Tool, tool)
    check(gemini.GenerateContentConfig, {"continuationToken": body.pop("continuationToken", None)})
    assert not body


@functools.cache
def _fields(kind):
    marked = get_type_hints(kind, include_extras=True)
    required = {key for key, hint in marked.items() if typing.get_origin(hint) is typing.Required}
    return get_type_hints(kind), required


def fault(value, kind, path="body"):
    """Where the value departs from the type, if it does. Pydantic would not enter an Iterable."""
    kind = getattr(kind, "__value__", kind)
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in (object, typing.Any):
        return None
    if origin in (typing.Union, types.UnionType):
        faults = [fault(value, option, path) for option in arguments]
        return (
            max(faults, key=lambda text: text.partition(" ")[0].count(".")) if all(faults) else None
        )
    if origin is typing.Literal:
        return None if value in arguments else f"{path} is not one of {arguments}"
    if is_typeddict(kind) and isinstance(value, dict):
        fields, required = _fields(kind)
        if odd := (value.keys() - fields.keys()) | (required - value.keys()):
            return f"{path} has or lacks {odd} as a {kind.__name__}"
        inner = [(item, fields[key], f"{path}.{key}") for key, item in value.items()]
    elif origin in (dict, collections.abc.Mapping) and isinstance(value, dict):
        inner = [(item, arguments[1], f"{path}.{key}") for key, item in value.items()]
    elif origin not in (None, dict, collections.abc.Mapping) and isinstance(value, list):
        inner = [(item, arguments[0], f"{path}.{index}") for index, item in enumerate(value)]
    else:
        fits = type(value) is kind or (kind, type(value)) == (float, int)
        return None if fits else f"{path} is not a {kind}"
    return next(filter(None, (fault(*each) for each in inner)), None)
