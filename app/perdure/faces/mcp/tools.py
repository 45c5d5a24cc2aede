"""An agent as a tool, and a turn as that tool's result."""

import json
import re

from pydantic import Field

from perdure.core.agent import AgentDefinition, json_schema_of
from perdure.core.errors import PerdureError
from perdure.core.values import Json, dumps
from perdure.web.routing import Body
from perdure.web.turns import Turn

FIRST_WITH_LINKS = "2025-06-18"
INPUT_SCHEMA: Json = {
    "type": "object",
    "properties": {
        "input": {"type": "string", "description": "What to ask or tell the agent."},
        "threadId": {
            "type": "string",
            "description": "That of an earlier result, to go on with its conversation.",
        },
    },
    "required": ["input"],
    "additionalProperties": False,
}
POINTER = re.compile(r'"\$ref":"#(?=[/"])')


class Arguments(Body):
    input: str = Field(min_length=1)
    thread_id: str | None = None


def tool_of(agent: AgentDefinition) -> Json:
    name = agent.name or agent.id
    tool: Json = {
        "name": agent.id,
        "title": name,
        "description": agent.description or f"Ask the agent {name}.",
        "inputSchema": INPUT_SCHEMA,
    }
    if (schema := json_schema_of(agent.output_schema)) is not None:
        tool["outputSchema"] = schema if _is_of_object(schema) else _as_field(schema)
    return tool


def _is_of_object(schema: Json) -> bool:
    """Before 2026-07-28, a tool's output could be nothing else."""
    return schema.get("type") == "object"


def _as_field(schema: Json) -> Json:
    inner = json.loads(POINTER.sub(r"\g<0>/properties/result", dumps(schema)))
    dialect = {"$schema": inner.pop("$schema")} if "$schema" in inner else {}
    inner.pop("$id", None)  # Pointers would start from it.
    return dialect | {"type": "object", "properties": {"result": inner}, "required": ["result"]}


def error_result(error: PerdureError) -> Json:
    """For what the calling model can do something about."""
    about = {"code": error.code, **error.details}
    return {"content": [_text(error.message)], "isError": True, "_meta": {"perdure": about}}


def result_of(turn: Turn, agent: AgentDefinition, base_url: str, version: str) -> Json:
    schema, notice = json_schema_of(agent.output_schema), turn.notice(base_url)
    failure, sources = turn.failure or turn.missing_value, turn.sources(base_url)
    result: Json = {"isError": False}
    if failure:
        result["isError"], texts = True, [failure.message]
    elif schema is None:
        texts = ["\n\n".join(filter(None, [turn.text, notice]))]
    elif notice:  # Only an error may lack the value that the tool's schema promises.
        result["isError"], texts = True, [notice]
    else:
        value = turn.result["object"]
        result["structuredContent"] = value if _is_of_object(schema) else {"result": value}
        texts = [dumps(result["structuredContent"])]
    if turn.is_cut_short:
        texts.append("The agent stopped at a limit, so this may be incomplete.")
    links = [
        {
            "type": "resource_link",
            "uri": source["url"],
            "name": source.get("title") or source["url"],
        }
        for source in sources
        if source["url"] and version >= FIRST_WITH_LINKS
    ]
    # A calling model sees no `_meta`.
    result["content"] = [*map(_text, texts), *links, _text(f"threadId: {turn.run.thread_id}")]
    about = turn.summary() | ({"sources": sources} if sources else {})
    result["_meta"] = {"perdure": about | ({"code": failure.code} if failure else {})}
    return result


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
