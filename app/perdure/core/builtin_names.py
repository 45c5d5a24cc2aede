"""The names of the tools that Perdure itself provides."""

# An agent gets one of these only by naming it.
BUILTIN_NAMES = frozenset(
    {
        *("read_file", "read_many_files", "write_file", "edit_file", "delete_file"),
        *("stat", "list_dir", "glob", "grep", "json_query", "fetch_url", "bash", "todo"),
        *("ask_user", "spawn_agent", "list_agents", "create_agent", "update_agent"),
    }
)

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

# These come with a feature, named or not.
FEATURE_NAMES = frozenset(
    {
        *("tool_search", "load_skill", "load_skill_reference", "execute_skill_script"),
        *("read_result", "mark_task_done", "remember", "recall", "forget"),
        *("write_skill", "delete_skill", "add_connection", "remove_connection"),
        *("create_automation", "list_automations", "delete_automation"),
        *("submit_task", "report_stuck"),
        *("list_context_files", "search_context_files", "read_context_file"),
    }
)

PROVIDED_NAMES = BUILTIN_NAMES | FEATURE_NAMES | BUILTIN_ALIASES.keys()
