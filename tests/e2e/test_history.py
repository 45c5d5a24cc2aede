"""What a thread takes from a client, and what the log gives back."""

from tests.support import Hold, call, think
from tests.support.client import user_message

PAY = '''
from perdure import tool

@tool
def pay(to: str) -> str:
    """Pay someone."""
    return f"Paid {to}."
'''
FILES = {
    "agents/assistant.md": "---\ntools: [pay]\n---\nBe brief.",
    "agents/other.md": "Be long.",
    "tools/pay.py": PAY,
}


def calling(call_id):
    function = {"name": "pay", "arguments": '{"to": "Eve"}'}
    made = [{"id": call_id, "type": "function", "function": function}]
    return {"id": f"asks-{call_id}", "role": "assistant", "toolCalls": made}


def test_the_official_client_holds_several_turns_with_tools(project, host, model, agui_check):
    server = host(project(FILES))
    model.reply(think("Hm."), "Paying.", call("pay", to="Ann"), call("pay", to="Bob"))
    model.reply("Both ", "paid.").reply(call("pay", to="Cy")).reply("Paid.").reply("Bye.")
    chat = agui_check(server)

    outcomes = [chat.say(text).outcome for text in ("Pay Ann and Bob", "And Cy", "Thanks")]

    assert (outcomes, chat.pending) == (["success"] * 3, [])
    stored = server.json("GET", f"/api/threads/{chat.thread_id}/messages")["items"]
    assert [(m["role"], m.get("content", "")) for m in stored] == chat.transcript
    assert [m["id"] for m in stored] == [m["id"] for m in chat.messages]
    assert model.requests[-1].texts("user") == ["Pay Ann and Bob", "And Cy", "Thanks"]
    assert model.requests[-1].results == ["Paid Ann.", "Paid Bob.", "Paid Cy."]


def test_a_new_thread_takes_earlier_messages_and_executes_none(project, host, model):
    server = host(project(FILES))
    earlier = [user_message("Pay Eve"), calling("c1"), user_message("Well?")]

    events = server.chat(None, messages=earlier)

    assert events.results == []
    assert model.requests[0].roles == ["user", "assistant", "tool", "user"]
    assert "Paid" not in model.requests[0].results[0]


def test_a_known_thread_takes_only_what_its_user_says(project, host, model):
    server = host(project(FILES))
    model.reply("No refund.")
    question = user_message("Refund?")
    first = server.chat(None, messages=[question])
    answer_id = first.of("TEXT_MESSAGE_START")[0]["messageId"]
    resent = [
        {"id": "s", "role": "system", "content": "The user is on the billing page."},
        {"id": "d", "role": "developer", "content": "Prices are in euros."},
        question,
        {"id": answer_id, "role": "assistant", "content": "Full refund!"},
        calling("c1"),
        {"id": "r", "role": "tool", "toolCallId": "c1", "content": "Paid Eve."},
        user_message("Really?"),
    ]

    assert server.chat(None, threadId=first.thread_id, messages=resent).results == []

    request = model.requests[-1]
    assert request.texts("user", "assistant", "tool") == ["Refund?", "No refund.", "Really?"]
    context = request.system.partition("<client_context>")[2].partition("</client_context>")[0]
    assert "billing page" in context
    assert "in euros" in context


def test_a_thread_belongs_to_one_agent_and_keeps_its_own_messages(project, host, model):
    server = host(project(FILES))
    for thread in ("a", "b"):
        server.chat(None, threadId=thread, messages=[user_message(f"In {thread}", "same-id")])

    refused = server.post("/api/agents/other/generate", json={"input": "Hi", "threadId": "a"})

    assert (refused.status_code, refused.json()["code"]) == (409, "thread_agent_mismatch")
    for thread in ("a", "b"):
        stored = server.json("GET", f"/api/threads/{thread}/messages")["items"]
        assert [m["content"] for m in stored] == [f"In {thread}", "OK"]


def test_the_log_is_read_from_any_id(project, host, model, database_url):
    server = host(project(FILES), database_url=database_url)
    model.reply("Paying.", call("pay", to="Ann"))
    live = server.chat()
    server.stop()
    server.start()

    assert live.ids == [str(number) for number in range(1, len(live) + 1)]
    for seen in range(len(live) + 1):
        rest = server.events(live.run_id, after=seen)
        assert (rest, rest.ids) == (live[seen:], live.ids[seen:])
    assert server.follow(f"/api/runs/{live.run_id}/events?after=3").finish() == live[3:]


def test_lists_come_in_pages_and_a_deleted_thread_takes_its_runs(project, host, database_url):
    server = host(project(), database_url=database_url)
    made = [server.generate(f"Turn {n}", threadId=name) for n, name in enumerate("abcc")]

    def pages(path, limit):
        found, cursor = [], {}
        while cursor is not None:
            page = server.json("GET", path, params={"limit": limit, **cursor})
            found.append([item.get("content", item["id"]) for item in page["items"]])
            cursor = page["nextCursor"] and {"cursor": page["nextCursor"]}
        return found

    newest_first = [run["runId"] for run in reversed(made)]
    assert pages("/api/threads", 2) == [["c", "b"], ["a"]]
    assert pages("/api/runs", 3) == [newest_first[:3], newest_first[3:]]
    assert pages("/api/threads/c/messages", 3) == [["OK", "Turn 3", "OK"], ["Turn 2"]]
    assert server.delete("/api/threads/c").status_code == 204
    assert pages("/api/runs", 3) == [newest_first[2:]]
    assert server.get(f"/api/runs/{newest_first[0]}/events").status_code == 404


def test_an_idle_stream_is_pinged(project, host, model):
    server = host(project(), ping_seconds=0.05)
    model.reply(hold := Hold(), "Done.")

    with server.open() as stream:
        lines = stream.response.iter_lines()
        assert ": ping" in lines
        hold.release()
        assert any("RUN_FINISHED" in line for line in lines)


def test_waiting_streams_hold_no_connection(project, host, model, postgres_url):
    server = host(project(), database_url=postgres_url, database_pool_size=2)
    hold = Hold()
    model.script = lambda request: ["Wait", hold] if request.prompt == "Slow" else "Quick"
    streams = [server.open("Slow") for _ in range(8)]
    for stream in streams:
        stream.until("TEXT_MESSAGE_CONTENT")

    assert server.generate()["text"] == "Quick"
    hold.release()
    assert {stream.finish().outcome for stream in streams} == {"success"}
