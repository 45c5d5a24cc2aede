"""Finding a project's agents, tools and skills. One broken file never hides the rest."""

import inspect
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from types import MemberDescriptorType, ModuleType
from typing import Any, TypeVar

from perdure.core.agent import AgentDefinition, namespace
from perdure.core.errors import ConfigError
from perdure.core.function_tool import FunctionTool
from perdure.core.settings import Settings
from perdure.project.agent_file import ParsedAgent, check_definition, parse_agent
from perdure.project.catalog import Catalog, Project
from perdure.project.config_file import read_config_file
from perdure.project.files import entries, named, read_text
from perdure.project.foreign_tools import understood
from perdure.project.mcp_file import default_server, read_mcp_file, server_warnings
from perdure.project.modules import import_files
from perdure.project.problems import FileError, Report
from perdure.project.provided import Provided
from perdure.project.references import (
    check_knowledge,
    check_needs,
    check_project_denials,
    check_references,
)
from perdure.project.settings import SettingsError, load_environ
from perdure.project.skill_file import read_skill, skill_files

__all__ = ["Project", "discover", "discovering"]

T = TypeVar("T")

discovering: ContextVar[bool] = ContextVar("discovering", default=False)

AGENT_FILES = ("agent.md", "agents.md", "agent.py")
MARKDOWN = re.compile(r"(.+?)(?:\.agent)?\.(?:md|markdown)", re.IGNORECASE)
NOT_AGENTS = ("readme", "agents")  # Notes for people, and for their coding assistants.


def discover(root: Path, settings: Settings, provided: Provided) -> Project:
    token = discovering.set(True)
    try:
        return _Discovery(root.resolve(), settings, provided).run()
    finally:
        discovering.reset(token)


class _Discovery:
    def __init__(self, root: Path, settings: Settings, provided: Provided) -> None:
        self.settings = settings
        self.project = Project(root, provided)
        self.report = Report(root)
        self.parsed: list[ParsedAgent] = []
        self.python_agents: dict[Path, str] = {}  # Each file's default id.
        self.homes: dict[Path, Path] = {}  # Each directory agent's folder, and its defining file.
        self.owners: dict[Path, str] = {}  # Those of the folders whose agent has loaded.
        self.sources: dict[tuple[int, str], Path] = {}  # Which file took an id in a catalog.
        self.holders: dict[int, Any] = {}  # The `Agent` of each that was parsed from Python.

    def run(self) -> Project:
        for folder in self.folders("agents"):
            self.scan_agents(folder)
        tool_files: dict[Path, Path | None] = {}
        for folder in self.folders("tools"):
            tool_files |= dict.fromkeys(self.python_files(folder, set()))
        for home in self.homes:
            tool_files |= dict.fromkeys(self.python_files(home / "tools", set()), home)
        modules = import_files([*tool_files, *self.python_agents], self.report)
        self.add_python_agents(modules)
        self.register_agents()
        self.find_owners()
        self.add_tools(modules, tool_files)
        self.add_skills()
        self.add_external_skills()
        self.add_mcp_servers()
        self.understand_tools(tool_files)
        self.drop_unserved()
        check_references(self.parsed, self.project)
        check_knowledge(self.parsed, self.project.root, self.settings)
        self.add_restrictions()
        problems = self.report.problems + [p for parsed in self.parsed for p in parsed.problems]
        self.project.problems = sorted(problems, key=lambda problem: (problem.file, problem.line))
        return self.project

    def folders(self, kind: str) -> list[Path]:
        folders = [(self.project.root / p).resolve() for p in getattr(self.settings.paths, kind)]
        for folder in folders:
            if kind in self.settings.paths.model_fields_set and not folder.is_dir():
                message = f"paths.{kind} names {self.report.name(folder)}, which is not a folder."
                self.report.warn(self.project.root / "perdure.toml", message)
        return list(dict.fromkeys(folders))

    def python_files(self, folder: Path, seen: set[Path]) -> Iterator[Path]:
        for path in entries(folder, self.report):
            if path.suffix == ".py" and path.is_file():
                yield path
            elif path.is_dir() and path.resolve() not in seen:
                seen.add(path.resolve())
                yield from self.python_files(path, seen)

    def scan_agents(self, folder: Path) -> None:
        for path in entries(folder, self.report):
            if path.is_dir():
                self.scan_home(path)
            elif path.suffix == ".py" and path.is_file():
                self.python_agents[path] = _id(path.stem.removesuffix(".agent"))
            elif markdown := MARKDOWN.fullmatch(path.name):
                if markdown[1].lower().partition(".")[0] not in NOT_AGENTS:
                    self.read_agent(path, _id(markdown[1]))
            elif path.name.lower().endswith(".md.txt"):
                self.report.warn(path, "This file is not loaded. Take .txt off its name.")

    def scan_home(self, folder: Path) -> None:
        inside = entries(folder, self.report)
        files = named(inside, *AGENT_FILES)
        if not files:
            if named(inside, "tools", "skills") or any(".md" in p.name.lower() for p in inside):
                message = (
                    "This folder is not loaded, as it has no AGENT.md or agent.py. "
                    "Add one, list the folder in paths.agents, or start its name with _."
                )
                if folder not in [self.project.root / path for path in self.settings.paths.agents]:
                    self.report.warn(folder, message)
            return
        for other in files[1:]:
            self.report.warn(other, f"This file is not loaded: {files[0].name} defines the agent.")
        self.homes[folder] = files[0]
        if files[0].suffix == ".py":
            self.python_agents[files[0]] = _id(folder.name)
        else:
            self.read_agent(files[0], _id(folder.name))

    def read_agent(self, path: Path, agent_id: str) -> None:
        try:
            text = read_text(path, self.settings.max_definition_bytes)
        except FileError as error:
            self.report.error(path, error.message, error.line)
        else:
            self.parsed.append(parse_agent(text, agent_id, self.settings, self.report.name(path)))

    def add_python_agents(self, modules: dict[Path, ModuleType]) -> None:
        seen: set[int] = set()  # An agent belongs to the file that made it, not to its importers.
        for path, module in modules.items():
            if path not in self.python_agents:
                continue
            for variable, value in list(vars(module).items()):
                agent = inspect.getattr_static(value, "definition", None)
                if isinstance(agent, property | MemberDescriptorType):
                    agent = None if isinstance(value, type) else getattr(value, "definition", None)
                if not isinstance(agent, AgentDefinition) or id(value) in seen:
                    continue
                seen.add(id(value))
                if not agent.id:
                    agent = agent.model_copy(update={"id": self.python_agents[path]})
                    value.definition = agent
                parsed = ParsedAgent(self.report.name(path), agent, line=_line_of(path, variable))
                check_definition(parsed, self.settings)
                self.parsed.append(parsed)
                self.holders[id(parsed)] = value

    def register_agents(self) -> None:
        """Agents that clash are all refused: serving either might be serving the wrong one."""
        groups: dict[str, list[tuple[ParsedAgent, AgentDefinition]]] = defaultdict(list)
        for parsed in self.parsed:
            if parsed.definition:
                groups[namespace(parsed.definition.id)].append((parsed, parsed.definition))
        for shared, ((first, agent), *rivals) in groups.items():
            if not rivals:
                self.project.agents[agent.id] = agent
            for parsed, rival in rivals:
                clash = f"The id {agent.id!r} is also defined in {first.file}:{first.line}"
                if rival.id != agent.id:
                    clash = (
                        f"The ids {rival.id!r} and {agent.id!r} ({first.file}) "
                        f"would share the namespace {shared!r}"
                    )
                parsed.add("error", f"{clash}. Neither is loaded until one is renamed.")
                parsed.definition = first.definition = None

    def find_owners(self) -> None:
        """A folder belongs to the agent defined in it. In Python, that may have another id."""
        defined: dict[str, list[str]] = defaultdict(list)
        for parsed in self.parsed:
            if parsed.definition:
                defined[parsed.file].append(parsed.definition.id)
        for home, path in self.homes.items():
            ids = defined[self.report.name(path)]
            if _id(home.name) in ids or len(ids) == 1:
                self.owners[home] = _id(home.name) if len(ids) > 1 else ids[0]
            elif ids:
                message = f"No agent here has the id {home.name!r}, so none owns this folder."
                self.report.warn(path, message)

    def add_tools(self, modules: dict[Path, ModuleType], files: dict[Path, Path | None]) -> None:
        holders: dict[int, set[Path | None]] = defaultdict(set)
        found: list[tuple[Path, Path | None, FunctionTool[Any, Any]]] = []
        for path, module in modules.items():
            if path not in files:
                continue
            home = files[path]
            for variable, value in list(vars(module).items()):
                inner = inspect.getattr_static(value, "__wrapped__", None)
                if isinstance(inner, FunctionTool) and type(value) is not FunctionTool:
                    message = f"Put @tool above the other decorators of {variable!r}."
                    self.report.error(path, message, _line_of(path, variable))
                if not issubclass(type(value), FunctionTool):
                    continue
                # Importing a tool does not register it again, nor make an agent's own tool public.
                earlier = holders[id(value)]
                if not earlier or (home and not earlier & {None, home}):
                    found.append((path, home, value))
                    earlier.add(home)
        for path, home, function in sorted(found, key=lambda entry: entry[1] is not None):
            if home is None or home in self.owners:
                self.add_tool(path, self.owners[home] if home else None, function)

    def add_tool(self, path: Path, owner: str | None, function: FunctionTool[Any, Any]) -> None:
        code = getattr(inspect.unwrap(function.function), "__code__", None)
        line = code.co_firstlineno if code and code.co_filename == str(path) else 1
        try:
            tool = function.tool
        except ConfigError as error:
            self.report.error(path, error.message, line)
            return
        if owner:
            tool = replace(tool, name=_owned_id(owner, tool.name), aliases=(tool.name,))
        self.add(self.project.tool_catalog, tool.name, tool, owner, function.name, path, line)

    def add_mcp_servers(self) -> None:
        project = self.project
        try:
            environ = load_environ(project.root)
        except SettingsError:  # Whoever loaded the settings has been told.
            environ = dict(os.environ)
        project.mcp_servers = read_mcp_file(project.root, self.settings, environ, self.report)
        project.default_server = default_server(self.settings)
        for parsed in self.parsed:
            servers = parsed.definition.mcp_servers if parsed.definition else None
            for index, server in enumerate(servers or ()):
                for warning in server_warnings(server, environ):
                    parsed.add("warning", warning, "mcp_servers", index)

    def understand_tools(self, tool_files: Iterable[Path]) -> None:
        broken = {problem.file for problem in self.report.problems if problem.level == "error"}
        self.project.has_broken_tools = not broken.isdisjoint(map(self.report.name, tool_files))
        for parsed in self.parsed:
            if parsed.definition:
                parsed.definition = agent = understood(parsed.definition, self.project)
                self.project.agents[agent.id] = agent
                if holder := self.holders.get(id(parsed)):
                    holder.definition = agent
                else:
                    self.project.markdown_agents.add(agent.id)

    def drop_unserved(self) -> None:
        for parsed in self.parsed:
            if (agent := parsed.definition) and not check_needs(parsed, self.project):
                del self.project.agents[agent.id]
                parsed.definition = None

    def add_restrictions(self) -> None:
        project = self.project
        if (restrictions := read_config_file(project.root, self.settings, self.report)) is None:
            project.restrictions_unreadable = True
            project.agents.clear()
        else:
            project.restrictions = restrictions
            check_project_denials(project, self.settings, self.report)

    def add_skills(self) -> None:
        seen: set[Path] = set()
        for folder in self.folders("skills"):
            for path in skill_files(folder, self.report, seen):
                self.add_skill(path, _id(path.parent.name), None)
        for home, owner in self.owners.items():
            for path in named(entries(home, self.report), "skill.md")[:1]:
                self.add_skill(path, owner, owner)
            for path in skill_files(home / "skills", self.report, set()):
                self.add_skill(path, _owned_id(owner, _id(path.parent.name)), owner)

    def add_external_skills(self) -> None:
        for parsed in self.parsed:
            if not (agent := parsed.definition) or not agent.self_improvement:
                continue
            found = self.project.external_skills[agent.id] = {}
            for index, name in enumerate(agent.self_improvement.external_dirs):
                folder = self.project.root / os.path.expanduser(name)
                where = ("self_improvement", "external_dirs", index)
                if not os.path.isdir(folder):
                    parsed.add("warning", f"{name!r} is not a folder.", *where)
                    continue
                for path in skill_files(folder, self.report, set()):
                    skill_id = _id(path.parent.name)
                    if skill_id in found or self.project.resolve_skill(agent.id, skill_id):
                        message = f"The skill {skill_id!r} in {name} is left out: its id is taken."
                        parsed.add("warning", message, *where)
                    elif skill := read_skill(path, skill_id, agent.id, self.settings, self.report):
                        found[skill_id] = skill

    def add_skill(self, path: Path, skill_id: str, owner: str | None) -> None:
        if skill := read_skill(path, skill_id, owner, self.settings, self.report):
            self.add(
                self.project.skill_catalog, skill_id, skill, owner, _id(path.parent.name), path
            )

    def add(
        self,
        catalog: Catalog[T],
        item_id: str,
        item: T,
        owner: str | None,
        short_name: str,
        path: Path,
        line: int = 1,
    ) -> None:
        if item_id in catalog.all:
            other = self.report.name(self.sources[id(catalog), item_id])
            self.report.error(path, f"The id {item_id!r} is taken by {other}. Rename one.", line)
            return
        if owner is not None and short_name in catalog.unowned:
            other = self.report.name(self.sources[id(catalog), short_name])
            message = f"For {owner!r}, the name {short_name!r} means this one and shadows {other}."
            self.report.warn(path, message, line)
        self.sources[id(catalog), item_id] = path
        catalog.add(item_id, item, owner, short_name)


def _id(file_name: str) -> str:
    """macOS writes é in a file's name as two characters, where people type one."""
    return unicodedata.normalize("NFC", file_name)


def _owned_id(owner: str, name: str) -> str:
    return f"{namespace(owner)}--{name}"


def _line_of(path: Path, variable: str) -> int:
    """Where a file binds a name."""
    return _bindings(path, path.stat().st_mtime_ns).get(variable, 1)


@lru_cache(maxsize=1)
def _bindings(path: Path, modified: int) -> dict[str, int]:
    lines = enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1)
    binding = re.compile(r"(?:(?:async )?def )?(\w+) *[:=(]")
    return {match[1]: number for number, line in lines if (match := binding.match(line))}
