"""Other programs' names for the tools that Perdure provides."""

# What many agent files call them.
BUILTIN_ALIASES = {
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "edit_file",
    "LS": "list_dir",
    "Glob": "glob",
    "Grep": "grep",
    "WebFetch": "fetch_url",
    "Bash": "bash",
    "TodoWrite": "todo",
}

_READ, _EDIT, _SEARCH = ("read_file", "list_dir"), ("edit_file", "write_file"), ("grep", "glob")
# The names in Copilot, VS Code and OpenCode, in lower case. They give way to a tool of that name.
TOOL_SETS = {
    "read": _READ,
    "edit": _EDIT,
    "write": ("write_file",),
    "search": _SEARCH,
    "execute": ("bash",),
    "shell": ("bash",),
    "web": ("fetch_url",),
    "agent": ("spawn_agent",),
    "task": ("spawn_agent",),
    "multiedit": ("edit_file",),
    "askuserquestion": ("ask_user",),
    "todos": ("todo",),
    **dict.fromkeys(["readfile", "read/readfile"], ("read_file",)),
    **dict.fromkeys(["editfiles", "edit/editfiles"], _EDIT),
    "edit/createfile": ("write_file",),
    **dict.fromkeys(["codebase", "search/codebase"], (*_SEARCH, "read_file")),
    "search/textsearch": ("grep",),
    "search/filesearch": ("glob",),
    "search/listdirectory": ("list_dir",),
    **dict.fromkeys(["runcommands", "runinterminal", "execute/runinterminal"], ("bash",)),
    **dict.fromkeys(["fetch", "web/fetch"], ("fetch_url",)),
}

# Other programs' names that deny the nearest tool, or more than they would grant.
FOREIGN_NAMES = {
    "MultiEdit": ("edit_file",),
    "WebSearch": ("web_search",),
    "AskUserQuestion": ("ask_user",),
    "Skill": ("load_skill",),
    "Task": ("spawn_agent", "agent_*"),
    "Agent": ("spawn_agent", "agent_*"),
    **{name: TOOL_SETS[name] for name in ("read", "edit", "write", "search", "execute")},
    "run_shell_command": ("bash",),
    "web_fetch": ("fetch_url",),
}
