"""The one way in which a list of names and globs denies tools. Where there is doubt, it denies."""

import fnmatch
import re
from collections.abc import Iterable, Mapping

from perdure.core.tool_aliases import BUILTIN_ALIASES, FOREIGN_NAMES, TOOL_SETS
from perdure.core.tools import Tool

# `mcp__files` and `@files` are a whole server. `files/read` and `@files/read` are one tool.
WHOLE_SERVER = re.compile(r"(?:mcp__|@)((?:(?!__)[^/])+)")
ONE_TOOL = re.compile(r"@?(.+)/([^/]+)")
ALL_EXCEPT = re.compile(r"\*\(except (.+)\)")


class Denials:
    """`tool in Denials(["github__*", "wipe"])`, for a tool or for a name."""

    def __init__(self, written: Iterable[str]) -> None:
        self._names: set[str] = set()
        self._only: list[set[str]] = []  # A tool must be in each.
        for entry in written:
            if spared := ALL_EXCEPT.fullmatch(entry):
                self._only.append({BUILTIN_ALIASES.get(name, name) for name in spared[1].split()})
            else:
                self._names |= meanings(entry)
        globs = [fnmatch.translate(name) for name in self._names if is_glob(name)]
        self._globs = re.compile("|".join(globs)) if globs else None

    def __contains__(self, tool: Tool | str) -> bool:
        if not (self._names or self._only):
            return False
        names = (tool, BUILTIN_ALIASES.get(tool, tool)) if isinstance(tool, str) else names_of(tool)
        if any(spared.isdisjoint(names) for spared in self._only):
            return True
        if not self._names.isdisjoint(names):
            return True
        return self._globs is not None and any(map(self._globs.match, names))


def switched_off(switches: Mapping[str, bool]) -> list[str]:
    """The entries for a map of tools, in which `"*": false` means all that are not switched on."""
    on = " ".join(name for name, value in switches.items() if value and not is_glob(name))
    off = (name for name, value in switches.items() if not value)
    return [f"*(except {on})" if on and name == "*" else name for name in off]


def is_glob(name: str) -> bool:
    return any(character in name for character in "*?[")


def tool_in(pattern: str) -> str:
    """The `bash` of `bash:rm*` and of `bash(rm:*)`."""
    return re.split(r"[(:]", pattern, maxsplit=1)[0].strip()


def underscored(name: str) -> str:
    """`fetch-paper` for `fetch_paper`. The `--` after an owner's id stays."""
    return name if "[" in name else re.sub(r"(?<!-)-(?!-)(?!.*--)", "_", name)


def meanings(written: str) -> set[str]:
    """Our names and globs for one entry. One that is about some calls means the whole tool."""
    name = tool_in(written)
    found = {written, name, BUILTIN_ALIASES.get(name, name), *FOREIGN_NAMES.get(name, ())}
    found.add(underscored(name))
    if "/" in name:
        found.update(TOOL_SETS.get(name.lower(), ()))
    if server := WHOLE_SERVER.fullmatch(name):
        found.add(f"mcp__{server[1]}__*")
    if tool := ONE_TOOL.fullmatch(name):
        found.add(f"mcp__{tool[1]}__{tool[2]}")
    return found


def names_of(tool: Tool) -> tuple[str, ...]:
    """Every name by which a tool can be denied."""
    if tool.source != "mcp":
        return (tool.name, *tool.aliases)
    server = tool.category or ""
    short = tool.name[len(server) + len("__") :]
    names = (tool.name, short, f"{server}__{short}", f"{server}_{short}")
    return (*names, *tool.aliases, *(f"mcp__{name}" for name in names))


def unmatched(written: Iterable[str], known: Iterable[str]) -> list[str]:
    """The entries that deny none of the known names."""
    entries = dict.fromkeys(written)
    names = set(known) if entries else set()

    def matches(meaning: str) -> bool:
        return meaning in names or (is_glob(meaning) and bool(fnmatch.filter(names, meaning)))

    return [entry for entry in entries if not any(map(matches, meanings(entry)))]
