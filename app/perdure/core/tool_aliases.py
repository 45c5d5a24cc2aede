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

# Other programs' names that grant nothing here, but still deny the nearest tool.
FOREIGN_NAMES = {
    "MultiEdit": ("edit_file",),
    "WebSearch": ("web_search",),
    "AskUserQuestion": ("ask_user",),
    "Skill": ("load_skill",),
    "Task": ("spawn_agent", "agent_*"),
    "Agent": ("spawn_agent", "agent_*"),
    "run_shell_command": ("bash",),
    "web_fetch": ("fetch_url",),
}
