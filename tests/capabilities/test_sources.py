"""The sources of an answer, from `ctx.cite`."""

import pytest

from tests.support import HttpError, call

TOOLS = """
from perdure import ToolContext, tool

@tool(effect="read")
def look(page: str, ctx: ToolContext) -> str:
    "Look at a page."
    ctx.cite(page.title(), f"https://example.com/{page}")
    ctx.cite("Again", f"https://example.com/{page}")
    if page == "gone":
        raise ValueError("No such page.")
    return "Text."

@tool(approval=True)
def pay() -> str:
    "Pay."
    return "Paid."
"""
FILES = {
    "tools/web.py": TOOLS,
    "agents/assistant.md": "---\ntools: [look, pay]\ndelegates: [reader]\n---\nHelp.",
    "agents/reader.md": "---\ndescription: Reads.\ntools: [look]\n---\nRead.",
}


def source(page):
    return {"url": f"https://example.com/{page}", "title": page.title()}


@pytest.fixture
def server(project, host):
    return host(project(FILES))


def stored(server, thread):
    messages = server.json("GET", f"/api/threads/{thread}/messages")["items"]
    answers = [m for m in messages if m["role"] == "assistant" and not m.get("toolCalls")]
    return [answer.get("metadata", {}).get("sources") for answer in answers]


def test_an_answer_carries_what_its_calls_cited_and_nothing_else(server, model):
    model.reply(call("look", page="a"), call("look", page="gone")).reply(call("look", page="b"))
    model.reply("See [1], [7] and https://example.com/invented.").reply("You are welcome.")
    events = server.chat("Where?", threadId="t")
    answer = events.of("TEXT_MESSAGE_START")[-1]["messageId"]
    cited = [source("a"), source("b")]
    assert events.custom("perdure.sources") == [{"messageId": answer, "sources": cited}]
    assert events[-1]["metadata"]["sources"] == cited
    server.generate("Thanks.", threadId="t")
    assert stored(server, "t") == [cited, None]


def test_what_a_failed_run_found_is_not_a_source_of_the_next_question(server, model):
    model.reply(call("look", page="a")).reply(HttpError(400)).reply("Fine.")
    server.chat("Where?", threadId="t")
    server.generate("Never mind. How are you?", threadId="t")
    assert stored(server, "t") == [None]


def test_sources_outlast_an_approval_and_a_restart(server, model):
    model.reply(call("look", page="a")).reply(call("pay")).reply("Done.")
    asked = server.chat("Pay.", threadId="t")
    server.stop()
    server.start()
    server.resume(asked, {"approved": True})
    assert stored(server, "t") == [[source("a")]]


def test_an_answer_that_is_sent_back_for_its_form_keeps_its_sources(server, model):
    model.reply(call("look", page="a")).reply("Not JSON.").reply('{"page": "a"}')
    schema = {"type": "object", "properties": {"page": {"type": "string"}}}
    assert server.generate("Where?", threadId="t", outputSchema=schema)["object"] == {"page": "a"}
    assert stored(server, "t")[-1] == [source("a")]


def test_a_delegate_passes_its_sources_to_its_caller(server, model):
    model.reply(call("agent_reader", input="Read a.")).reply(call("look", page="a"))
    model.reply("It says so.").reply("The reader says so.")
    server.generate("Where?", threadId="t")
    assert stored(server, "t") == [[source("a")]]
