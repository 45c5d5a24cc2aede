"""Finding cases' files and reading them. Every mistake is told at once, with its line."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from perdure.core.agent import delegate_tool
from perdure.core.denials import names_of, unmatched
from perdure.core.errors import ConfigError
from perdure.core.section import Section, snake_case
from perdure.core.settings import Settings
from perdure.features.evals.case import Case, Earlier, Expect, Person, Stated
from perdure.project.catalog import Project
from perdure.project.files import entries, read_text
from perdure.project.frontmatter import Document, Location, parse_yaml
from perdure.project.problems import FileError, Report, did_you_mean

FOLDER = "evals"
SUFFIXES = (".yaml", ".yml")
# Places whose value is text even if it looks like a number or has a #. A list's items are `*`.
TEXT = re.compile(
    r"agent|project|user(\.(id|tenant))?|history\.\*\.(user|assistant)|context\.\*\.\w+"
    r"|expect\.(contains|not_contains|matches|rubric)(\.\*)?"
    r"|(tools(\.\*)?|history\.\*\.call)\.(result|error)"
)
KEYS_AT: dict[str, type[Section]] = {"": Case, "expect": Expect, "history": Earlier, "user": Person}


def load_cases(paths: Sequence[Path], project: Project, settings: Settings) -> list[Case]:
    report, home = Report(Path.cwd()), project.root / FOLDER
    cases = []
    found = (file for path in paths or [home] for file in _files(path, report, named=True))
    for file in dict.fromkeys(Path(os.path.abspath(file)) for file in found):
        try:
            text = read_text(file, settings.max_request_bytes)
            document = parse_yaml(text, ("input", "description"), settings.max_nesting)
        except FileError as error:
            report.error(file, error.message, error.line)
            continue
        if case := _case(document, file, project, report):
            base = home if file.is_relative_to(home) else project.root
            cases.append(case.named(Path(os.path.relpath(file, base)).with_suffix("").as_posix()))
            if [each.name for each in cases].count(case.name) > 1:
                report.error(file, f"Another file is the case {case.name!r} too. Rename one.")
    if report.problems:
        raise ConfigError("No case was run.\n" + "\n".join(map(str, report.problems)))
    if not cases:
        where = ", ".join(report.name(path) for path in paths or [home])
        raise ConfigError(f"There are no cases in {where}. A case is a file that ends in .yaml.")
    return cases


def _files(path: Path, report: Report, named: bool = False) -> Iterator[Path]:
    if path.is_dir() and (named or not path.is_symlink()):
        for entry in entries(path, report):
            yield from _files(entry, report)
    elif path.suffix.lower() in SUFFIXES or (named and path.exists()):
        yield path
    elif named and path.name != FOLDER:
        report.error(path, "There is no such file or folder.")
    elif path.with_suffix("").suffix.lower() in SUFFIXES and path.suffix.lower() == ".txt":
        report.error(path, "An editor has added .txt to this name. Take it off.")


def _case(document: Document, file: Path, project: Project, report: Report) -> Case | None:
    data = _with_text(document.data, (), document)
    if "agent" not in data:
        only = [*project.agents] if len(project.agents) == 1 else []
        if agent := next(
            iter([p.name for p in file.parents if p.name in project.agents] + only), ""
        ):
            data["agent"] = agent
    try:
        case = Case.model_validate(data)
    except ValidationError as error:
        for fault in error.errors():
            report.error(file, _explain(fault), _line(document, fault["loc"]))
        return None
    for key, message in _unknown_tools(case, project):
        report.error(file, message, _line(document, key))
    return case


def _with_text(value: Any, where: Location, document: Document) -> Any:
    if isinstance(value, dict):
        return {key: _with_text(each, (*where, key), document) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_text(each, (*where, at), document) for at, each in enumerate(value)]
    place = ".".join(snake_case(part) if isinstance(part, str) else "*" for part in where)
    return document.written.get(where, value) if TEXT.fullmatch(place) else value


def _line(document: Document, where: Location) -> int:
    """Of the nearest place that is in the file, whichever way its keys are spelled."""

    def spelled(place: Location) -> Location:
        return tuple(snake_case(part) if isinstance(part, str) else part for part in place)

    lines = {spelled(place): line for place, line in document.lines.items()}
    nearest = (lines.get(spelled(where[:depth])) for depth in range(len(where), 0, -1))
    return next(filter(None, nearest), 1)


def _explain(fault: ErrorDetails) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str) and "[" not in part]
    where = ".".join(keys).replace("_", "-")
    if fault["type"] == "extra_forbidden":
        section = KEYS_AT.get(".".join(keys[:-1]), Stated)
        known = [(f.alias or name).replace("_", "-") for name, f in section.model_fields.items()]
        if section is Case and snake_case(keys[-1]) in Expect.model_fields:
            return f"{where}: This belongs under `expect`. Indent it."
        return f"{where}: There is no such key{did_you_mean(keys[-1].lower(), known)}"
    if fault["type"] == "missing":
        hint = " Name it, or put the case in a folder of its name." if where == "agent" else ""
        return f"`{where}` is missing.{hint}"
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "model_type":
        message = "must be lines of `key: value`"
    return f"{where}: {message}." if where else f"{message}."


def _unknown_tools(case: Case, project: Project) -> Iterator[tuple[Location, str]]:
    """One that is misspelt would pass `not-calls` for ever. MCP servers are not asked."""
    inline = (tool for agent in project.agents.values() for tool in agent.inline_tools)
    tools = [*project.tools.values(), *project.provided.tools, *inline]
    known = {name for tool in tools for name in names_of(tool)}
    known |= {*map(delegate_tool, project.agents), *(t.name for t in case.client_tools or ())}
    known |= {name for agent in project.agents.values() for name in agent.provider_tools}
    expect = case.expect
    named: dict[Location, list[str]] = {
        ("tools",): [stated.name for stated in case.tools],
        ("real_tools",): case.real_tools,
        ("expect", "calls"): [call.name for call in expect.calls or ()],
        ("expect", "not_calls"): [call.name for call in expect.not_calls],
        ("expect", "approval"): [expect.approval] if isinstance(expect.approval, str) else [],
    }
    for where, names in named.items():
        for name in unmatched(names, known):
            is_stored_delegate = name.startswith("agent_") and case.agent not in project.agents
            if "__" not in name and not (is_stored_delegate or project.default_server):
                yield where, f"There is no tool {name!r}{did_you_mean(name, known)}"
