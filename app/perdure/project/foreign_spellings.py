"""Other programs' spellings of an agent's keys, rewritten as ours before they are checked."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from perdure.core.mcp import McpServer, list_servers
from perdure.core.section import snake_case, split_names, switch
from perdure.core.values import Json
from perdure.project.near_misses import letters

Add = Callable[..., None]  # `ParsedAgent.add`

MEMORY_SCOPES = ("user", "project", "local")
HTTP_KEYS = ("url", "serverurl", "httpurl", "headers")
STDIO_KEYS = ("command", "args", "env", "cwd")
TRANSPORT_KEYS = (*HTTP_KEYS, *STDIO_KEYS, "type", "transport", "auth", "oauth")


def respell(data: Json, add: Add) -> None:
    if data.pop("spellings", None) is not None:  # A field of a definition, but no key.
        add("warning", "The key 'spellings' is unknown and is ignored.", "spellings")
    if (memory := _key(data, "memory")) and data[memory] in MEMORY_SCOPES:
        del data[memory]  # Notes that last, in Claude Code. Ours is about one thread's history.
        data.setdefault("remember", True)
    _take_role(data, add)
    _take_default_tools(data, add)
    # Claude Code gives an agent with no `tools` all that its servers have.
    servers = list_servers(data.get("mcpServers"))
    if isinstance(servers, list) and not _key(data, "tools"):
        data["tools"] = [f"{name}/*" for name in map(_id_of, servers) if name]


def _key(data: Json, name: str) -> str | None:
    return next((key for key in data if letters(str(key)) == name), None)


def _id_of(server: object) -> str | None:
    name = server.get("id") if isinstance(server, dict) else server
    return name if isinstance(name, str) and 0 < len(name) <= 100 else None


def _take_role(data: Json, add: Add) -> None:
    if (key := _key(data, "modelpolicy")) and isinstance(data[key], dict) and "role" in data[key]:
        data[key] = policy = dict(data[key])
        role = policy.pop("role")
        if data.get("model") is None:
            data["model"] = role
        elif role not in (None, data["model"]):
            add("warning", f"{key}.role is ignored, since `model` is given.", key, "role")


def _take_default_tools(data: Json, add: Add) -> None:
    """Those that the agent has from its first step."""
    if (key := _key(data, "defaulttools")) is None or (given := data.pop(key)) is None:
        return
    tools_key = _key(data, "tools") or "tools"
    names, tools = split_names(given), split_names(switch(data.get(tools_key)))
    policy_key = _key(data, "toolpolicy") or "tool-policy"
    policy = data.get(policy_key) or {}
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        add("error", f"{key}: must be a list of names.", key)
    elif tools in (True, ["*"]) and isinstance(policy, dict):
        preloaded: Any = split_names(policy.get("preloaded") or [])
        data[policy_key] = policy | {
            "preloaded": preloaded + names if isinstance(preloaded, list) else preloaded
        }
    elif isinstance(tools, dict):
        data[tools_key] = dict.fromkeys(names, True) | tools
    elif tools is None or isinstance(tools, list):
        data[tools_key] = [*(tools or ()), *names]
    elif tools is False:
        add("warning", f"{key} is ignored, since `tools` is false.", key)


def set_aside_unusable_servers(data: Json, add: Add) -> None:
    """Each is switched off in its place. A fault in a restriction is left to be an error."""
    key = next((key for key in data if snake_case(str(key)) == "mcp_servers"), None)
    if key is None or not isinstance(servers := list_servers(data[key]), list):
        return
    usable = [_usable(server, add, key, index) for index, server in enumerate(servers)]
    if usable != servers:
        is_map = isinstance(data[key], dict) and len(data[key]) == len(usable)
        data[key] = dict(zip(data[key], usable, strict=True)) if is_map else usable


def _usable(server: object, add: Add, key: str, index: int) -> object:
    if not isinstance(server, dict) or (name := _id_of(server)) is None:
        return server
    kind = snake_case(str(server.get("type", "")))
    foreign = HTTP_KEYS if kind in ("stdio", "local") else STDIO_KEYS if kind else ()
    if ignored := [each for each in server if letters(str(each)) in foreign]:
        server = {each: value for each, value in server.items() if each not in ignored}
    try:
        McpServer.model_validate(server)
    except ValidationError as error:
        for fault in error.errors():
            about = letters(str(fault["loc"][0])) if fault["loc"] else "transport"
            if about in TRANSPORT_KEYS and fault["type"] != "extra_forbidden":
                why = fault["msg"].removeprefix("Value error, ").rstrip(".")
                place = "".join(f"{step}: " for step in fault["loc"][1:2])
                add(
                    "warning",
                    f"The MCP server {name!r} is left out: {place}{why}.",
                    key,
                    index,
                    *fault["loc"],
                )
                return {"id": name, "disabled": True}
    if ignored:
        message = f"The MCP server {name!r} has the type {kind}, so its {ignored[0]} is ignored."
        add("warning", message, key, index)
    return server
