from tests.support import call

WEATHER = '''
from perdure import tool

@tool(effect="read")
def weather(city: str) -> str:
    """The weather in a city."""
    return f"Snow in {city}"
'''
FILES = {
    "agents/assistant.md": "---\ntools: [weather]\n---\nBe brief.",
    "tools/weather.py": WEATHER,
}


def test_an_agent_file_streams_its_answer_and_the_log_repeats_it(
    project, serve, model, database_url
):
    server = serve(project(FILES), database_url=database_url)
    model.reply(call("weather", city="Oslo")).reply("It is ", "cold.")

    events = server.chat("Weather?")

    assert events.text == "It is cold."
    assert [result["content"] for result in events.of("TOOL_CALL_RESULT")] == ["Snow in Oslo"]
    assert events.types[-1] == "RUN_FINISHED"
    server.terminate()
    replayed = server.start().events(events[0]["runId"])
    assert (replayed, replayed.ids) == (events, events.ids)


def test_generate_and_background_runs_give_the_answer(project, host, model, database_url):
    server = host(project(), database_url=database_url)
    model.reply("One.").reply("Two.")

    assert server.generate("Hello")["text"] == "One."
    started = server.post("/api/agents/assistant/runs", json={"input": "Hello"}).json()
    assert server.wait_for_run(started["runId"])["text"] == "Two."
