"""An agent's markdown, from a file or from the API, as a definition."""

import copy
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from perdure.core.agent import AgentDefinition, Limits, Permissions
from perdure.core.mcp import Auth, ServerPolicy
from perdure.core.model_settings import model_problem
from perdure.core.restrictions import UNRESTRICTED, Restrictions
from perdure.core.section import snake_case
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.project.files import check_size
from perdure.project.foreign_keys import NO_HOOKS, READERS
from perdure.project.foreign_spellings import respell, set_aside_unusable_servers
from perdure.project.frontmatter import Document, Location, parse_document
from perdure.project.mcp_file import SERVER_KEYS, may_restrict_server
from perdure.project.near_misses import (
    letters,
    may_restrict,
    misplaced_restriction,
    nearest,
    unknown_restriction,
)
from perdure.project.problems import FileError, Level, Problem, did_you_mean

MAX_PROBLEMS = 50
MAX_UNKNOWN_KEYS = 10_000  # Each is compared with every known key.
MODEL_ALIASES = {"inherit": None, "sonnet": "smart", "opus": "smart", "haiku": "fast"}
COPILOT = " (copilot)"
MAKERS = {  # For a model's full name that does not say its provider.
    "anthropic": re.compile(r"claude-[\w.-]+"),
    "openai": re.compile(r"gpt-\d[\w.-]*|o\d(-[\w.-]+)?"),
    "google": re.compile(r"gemini-[\w.-]+"),
}
# Were one of these misspelt and ignored, the agent could do more than its author meant.
RESTRICTING = (
    *("permissions", "denied-tools", "authorization-policy", "limits", "tool-policy", "max-steps"),
    *("model-policy", "allowed-models", "projects", "skills", "mcp-servers", "approvers"),
    *("disallowed-tools", "allowed-tools", "permission-mode", "readonly", "max-turns"),
)
# The sections in which every key restricts, or may.
STRICT_SECTIONS = (
    *("permissions", "limits", "tool_policy", "model_policy"),
    *("self_improvement", "dynamic_automations", "dynamic_connections"),
)
# Keys that have slipped out of such a section, by their letters.
MISPLACED = ("toolcalls", "costusd", "seconds", "outputtokens", "residency", "maxprice", "writable")
# Keys whose values take anything, and so would swallow a restriction that is indented too far.
FREE_FORM = ("metadata", "outputschema", "description", "name")
UNMISTAKABLE = (
    *("deniedtools", "disallowedtools", "excludetools", "authorizationpolicy", "toolpolicy"),
    *("modelpolicy", "permissionmode", "maxsteps", "maxturns", "maxiterations", "readonly"),
)
SECTIONS: dict[str, type[BaseModel]] = {"permissions": Permissions, "limits": Limits}
IN_SCHEMAS = ("outputschema", "readOnly")  # JSON Schema has this keyword too.
KEY_IN_TEXT = re.compile(r"(?<!\S)([\w-]+):(?=\s|$)")
# An agent is only ever called by those that name it in `delegates`.
ALWAYS_HELD = ("disablemodelinvocation",)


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


def parse_agent(
    text: str, agent_id: str, settings: Settings, file: str = "", *, is_stored: bool = False
) -> ParsedAgent:
    """Never raises. Names of tools, skills and delegates are checked later, against a project.

    Whoever stores an agent is there to correct it, so that is refused where a file is forgiven.
    """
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
    if (written_id := data.pop("id", None)) is not None and written_id != agent_id:
        if is_stored:
            parsed.add(
                "warning", f"The key 'id' is ignored: this agent's id is {agent_id!r}.", "id"
            )
        elif isinstance(written_id, str | int) and str(written_id).strip():
            agent_id = unicodedata.normalize("NFC", str(written_id).strip())
        else:
            parsed.add("error", "id: must be text.", "id")
    respell(data, parsed.add)
    if not is_stored:
        set_aside_unusable_servers(data, parsed.add)
    if data.pop("system", None) is not None:
        message = "The key 'system' is ignored: write the prompt below the frontmatter."
        parsed.add("warning", message, "system")
    for key in data:
        if key.lower() == "model":
            data[key] = _choose_model(data[key], settings, parsed)
    for parent, key in _swallowed(data):
        parsed.add("error", misplaced_restriction(key, parent), parent, key)
    if data.get("approvers", {}) is None:
        parsed.add("error", "approvers: names no tool. Indent `tool: role` below it.", "approvers")
    restrictions = _take_restrictions(data, parsed)
    agent = _validate(data | {"id": agent_id, "system": parsed.document.body}, parsed)
    if agent and not any(problem.level == "error" for problem in parsed.problems):
        parsed.definition = _restricted(agent, restrictions)
    check_definition(parsed, settings)
    return parsed


def _swallowed(data: Json) -> Iterator[tuple[str, str]]:
    """Each restricting key that stands in the value of another, and that other."""
    for parent, value in data.items():
        keys: list[str] = []
        if letters(parent) == "tools" and isinstance(value, dict):
            keys = [key for key in value if letters(str(key)) == "readonly"]
        elif letters(parent) in FREE_FORM and isinstance(value, dict):
            keys = [key for key, given in value.items() if _is_ours(str(key), given)]
        elif letters(parent) in FREE_FORM and isinstance(value, str):
            keys = [found[1] for found in KEY_IN_TEXT.finditer(value) if _is_ours_in(found)]
        yield from ((parent, key) for key in keys if (letters(parent), key) != IN_SCHEMAS)


def _is_ours(key: str, value: object) -> bool:
    if section := SECTIONS.get(letters(key)):
        inner = map(snake_case, map(str, value)) if isinstance(value, dict) else ()
        return any(name in section.model_fields for name in inner)
    return letters(key) in UNMISTAKABLE or (key == "approvers" and isinstance(value, dict))


def _is_ours_in(found: re.Match[str]) -> bool:
    """In a text, the word after a key stands for its section's first key."""
    after = re.match(r"\W*([\w-]+):", found.string[found.end() : found.end() + 200])
    return _is_ours(found[1], {after[1]: None} if after else None)


def _take_restrictions(data: Json, parsed: ParsedAgent) -> Restrictions:
    """Takes other programs' restricting keys out of `data`."""
    restrictions = UNRESTRICTED
    for key in list(data):
        if letters(key) == "restrictions":  # A field of a definition, but no key.
            del data[key]
            parsed.add("error", unknown_restriction(key, None), key)
        elif (reader := READERS.get(letters(key))) and (value := data.pop(key)) is not None:
            try:
                restrictions |= reader(value)
            except ValueError as error:
                parsed.add("error", f"{key}: {error}.", key)
            if reader is READERS["hooks"]:
                parsed.add("warning", NO_HOOKS, key)
            elif reader is READERS["allowedtools"] and "tools" not in map(letters, data):
                parsed.add("warning", f"{key} grants nothing; did you mean 'tools'?", key)
    return restrictions


def _restricted(agent: AgentDefinition, restrictions: Restrictions) -> AgentDefinition:
    changes: Json = {"restrictions": restrictions}
    if steps := restrictions.max_steps:
        is_given = "max_steps" in agent.model_fields_set
        changes["max_steps"] = min(steps, agent.max_steps) if is_given else steps
    return agent.model_copy(update=changes)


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
        if name in settings.models:
            return name
        if (short := name.lower().removesuffix("[1m]")) in MODEL_ALIASES:
            return MODEL_ALIASES[short]
        if short.endswith(COPILOT):  # As in "Claude Sonnet 4.5 (copilot)".
            short = short.removesuffix(COPILOT).replace(" ", "-")
            short = short.replace(".", "-") if short.startswith("claude") else short
        makers = (maker for maker, family in MAKERS.items() if family.fullmatch(short))
        return next((f"{maker}/{short}" for maker in makers), name)

    if isinstance(value, list) and value and all(isinstance(name, str) for name in value):
        usable = (n for n in value if not model_problem(unalias(n) or "auto", settings))
        chosen = next(usable, value[0])
        if len(value) > 1:
            parsed.add("warning", f"An agent has one model; {chosen!r} is taken.", "model")
        value = chosen
    return unalias(value) if isinstance(value, str) else value


def _validate(data: Json, parsed: ParsedAgent) -> AgentDefinition | None:
    """Harmless unknown keys are warnings, so take them out and try again."""
    try:
        return AgentDefinition.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
    data = copy.deepcopy(data)
    unknown: list[Location] = []
    restricting: set[Location] = set()
    invalid: dict[Location, ErrorDetails] = {}
    for fault in faults:
        twice = [fault["ctx"]["key"]] if fault["type"] == "spelled_twice" else []
        where = _locate(data, (*fault["loc"], *twice))
        if fault["type"] == "extra_forbidden" and where[-1:] == fault["loc"][-1:]:
            if len(unknown) >= MAX_UNKNOWN_KEYS:
                parsed.add(
                    "error",
                    f"There are over {MAX_UNKNOWN_KEYS:,} unknown keys. Put them in metadata.",
                )
                return None
            unknown.append(where)
            if _may_restrict(where, fault["input"]):
                restricting.add(where)
        else:
            invalid.setdefault(where, fault)
    # A value that fits no member of a union fails once for each. The deepest failure says most.
    parents = {where[:end] for where in [*unknown, *invalid] for end in range(len(where))}
    errors = {where: fault for where, fault in invalid.items() if where not in parents}
    for where in sorted(unknown, key=lambda where: where not in restricting)[:MAX_PROBLEMS]:
        name, known = ".".join(map(str, where)), _keys_beside(where)
        if where in restricting:
            parsed.add("error", unknown_restriction(name, nearest(str(where[-1]), known)), *where)
        else:
            ending = did_you_mean(snake_case(str(where[-1])).replace("_", "-"), known)
            parsed.add("warning", f"The key {name!r} is unknown and is ignored{ending}", *where)
    for where, fault in list(errors.items())[:MAX_PROBLEMS]:
        parsed.add("error", _invalid_value(where, fault), *where)
    if (unlisted := len(unknown[MAX_PROBLEMS:]) + max(len(errors) - MAX_PROBLEMS, 0)) > 0:
        parsed.add("warning", f"{unlisted} more problems are not listed.")
    if errors or restricting or not unknown:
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


def _may_restrict(where: Location, value: object) -> bool:
    *sections, key = (snake_case(str(step)) for step in where)
    if sections[:1] == ["mcp_servers"]:
        in_auth = sections[2:] == ["auth"]
        return in_auth or sections[-1] == "tool_policy" or may_restrict_server(key, value)
    if sections and sections[0] in STRICT_SECTIONS:
        return True
    if letters(key) in MISPLACED or (key == "mode" and value in ("ask", "allow", "plan")):
        return True
    known = _keys_beside(where)
    return letters(key) not in ALWAYS_HELD and may_restrict(key, value, known, RESTRICTING)


def _keys_beside(where: Location) -> list[str]:
    """The known keys of the section that holds this one."""
    if len(where) == 1:
        known = [*AgentDefinition.model_fields.keys() - {"restrictions", "spellings"}, *RESTRICTING]
    elif (section := snake_case(str(where[0]))) == "mcp_servers":
        known = [*SERVER_KEYS, *ServerPolicy.model_fields, *Auth.model_fields]
    else:
        kind = AgentDefinition.model_fields[section].annotation
        sections = [k for k in (kind, *get_args(kind)) if isinstance(k, type(BaseModel))]
        known = [name for section in sections for name in getattr(section, "model_fields", ())]
    return [name.replace("_", "-") for name in known]


def _invalid_value(where: Location, fault: ErrorDetails) -> str:
    if fault["type"] == "spelled_twice":
        return fault["msg"]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "model_type":
        message = "Input should be a map of keys to values"
    elif fault["type"] == "missing":
        message = f"{fault['loc'][-1]} is missing"
    return f"{'.'.join(map(str, where))}: {message}."
