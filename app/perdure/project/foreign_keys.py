"""The keys with which other programs' agent files restrict an agent."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from perdure.core.denials import WHOLE_SERVER
from perdure.core.restrictions import AllowList, Restrictions
from perdure.core.section import switch
from perdure.core.tool_aliases import BUILTIN_ALIASES, FOREIGN_NAMES
from perdure.project.foreign_rules import denying, mode_restrictions, patterns_for, rules_in
from perdure.project.near_misses import letters

NO_HOOKS = "Hooks do not run here. A call that a PreToolUse hook would check asks."
BEFORE_A_CALL = re.compile(r"(pre|before)(tool|shell|mcp|read)|permission")
ACTIONS = ("allow", "ask", "deny")
# The headings of a `permission` map that are not the names of our tools.
HEADINGS = {
    "edit": ("write_file", "edit_file", "delete_file"),
    "write": ("write_file",),
    "read": ("read_file", "read_many_files", "grep", "json_query"),
    "list": ("list_dir",),
    "webfetch": ("fetch_url",),
    "websearch": ("web_search",),
    "task": ("Task",),
    "skill": ("load_skill",),
    "external_directory": (),  # File tools never leave the workspace.
    "doom_loop": (),
}


def _disallowed(value: object) -> Restrictions:
    return denying(rules_in(value))


def _allowed(value: object) -> Restrictions:
    patterns = [pattern for rule in rules_in(value) for pattern in patterns_for(rule)]
    return Restrictions(allow_lists=(AllowList(tuple(patterns), "refuse"),))


def _read_only(value: object) -> Restrictions:
    if not isinstance(on := switch(value), bool):
        raise ValueError("must be true or false")
    return Restrictions(read_only=on)


def _max_turns(value: object) -> Restrictions:
    if isinstance(value, bool) or not re.fullmatch(r"[1-9][0-9]{0,8}", str(value)):
        raise ValueError("must be a whole number above 0")
    return Restrictions(max_steps=int(str(value)))


def _permission(value: object) -> Restrictions:
    """`{edit: deny, bash: {"git push*": ask}}`. An `allow` makes no exception to the others."""
    fault = "must give each tool allow, ask or deny. For {mode, allow, deny}, write 'permissions'"
    if not isinstance(value, dict):
        raise ValueError(fault)
    patterns: dict[str, list[str]] = {action: [] for action in ACTIONS}
    for heading, given in value.items():
        for glob, action in (given if isinstance(given, dict) else {"*": given}).items():
            if action not in ACTIONS or heading == "mode":
                raise ValueError(fault)
            whole = glob == "*" or heading in ("task", "skill")
            tools = HEADINGS.get(heading, (heading,))
            patterns[action] += [tool if whole else f"{tool}:{glob}" for tool in tools]
    return denying(patterns["deny"]) | Restrictions(asked_calls=tuple(patterns["ask"]))


def hook_restrictions(value: object) -> Restrictions:
    """A hook before a call may block it. No hook runs here, so a person takes its place."""
    if not isinstance(value, dict):
        return Restrictions(asked_calls=("*",) if value else ())
    before = (got for event, got in value.items() if BEFORE_A_CALL.match(letters(str(event))))
    hooks = [hook for got in before if got for hook in (got if isinstance(got, list) else [got])]
    asked: list[str] = []
    for hook in hooks:
        matcher = hook.get("matcher") if isinstance(hook, dict) else None
        names = str(matcher or "*").replace(".*", "*")
        for name in names.split("|") if re.fullmatch(r"[\w*|-]+", names) else ["*"]:
            asked += _in_any_case(name)
    return Restrictions(asked_calls=tuple(dict.fromkeys(asked)))


def _in_any_case(name: str) -> list[str]:
    """A glob for the name itself, and the spellings that have meanings of their own."""
    glob = "".join(f"[{c.lower()}{c.upper()}]" if c.isascii() and c.isalpha() else c for c in name)
    known = [each for each in (*BUILTIN_ALIASES, *FOREIGN_NAMES) if fnmatchcase(each, glob)]
    whole_server = [f"{glob}__*"] if WHOLE_SERVER.fullmatch(name.lower()) else []
    return [glob] if name == "*" else [name, glob, *known, *whole_server]


# By a key's letters. Each raises ValueError.
READERS: dict[str, Callable[[object], Restrictions]] = {
    "disallowedtools": _disallowed,
    "excludetools": _disallowed,
    "allowedtools": _allowed,
    "permissionmode": mode_restrictions,
    "permission": _permission,
    "readonly": _read_only,
    "maxturns": _max_turns,
    "maxiterations": _max_turns,
    "hooks": hook_restrictions,
}
