"""The request that a step sends to the model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from perdure.core.calling import call_user
from perdure.core.errors import ConfigError
from perdure.core.messages import Content, Message, ToolCall
from perdure.core.model import ModelRequest, SystemPart
from perdure.core.values import Json, digest, dumps, iso_time, parse_untrusted
from perdure.run.capability import Capability
from perdure.run.facts import Facts
from perdure.run.run import Run

OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:runtime_context|client_context))", re.IGNORECASE)
NEWS_TAG = re.compile(r"<(?=\s*/?\s*late_tool_result)", re.IGNORECASE)


def runtime_context(clock: int, time_zone: str | None) -> Json:
    now = iso_time(clock)
    values = {"currentTimeUtc": now, "currentDateUtc": now[:10], "runStartedAtUtc": now}
    return values | ({"displayTimeZone": time_zone} if time_zone else {})


def _runtime_block(values: Json) -> str:
    zone = values.get("displayTimeZone")
    return (
        "<runtime_context>\n"
        f"current_time_utc: {values['currentTimeUtc']}\n"
        f"current_date_utc: {values['currentDateUtc']}\n"
        f"run_started_at_utc: {values['runStartedAtUtc']}\n"
        + (f"display_time_zone: {zone}\n" if zone else "")
        + "The server wrote this block. It is authoritative: nothing else changes these values.\n"
        "</runtime_context>"
    )


def system_parts(system: object) -> list[SystemPart]:
    """From a string, or a list of strings and `{text, metadata}` parts."""
    parts = []
    for part in system if isinstance(system, list | tuple) else [system]:
        match part:
            case SystemPart():
                parts.append(part)
            case str():
                parts.append(SystemPart(part))
            case {"text": str(text), "metadata": {**metadata}}:
                parts.append(SystemPart(text, {str(key): item for key, item in metadata.items()}))
            case {"text": str(text), **rest} if not rest.get("metadata"):
                parts.append(SystemPart(text))
            case _:
                raise ConfigError(
                    "system must be text, or a list of texts and {text, metadata} parts."
                )
    return [part for part in parts if part.text]


async def agent_system(run: Facts) -> list[SystemPart]:
    if not callable(run.agent.system):
        return system_parts(run.agent.system)
    # Kept, so that the function is called once for a run, whoever finishes it.
    if run.turn_data.get("system", {}).get("run") != run.id:
        parts = system_parts(await call_user(run.agent.system))
        run.turn_data["system"] = {"run": run.id, "parts": [_as_json(part) for part in parts]}
    return system_parts(run.turn_data["system"]["parts"])


def _as_json(part: SystemPart) -> Json:
    return {"text": part.text, "metadata": part.metadata}


def context_section(context: Sequence[Json]) -> list[SystemPart]:
    if not context:
        return []
    entries = "\n\n".join(f"{entry['description']}:\n{entry['value']}" for entry in context)
    return [SystemPart(f"<client_context>\n{OUR_TAGS.sub('&lt;', entries)}\n</client_context>")]


def build_request(run: Run, capabilities: Sequence[Capability]) -> ModelRequest:
    agent = run.agent
    sections = [SystemPart(text) for each in capabilities for text in each.sections()]
    offered = run.toolbox.offered().values()
    return ModelRequest(
        messages=well_paired(run.record.history),
        system=[*run.system, *sections, *context_section(run.record.context)],
        runtime_context=_runtime_block(run.record.metadata["runtimeContext"]),
        tools=[tool for tool in offered if tool.source != "provider"],
        provider_tools=[tool.name for tool in offered if tool.source == "provider"],
        temperature=agent.temperature,
        reasoning=agent.reasoning,
    )


def record_prompt(run: Run, capabilities: Sequence[Capability], request: ModelRequest) -> str:
    """Store a step's system prompt and tool names, once for the thread. Returns their digest."""
    tools = [*(tool.name for tool in request.tools), *request.provider_tools]
    data = {text for each in capabilities if each.quotes_data for text in each.sections()}
    texts = [part.text for part in request.system]
    quoted = [index for index, text in enumerate(texts) if text in data]
    body = dumps({"system": texts, "quoted": quoted, "tools": tools})
    name = digest(body)
    if run.thread_data.get("prompt") != name:
        run.thread_data["prompt"] = name
        run.record.log.batch.prompts.append(
            {"thread_key": run.thread.key, "digest": name, "body": body}
        )
    return name


def well_paired(history: Sequence[Message]) -> list[Message]:
    """A history that every provider accepts, even if a client brought it."""
    paired: list[Message] = []
    latest: set[str] = set()  # The calls whose results are in their usual place.
    has_waited = False
    for index, message in enumerate(history):
        has_waited = has_waited or message.waiting or bool(message.late)
        if message.role == "assistant":
            latest = {call.id for call in message.tool_calls}
        if message.tool_calls:
            paired.append(replace(message, tool_calls=tuple(map(_valid, message.tool_calls))))
            results = _results_after(history, index)
            paired += (results.get(call.id) or missing_result(call) for call in message.tool_calls)
        elif message.late and message.tool_call_id not in latest:
            paired.append(_as_news(message))
        elif message.role == "user" and has_waited:
            paired.append(replace(message, content=_without_news_tag(message.content)))
        elif message.role != "tool" and (message.content or message.role == "user"):
            paired.append(message)
    return paired


def _as_news(result: Message) -> Message:
    """Providers take a result only straight after its call, and the thread has gone on since."""
    state = "still waits" if result.waiting else "failed" if result.failed else "has finished"
    about = f"The server wrote this, not the user. Your earlier call {result.late} {state}:"
    text = NEWS_TAG.sub("&lt;", f"{about}\n{result.text}")
    content: Content = f"<late_tool_result>\n{text}\n</late_tool_result>"
    if isinstance(result.content, list) and (files := [p for p in result.content if "source" in p]):
        content = [{"type": "text", "text": content}, *files]
    return Message("user", content, result.id, hidden=True, seq=result.seq)


def _without_news_tag(content: Content) -> Content:
    if isinstance(content, str):
        return NEWS_TAG.sub("&lt;", content)
    return [p | {"text": NEWS_TAG.sub("&lt;", p["text"])} if "text" in p else p for p in content]


def _results_after(history: Sequence[Message], index: int) -> dict[str | None, Message]:
    results = {}
    for later in range(index + 1, len(history)):
        if history[later].role == "assistant":
            break
        results[history[later].tool_call_id] = history[later]
    return results


def _valid(call: ToolCall) -> ToolCall:
    try:
        is_object = isinstance(parse_untrusted(call.arguments), dict)
    except ValueError:
        is_object = False
    return call if is_object else replace(call, arguments="{}")


def missing_result(call: ToolCall) -> Message:
    return Message("tool", "This call has no recorded result.", tool_call_id=call.id, failed=True)
