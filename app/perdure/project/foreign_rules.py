"""Other programs' rules and modes, each with its nearest meaning here that is no looser."""

import re

from perdure.core.restrictions import UNRESTRICTED, Restrictions
from perdure.core.tool_aliases import BUILTIN_ALIASES
from perdure.project.near_misses import letters

# Commas and spaces part the rules in a text, but not inside brackets or in `tool:a glob`.
RULE = re.compile(r"[^\s,():]+(?:\([^)]*\)|:[^,\n]*)?|[^\s,]")
SPECIFIED = re.compile(r"([^\s():]+)\s*\((.*)\)", re.DOTALL)
NAME = re.compile(r"[\w.*?@/\[\]!-]+")
PATH_TOOLS = {
    **dict.fromkeys(["Read", "Grep", "Glob", "LS"], ("read_file",)),
    **dict.fromkeys(["Write", "Edit", "MultiEdit"], ("write_file", "edit_file")),
}
READ_ONLY, WRITES_ASK = Restrictions(read_only=True), Restrictions(writes_ask=True)
MODES = {
    "plan": READ_ONLY,
    "readonly": READ_ONLY,
    "dontask": READ_ONLY,  # It refuses what would ask, which there is every write.
    "default": WRITES_ASK,
    "manual": WRITES_ASK,
    "acceptedits": WRITES_ASK,
    "auto": WRITES_ASK,
    "bypasspermissions": UNRESTRICTED,
    "yolo": UNRESTRICTED,
}


def mode_restrictions(mode: object) -> Restrictions:
    """Raises ValueError."""
    if not isinstance(mode, str) or letters(mode) not in MODES:
        raise ValueError(f"{mode!r:.60} is not a known mode")
    return MODES[letters(mode)]


def rules_in(value: object) -> list[str]:
    """A list of rules, or a text of them. Raises ValueError."""
    rules = RULE.findall(value) if isinstance(value, str) else value
    if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
        raise ValueError("must be a list of tools")
    return [rule.strip() for rule in rules if rule.strip()]


def patterns_for(rule: str) -> list[str]:
    """`Bash(rm:*)` and the like as our `tool` or `tool:glob`. Raises ValueError."""
    if specified := SPECIFIED.fullmatch(rule):
        return _specified(specified[1], specified[2].strip())
    tool, colon, glob = (part.strip() for part in rule.partition(":"))
    if not NAME.fullmatch(tool):
        raise ValueError(f"{rule!r:.60} is not tool, tool:glob or Tool(glob)")
    if tool == "mcp" and colon:  # The glob is matched with `server_tool`, then the arguments.
        return [f"mcp__{glob.partition(' ')[0] or '*'}"]
    return [rule]


def denying(rules: list[str]) -> Restrictions:
    """A rule about a whole tool takes it away. One about some calls refuses those."""
    patterns = [pattern for rule in rules for pattern in patterns_for(rule)]
    return Restrictions(
        denied_tools=tuple(pattern for pattern in patterns if ":" not in pattern),
        denied_calls=tuple(pattern for pattern in patterns if ":" in pattern),
    )


def host_patterns(host: str) -> list[str]:
    host = host.rpartition("://")[2].rstrip("/")
    return [f"fetch_url:*://{host}/*", f"fetch_url:*://{host}:*"]


def _specified(tool: str, glob: str) -> list[str]:
    if glob in ("", "*"):
        return [tool]
    if tool in ("Task", "Agent"):
        return [f"agent_{name.strip()}" for name in glob.split(",")]
    if tool == "WebFetch" and glob.startswith("domain:"):
        return host_patterns(glob.removeprefix("domain:").strip())
    if tool in PATH_TOOLS:
        path = glob.removeprefix("./").lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}"
        return [f"{name}:{path}" for name in PATH_TOOLS[tool]]
    if tool == "run_shell_command":
        return [f"bash:{glob.rstrip('*')}*"]
    if BUILTIN_ALIASES.get(tool, tool) != "bash":
        return [f"{tool}:{glob}"]
    if glob.endswith(" *"):  # The command by itself too.
        return [f"bash:{glob}", f"bash:{glob.removesuffix(' *')}"]
    return [f"bash:{glob.removesuffix(':*')}*" if glob.endswith(":*") else f"bash:{glob}"]
