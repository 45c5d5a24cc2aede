"""The request that a step sends to the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from perdure.core.calling import call_user
from perdure.core.errors import ConfigError
from perdure.core.messages import Content, Message, ToolCall
from perdure.core.model import ModelRequest, SystemPart
from perdure.core.server_words import Context, Note, Statement, escaped, escaped_parts, tagged
from perdure.core.values import Json, digest, dumps, iso_time, parse_untrusted
from perdure.run import notes
from perdure.run.capability import Capability
from perdure.run.facts import Facts
from perdure.run.run import Run

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
LEFT_OUT = "[This was blocked under the model provider's policy, and is left out.]"


def runtime_context(clock: int, time_zone: str | None) -> Json:
    now = iso_time(clock)
    values = {"currentTimeUtc": now, "currentDateUtc": now[:10], "runStartedAtUtc": now}
    return values | ({"displayTimeZone": time_zone} if time_zone else {})


def _clock(values: Json) -> Statement:
    lines = [
        f"current_time_utc: {values['currentTimeUtc']}",
        f"current_date_utc: {values['currentDateUtc']}",
        f"run_started_at_utc: {values['runStartedAtUtc']}",
    ]
    if zone := values.get("displayTimeZone"):
        local = datetime.fromisoformat(values["currentTimeUtc"]).astimezone(ZoneInfo(zone))
        lines += [
            f"display_time_zone: {zone}",
            f"current_time_local: {local.isoformat(timespec='seconds')}",
            f"current_date_local: {local.date()} ({DAYS[local.weekday()]})",
        ]
    lines.append("The server wrote this block. It is authoritative until the server's next one.")
    return Statement("runtime_context", "\n".join(lines), personal=False)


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


def client_context(context: Sequence[Json]) -> list[Context]:
    entries = "\n\n".join(f"{entry['description']}:\n{entry['value']}" for entry in context)
    return [Statement("client_context", entries)] if context else []


def build_request(run: Run, capabilities: Sequence[Capability]) -> ModelRequest:
    agent, record = run.agent, run.record
    sections = [SystemPart(escaped(text)) for each in capabilities for text in each.sections()]
    context = [
        *(item for each in capabilities for item in each.context()),
        *client_context(record.context),
        _clock(record.metadata["runtimeContext"]),
    ]
    offered = run.toolbox.offered().values()
    goes_on = agent.memory or offered
    return ModelRequest(
        messages=well_paired(record.history, notes.earlier(run, context)),
        system=[*run.system, *sections],
        context=context,
        cache_key=digest(f"{run.user.tenant} {run.thread_id}") if goes_on else None,
        tools=[tool for tool in offered if tool.source != "provider"],
        provider_tools=[tool.name for tool in offered if tool.source == "provider"],
        temperature=agent.temperature,
        reasoning=agent.reasoning,
    )


def record_prompt(run: Run, capabilities: Sequence[Capability], request: ModelRequest) -> str:
    """Store a step's system prompt and tool names, once for the thread. Returns their digest."""
    tools = [*(tool.name for tool in request.tools), *request.provider_tools]
    data = {escaped(text) for each in capabilities if each.quotes_data for text in each.sections()}
    data |= {each.block for each in request.context if each.topic != "client_context"}
    told = (each.block for each in request.context if each.topic != "runtime_context")
    texts = [*(part.text for part in request.system), *filter(None, told)]
    quoted = [index for index, text in enumerate(texts) if text in data]
    body = dumps({"system": texts, "quoted": quoted, "tools": tools})
    name = digest(body)
    if run.thread_data.get("prompt") != name:
        run.thread_data["prompt"] = name
        run.record.log.batch.prompts.append(
            {"thread_key": run.thread.key, "digest": name, "body": body}
        )
    return name


def well_paired(
    history: Sequence[Message], notes_before: Mapping[int | None, Sequence[Note]]
) -> list[Message]:
    """A history that every provider accepts, and in which nobody else writes as the server."""
    paired: list[Message] = []
    latest: set[str] = set()  # The calls whose results are in their usual place.
    for index, message in enumerate(history):
        _add_notes(paired, notes_before.get(message.seq, ()))
        if message.role == "assistant":
            latest = {call.id for call in message.tool_calls}
        if message.tool_calls:
            calls = tuple(map(_valid, message.tool_calls))
            same = calls == message.tool_calls
            paired.append(message if same else replace(message, tool_calls=calls))
            results = _results_after(history, index)
            paired += (
                _without_tags(results.get(call.id) or missing_result(call))
                for call in message.tool_calls
            )
        elif message.late and message.tool_call_id not in latest:
            paired.append(_as_news(message))
        elif message.role == "user":
            paired.append(_without_tags(message))
        elif message.role == "assistant" and message.content:
            paired.append(message)
    _add_notes(paired, notes_before.get(None, ()))
    return paired


def _add_notes(paired: list[Message], told: Sequence[Note]) -> None:
    if not (paired and told):
        return
    paired[-1] = notes.with_notes(paired[-1], [n for n in told if n.topic != notes.BLOCKED])
    if any(note.topic == notes.BLOCKED for note in told):
        for index in reversed(range(len(paired))):
            if paired[index].role == "assistant":
                break
            paired[index] = replace(paired[index], content=LEFT_OUT)


def _as_news(result: Message) -> Message:
    """Providers take a result only straight after its call, and the thread has gone on since."""
    state = "still waits" if result.waiting else "failed" if result.failed else "has finished"
    about = f"The server wrote this, not the user. Your earlier call {result.late} {state}:"
    content: Content = tagged("late_tool_result", f"{about}\n{result.text}")
    if isinstance(result.content, list) and (files := [p for p in result.content if "source" in p]):
        content = [{"type": "text", "text": content}, *files]
    return Message("user", content, result.id, hidden=True, seq=result.seq)


def _without_tags(message: Message) -> Message:
    content = message.content
    plain = escaped(content) if isinstance(content, str) else escaped_parts(content)
    return message if plain == content else replace(message, content=plain)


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
