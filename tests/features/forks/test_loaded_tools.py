from tests.support import call

TOOL = (
    'from perdure import tool\n@tool\ndef weather() -> str:\n    "The weather."\n    return "Wet"'
)


def test_a_fork_keeps_the_tools_that_its_thread_had_loaded(project, host, model):
    server = host(
        project({"agents/assistant.md": "---\ntools: true\n---\nHi.", "tools/w.py": TOOL})
    )
    model.reply(call("tool_search", query="weather"))
    fork = server.json("POST", f"/api/threads/{server.chat().thread_id}/fork", {})
    server.chat(threadId=fork["id"])
    assert "weather" in model.last.tool_names
