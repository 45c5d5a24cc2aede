"""`.agents/config.json`: its restrictions bind every agent, and it grants nothing."""

import difflib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from perdure.core.restrictions import UNRESTRICTED, AllowList, Restrictions
from perdure.core.section import snake_case, split_names, switch
from perdure.core.settings import Settings
from perdure.project import foreign_rules
from perdure.project.files import entries, read_text
from perdure.project.foreign_keys import NO_HOOKS, hook_restrictions
from perdure.project.frontmatter import Location
from perdure.project.json_file import read_json
from perdure.project.near_misses import (
    letters,
    may_restrict,
    misplaced_restriction,
    nearest,
    unknown_restriction,
)
from perdure.project.problems import FileError, Report

T = TypeVar("T")

CONFIG_FILE = Path(".agents/config.json")
APPLIED = {
    "permissions": (
        *("mode", "default_mode", "allow", "ask", "deny"),
        *("plan_mode", "require_plan_artifact"),
    ),
    "tools": ("disable",),
    "url_scope": ("deny", "allow"),
    "agent": ("max_steps", "max_turn_cost_usd", "max_session_cost_usd"),
}
RESTRICTING = (*APPLIED.keys() - {"agent"}, "hooks")
# core-agent's other keys, by the section that they stand in.
IGNORED = {
    "": (
        *("model", "path_scope", "tool_output", "subagents", "mock", "otel"),
        *("alerts", "attach", "pricing", "ui", "compaction", "checkpoint", "session", "safety"),
        "content_roots",
    ),
    "permissions": (
        *("use_builtin_allow", "builtin_allow_extras", "approval_timeout", "approval_notify"),
        *("auto", "additional_directories"),
    ),
    "tools": ("wait_and_verify", "call_peer", "spawn_agent"),
    "url_scope": (
        *("max_body_bytes", "timeout_seconds", "headers", "allow_metadata_endpoints"),
        "proxy",
    ),
    "agent": ("display_name", "description", "append_system_prompt", "system_prompt_file"),
}
WIDEN_PATHS = ("allow", "allow_paths")  # In `path_scope`. File tools never leave the workspace.
TOOL_NAME = re.compile(r"(?!\**\.)[\w.*?-]+")  # Not `.env` or `*.pem`.
NAMES_ITS_TOOL = re.compile(r"[\w.*?-]+\s*(:(?!//)|\()")
NO_AGENT = "No agent is served until this is corrected."


def read_config_file(root: Path, settings: Settings, report: Report) -> Restrictions | None:
    """None if there is an error, since nobody can then say what was meant to be forbidden."""
    path = root / CONFIG_FILE
    try:
        if not path.exists() and not path.is_symlink():
            path = next(filter(_is_misnamed, entries(path.parent, report)), path)
            if path.name == CONFIG_FILE.name:
                return UNRESTRICTED
            raise FileError(f"This file is not read: its name must be {CONFIG_FILE.name}.")
        data, lines = read_json(path, settings)
        if not data and not read_text(path, settings.max_definition_bytes).strip():
            raise FileError("The file is empty, as a failed save leaves it. Write {} or delete it.")
        if not isinstance(data, dict):
            raise FileError('The file must hold an object: {"permissions": {…}}.')
    except FileError as error:
        report.error(path, f"{error.message} {NO_AGENT}", error.line)
        return None
    return _Reader(root, lines, report).restrictions(data)


def _is_misnamed(path: Path) -> bool:
    """As a slip or an editor would have it. `config.example.json` and the like are deliberate."""
    name = re.sub(r"(?<=\.json)\.(txt|json)$", "", path.name.lower())
    return bool(difflib.get_close_matches(name, [CONFIG_FILE.name], cutoff=0.9))


class _Reader:
    def __init__(self, root: Path, lines: dict[Location, int], report: Report) -> None:
        self.root, self.lines, self.report = root, lines, report
        self.given: dict[str, tuple[Location, Any]] = {}  # By `section.key`, as we spell it.
        self.failed = False

    def restrictions(self, data: dict[str, Any]) -> Restrictions | None:
        for key, value in data.items():
            self.take(key, value)
        allowed = self.read("permissions.allow", self.patterns) or []
        found = [
            self.read("tools.disable", lambda v: foreign_rules.denying(foreign_rules.rules_in(v))),
            self.read("permissions.deny", self.denied),
            self.read("permissions.ask", lambda v: Restrictions(asked_calls=(*self.patterns(v),))),
            self.read("permissions.mode", lambda mode: _mode(mode, allowed)),
            self.read("permissions.default_mode", lambda mode: _mode(mode, allowed)),
            self.read("permissions.plan_mode", _plan_first),
            self.read("permissions.require_plan_artifact", _plan_first),
            self.read("url_scope.deny", _denied_hosts),
            self.read("url_scope.allow", _only_hosts),
            self.read("agent.max_steps", lambda v: Restrictions(max_steps=_whole(_limit(v)))),
            self.read("agent.max_turn_cost_usd", lambda v: Restrictions(run_cost_usd=_limit(v))),
            self.read(
                "agent.max_session_cost_usd", lambda v: Restrictions(thread_cost_usd=_limit(v))
            ),
            self.read("hooks", hook_restrictions),
        ]
        if allowed and self.given.keys().isdisjoint(
            ["permissions.mode", "permissions.default_mode"]
        ):
            found.append(_mode("ask", allowed))
        restrictions = UNRESTRICTED
        for part in filter(None, found):
            restrictions |= part
        return None if self.failed else restrictions

    def take(self, key: str, value: Any) -> None:
        section = snake_case(key)
        if section == "version":
            if value not in (1, "1", None):
                self.error((key,), "Only version 1 is known.")
        elif section == "hooks":
            self.given[section] = (key,), value
            self.report.warn(self.root / CONFIG_FILE, NO_HOOKS, self.lines[(key,)])
        elif section in APPLIED:
            if not isinstance(value, dict | None):
                self.error((key,), f"{key}: must be an object, with {APPLIED[section][0]!r} in it.")
            for inner, given in value.items() if isinstance(value, dict) else ():
                self.take_inner((key, inner), section, snake_case(inner), given)
        elif section not in IGNORED[""] and (
            section in ("mode", "ask") or may_restrict(key, value, IGNORED[""], RESTRICTING)
        ):
            self.error((key,), unknown_restriction(key, nearest(key, RESTRICTING)))
        elif key != "$schema":
            self.ignore((key,))
            for inner in value if isinstance(value, dict) else ():
                if section == "path_scope" and snake_case(inner) not in WIDEN_PATHS:
                    advice = "Deny paths in permissions.deny, as in read_file:secrets/**."
                    self.error((key, inner), f"{key}.{inner} cannot be honoured. {advice}")
                elif snake_case(inner) in RESTRICTING and isinstance(value[inner], dict):
                    self.error((key, inner), misplaced_restriction(inner, key))

    def take_inner(self, where: tuple[str, str], section: str, key: str, value: Any) -> None:
        name = ".".join(where)
        is_harmless = section == "agent" and not may_restrict(
            key, value, IGNORED[section], APPLIED[section]
        )
        if key in IGNORED[section] or is_harmless:
            self.ignore(where)
        elif key not in APPLIED[section]:
            self.error(where, unknown_restriction(name, nearest(key, APPLIED[section])))
        elif f"{section}.{key}" in self.given:
            self.error(where, f"{name} is given twice, in two spellings. Keep one.")
        elif value not in (None, ""):
            self.given[f"{section}.{key}"] = where, value

    def read(self, name: str, reader: Callable[[Any], T]) -> T | None:
        if name not in self.given:
            return None
        where, value = self.given[name]
        try:
            return reader(value)
        except ValueError as error:
            self.error(where, f"{name}: {error}.")
            return None

    def patterns(self, value: object) -> list[str]:
        return [pattern for rule in _rules(value) for pattern in self.patterns_for(rule)]

    def patterns_for(self, rule: str) -> list[str]:
        """There, a rule with no tool is about any tool's command or path, and paths are whole."""
        if not (TOOL_NAME.fullmatch(rule) or NAMES_ITS_TOOL.match(rule)):
            rule = f"*:{rule}"
        rule = rule.replace(f":{self.root}/", ":").replace(f"(/{self.root}/", "(/")
        return foreign_rules.patterns_for(rule)

    def denied(self, value: object) -> Restrictions:
        return foreign_rules.denying([*self.patterns(value), *_as_subjects(_rules(value))])

    def ignore(self, where: Location) -> None:
        message = f"The key {'.'.join(map(str, where))!r} has no meaning here, and is ignored."
        self.report.warn(self.root / CONFIG_FILE, message, self.lines[where])

    def error(self, where: Location, message: str) -> None:
        self.failed = True
        self.report.error(self.root / CONFIG_FILE, f"{message} {NO_AGENT}", self.lines[where])


def _rules(value: object) -> list[str]:
    """A space belongs to the rule, as in `git push*`."""
    return foreign_rules.rules_in(split_names(value))


def _as_subjects(rules: list[str]) -> Iterator[str]:
    """`rm*` and `secrets` may be tools' names, or what a built-in acts on. Both are denied."""
    for rule in filter(TOOL_NAME.fullmatch, rules):
        yield from (f"{tool}:{rule}" for tool in ("bash", "read_file", "write_file", "fetch_url"))


def _mode(mode: object, allowed: list[str]) -> Restrictions:
    name = letters(mode) if isinstance(mode, str) else None
    if name in ("allow", "dontask"):
        return Restrictions(allow_lists=(AllowList(tuple(allowed), "refuse"),))
    if name == "ask" or (found := foreign_rules.mode_restrictions(mode)).writes_ask:
        return Restrictions(allow_lists=(AllowList(tuple(allowed), "ask"),))
    return found


def _limit(value: object) -> float | None:
    """There, 0 or less means none."""
    if not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e-?\d{1,2})?", str(value).strip()):
        raise ValueError("must be a number")
    return max(float(str(value)), 0) or None


def _whole(number: float | None) -> int | None:
    if number and not number.is_integer():
        raise ValueError("must be a whole number")
    return int(number) if number else None


def _plan_first(value: object) -> Restrictions:
    """No plan is recorded here, so a person approves each write in its place."""
    if (value := switch(value)) not in (True, False, "required", "advisory"):
        raise ValueError("must be off, advisory or required")
    return Restrictions(writes_ask=value in (True, "required"))


def _denied_hosts(value: object) -> Restrictions:
    hosts = map(foreign_rules.host_patterns, _rules(value))
    return Restrictions(denied_calls=tuple(pattern for patterns in hosts for pattern in patterns))


def _only_hosts(value: object) -> Restrictions:
    """There, a host is reached only over HTTPS unless its entry starts with `http://`."""
    patterns = (
        pattern.replace("*://", "http*://" if host.startswith("http://") else "https://", 1)
        for host in _rules(value)
        for pattern in foreign_rules.host_patterns(host)
    )
    return Restrictions(url_scopes=(tuple(patterns),))
