"""An agent's markdown, from a file or from the API, as a definition."""

import copy
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from perdure.core.agent import AgentDefinition
from perdure.core.model_settings import model_problem
from perdure.core.section import snake_case
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.project.files import check_size
from perdure.project.frontmatter import Document, Location, parse_document
from perdure.project.problems import FileError, Level, Problem, did_you_mean

MAX_PROBLEMS = 50
MODEL_ALIASES = {"inherit": None, "sonnet": "smart", "opus": "smart", "haiku": "fast"}
# Other programs' keys, too far from ours for a guess by spelling.
FOREIGN_KEYS = {
    "allowed_tools": "tools",
    "disallowed_tools": "denied-tools",
    "max_turns": "max-steps",
    "permission_mode": "permissions",
}


@dataclass(slots=True)
class ParsedAgent:
    """`definition` is None if any problem is an error."""

    file: str
    definition: AgentDefinition | None = None
    problems: list[Problem] = field(default_factory=list)
    document: Document = field(default_factory=Document)
    line: int = 1  # Where the definition starts.

    def add(self, level: Level, message: str, *where: str | int) -> None:
        line = self.document.lines.get(_locate(self.document.data, where), self.line)
        self.problems.append(Problem(self.file, line, level, message))


def parse_agent(text: str, agent_id: str, settings: Settings, file: str = "") -> ParsedAgent:
    """Never raises. Names of tools, skills and delegates are checked later, against a project."""
    parsed = ParsedAgent(file or f"{agent_id}.md")
    try:
        check_size(len(text.encode(errors="replace")), settings.max_definition_bytes)
        parsed.document = parse_document(text, settings.max_nesting)
    except FileError as error:
        parsed.problems.append(Problem(parsed.file, error.line, "error", error.message))
        return parsed
    data = dict(parsed.document.data)
    if not data and not parsed.document.body:
        parsed.add("warning", "The file is empty, so this agent has no instructions.")
    if data.pop("id", agent_id) != agent_id:
        parsed.add("warning", f"The key 'id' is ignored: this agent's id is {agent_id!r}.", "id")
    if data.pop("system", None) is not None:
        message = "The key 'system' is ignored: write the prompt below the frontmatter."
        parsed.add("warning", message, "system")
    for key in data:
        if key.lower() == "model":
            data[key] = _choose_model(data[key], settings, parsed)
    parsed.definition = _validate(data | {"id": agent_id, "system": parsed.document.body}, parsed)
    check_definition(parsed, settings)
    return parsed


def check_definition(parsed: ParsedAgent, settings: Settings) -> None:
    """Add what is wrong with a definition in itself, whatever it was written in."""
    if (agent := parsed.definition) is None:
        return
    if not agent.id.isprintable() or "/" in agent.id or len(agent.id) > settings.max_id_length:
        limit = settings.max_id_length
        parsed.add("error", f"An agent's id is at most {limit} printable characters, with no /.")
        parsed.definition = None
    if agent.model and (problem := model_problem(agent.model, settings)):
        parsed.add("warning", problem, "model")
    for index, model in enumerate(agent.allowed_models):
        if problem := model_problem(model, settings):
            parsed.add("warning", problem, "allowed_models", index)
    if agent.self_improvement and agent.skills is False:
        message = "self-improvement does nothing with `skills: false`. Write `skills: []`."
        parsed.add("warning", message, "self_improvement")
    if agent.fails_closed:
        message = (
            "denied-tools with `tools: true` disables every project tool. "
            "To allow all except some, list those under tool-policy.excluded."
        )
        parsed.add("warning", message, "denied_tools")


def _choose_model(value: object, settings: Settings, parsed: ParsedAgent) -> object:
    def unalias(name: str) -> str | None:
        return name if name in settings.models else MODEL_ALIASES.get(name.lower(), name)

    if isinstance(value, list) and value and all(isinstance(name, str) for name in value):
        usable = (n for n in value if not model_problem(unalias(n) or "auto", settings))
        chosen = next(usable, value[0])
        if len(value) > 1:
            parsed.add("warning", f"An agent has one model; {chosen!r} is taken.", "model")
        value = chosen
    return unalias(value) if isinstance(value, str) else value


def _validate(data: Json, parsed: ParsedAgent) -> AgentDefinition | None:
    """Unknown keys are warnings, so take them out and try again."""
    try:
        return AgentDefinition.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
    data = copy.deepcopy(data)
    unknown: list[Location] = []
    invalid: dict[Location, ErrorDetails] = {}
    for fault in faults:
        twice = [fault["ctx"]["key"]] if fault["type"] == "spelled_twice" else []
        where = _locate(data, (*fault["loc"], *twice))
        if fault["type"] == "extra_forbidden" and where[-1:] == fault["loc"][-1:]:
            unknown.append(where)
        else:
            invalid.setdefault(where, fault)
    # A value that fits no member of a union fails once for each. The deepest failure says most.
    parents = {where[:end] for where in [*unknown, *invalid] for end in range(len(where))}
    errors = {where: fault for where, fault in invalid.items() if where not in parents}
    for where in unknown[:MAX_PROBLEMS]:
        parsed.add("warning", _unknown_key(where), *where)
    for where, fault in list(errors.items())[:MAX_PROBLEMS]:
        parsed.add("error", _invalid_value(where, fault), *where)
    if (unlisted := len(unknown[MAX_PROBLEMS:]) + max(len(errors) - MAX_PROBLEMS, 0)) > 0:
        parsed.add("warning", f"{unlisted} more problems are not listed.")
    if errors or not unknown:
        return None
    for *path, key in unknown:
        section: Any = data
        for step in path:
            section = section[step]
        section.pop(key, None)
    return _validate(data, parsed)


def _locate(data: Any, loc: Location) -> Location:
    """A place in the model, as the file spells it. Steps that the file lacks are skipped."""
    where: list[str | int] = []
    for step in loc:
        if isinstance(data, dict):
            if isinstance(step, int):  # A map that stands for a list.
                step = next(islice(data, step, None), step)
            elif step not in data:
                step = next((key for key in data if snake_case(key) == step), step)
            found = step in data
        else:
            found = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if found:
            where.append(step)
            data = data[step]
    return tuple(where)


def _unknown_key(where: Location) -> str:
    key = snake_case(str(where[-1]))
    known = list(AgentDefinition.model_fields)
    if len(where) > 1:
        kind = AgentDefinition.model_fields[snake_case(str(where[0]))].annotation
        sections = [k for k in (kind, *get_args(kind)) if isinstance(k, type(BaseModel))]
        known = [name for section in sections for name in getattr(section, "model_fields", ())]
    ending = did_you_mean(key.replace("_", "-"), [name.replace("_", "-") for name in known])
    if len(where) == 1 and key in FOREIGN_KEYS:
        ending = f"; did you mean {FOREIGN_KEYS[key]!r}?"
    return f"The key {'.'.join(map(str, where))!r} is unknown and is ignored{ending}"


def _invalid_value(where: Location, fault: ErrorDetails) -> str:
    if fault["type"] == "spelled_twice":
        return fault["msg"]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "model_type":
        message = "Input should be a map of keys to values"
    elif fault["type"] == "missing":
        message = f"{fault['loc'][-1]} is missing"
    return f"{'.'.join(map(str, where))}: {message}."
