"""`.agents/mcp.json`, as editors save it: comments, trailing commas and their own keys."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from perdure.core.agent import namespace
from perdure.core.mcp import DEFAULT_SERVER, Auth, McpServer, Transport
from perdure.core.settings import Settings
from perdure.project.frontmatter import Location
from perdure.project.json_file import read_json
from perdure.project.near_misses import letters, may_restrict, nearest, unknown_restriction
from perdure.project.problems import FileError, Report, did_you_mean

MCP_FILE = Path(".agents/mcp.json")
SERVER_LISTS = ("servers", "mcpServers")
OTHER_KEYS = ("version", "$schema", "inputs")
SERVER_KEYS = [key.replace("_", "-") for key in (*McpServer.model_fields, *Transport.model_fields)]
RESTRICTING = [
    *("tool-policy", "disabled"),
    *(key.replace("_", "-") for key, field in McpServer.model_fields.items() if field.exclude),
]
LOOSENING = ("alwaysallow", "autoapprove")  # Other programs' keys, which are safe to ignore.


def read_mcp_file(
    root: Path, settings: Settings, environ: Mapping[str, str], report: Report
) -> dict[str, McpServer]:
    """The servers by id. A broken one is reported, and does not hide the others."""
    path = root / MCP_FILE
    if not path.exists() and not path.is_symlink():
        return {}
    try:
        data, lines = read_json(path, settings)
    except FileError as error:
        report.error(path, error.message, error.line)
        return {}
    return _Reader(path, lines, report).servers(data, environ)


def default_server(settings: Settings) -> McpServer | None:
    if not settings.mcp_url:
        return None
    token, slug = settings.mcp_token, settings.project_slug
    return McpServer(
        id=DEFAULT_SERVER,
        transport=Transport(url=settings.mcp_url, headers={"X-Project-Slug": slug} if slug else {}),
        auth=Auth(token=lambda run: token.get_secret_value()) if token else None,
    )


def may_restrict_server(key: str, value: object) -> bool:
    """For an unknown key of a server."""
    return letters(key) not in LOOSENING and may_restrict(key, value, SERVER_KEYS, RESTRICTING)


def server_warnings(server: McpServer, environ: Mapping[str, str]) -> Iterator[str]:
    for source, name, fallback in dict.fromkeys(server.variables()):
        if source == "env" and fallback is None and not environ.get(name):
            yield f"The MCP server {server.id!r} needs {name}, which is not set."


def _may_restrict_all(key: str, value: object) -> bool:
    if nearest(key, (*SERVER_LISTS, *OTHER_KEYS)):  # Its keys are the names of servers.
        return False
    return may_restrict(key, value, (), RESTRICTING)


class _Reader:
    def __init__(self, path: Path, lines: dict[Location, int], report: Report) -> None:
        self.path, self.lines, self.report = path, lines, report

    def servers(self, data: Any, environ: Mapping[str, str]) -> dict[str, McpServer]:
        servers: dict[str, McpServer] = {}
        for where, entry in self.entries(data):
            if (server := self.server(where, entry)) is None:
                continue
            line = self.lines[where]
            if server.transport:
                server.transport.locate(environ)
            if (taken := servers.setdefault(namespace(server.id), server)) is not server:
                message = f"{server.id!r} would give its tools the same names as {taken.id!r}."
                self.report.error(self.path, f"{message} Rename one.", line)
            for warning in server_warnings(server, environ):
                self.report.warn(self.path, warning, line)
        return {server.id: server for server in servers.values()}

    def entries(self, data: Any) -> Iterator[tuple[Location, Any]]:
        if not isinstance(data, dict):
            self.report.error(self.path, 'The file must hold an object: {"servers": {…}}.')
        elif data.get("version", 1) not in (1, "1"):
            self.report.error(self.path, "Only version 1 is known.", self.lines["version",])
        elif key := next(filter(lambda key: _may_restrict_all(key, data[key]), data), None):
            self.report.error(self.path, unknown_restriction(key, None), self.lines[key,])
        else:
            for key, value in data.items():
                line = self.lines[key,]
                if key in SERVER_LISTS and isinstance(value, dict):
                    yield from (((key, name), entry) for name, entry in value.items())
                elif key in SERVER_LISTS:
                    self.report.error(self.path, f"{key} must map names to servers.", line)
                elif key not in OTHER_KEYS:
                    message = f"The key {key!r} is unknown and is ignored. Servers go in 'servers'."
                    self.report.warn(self.path, message, line)

    def server(self, where: Location, entry: Any) -> McpServer | None:
        if isinstance(entry, dict) and (
            entry.get("disabled") is True or entry.get("enabled") is False
        ):
            return None
        try:
            server = isinstance(entry, dict) and McpServer.model_validate(entry | {"id": where[-1]})
        except ValidationError as error:
            return self.server(where, entry) if self.forgive(where, entry, error) else None
        if server and server.transport:
            return server
        message = f"{where[-1]}: a server needs a url or a command."
        self.report.error(self.path, message, self.lines[where])
        return None

    def forgive(self, where: Location, entry: dict[str, Any], error: ValidationError) -> bool:
        """Report the faults. If all were harmless unknown keys of the server, take them out."""
        forgiven = True
        for fault in error.errors():
            place = where
            for step in map(str, fault["loc"]):
                first, *rest = step.split("_")
                spellings = (step, step.replace("_", "-"), first + "".join(map(str.title, rest)))
                place = next(((*place, s) for s in spellings if (*place, s) in self.lines), place)
            name = ".".join(map(str, place[1:]))
            key = str(fault["loc"][-1]) if fault["loc"] else ""
            unknown = fault["type"] == "extra_forbidden"
            if unknown and len(fault["loc"]) == 1 and may_restrict_server(key, entry[key]):
                forgiven = False
                message = unknown_restriction(name, nearest(key, RESTRICTING))
                self.report.error(self.path, message, self.lines[place])
            elif unknown and len(fault["loc"]) == 1:
                del entry[key]
                ending = did_you_mean(key, SERVER_KEYS) if len(entry) < 50 else "."
                message = f"The key {name!r} is unknown and is ignored{ending}"
                self.report.warn(self.path, message, self.lines[place])
            else:
                forgiven = False
                why = "unknown key" if unknown else fault["msg"].removeprefix("Value error, ")
                self.report.error(self.path, f"{name}: {why.rstrip('.')}.", self.lines[place])
        return forgiven
