import json
import os
import re
from collections import Counter
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure import Agent, RunFailed, process, tool
from perdure.cluster.runs import Runs
from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Message, ToolCall
from perdure.core.values import digest
from perdure.features.history import window
from perdure.run.prompt import well_paired
from perdure.run.submission import Submission
from perdure.store import threads
from perdure.store.database import Database
from tests.support import Hold, HttpError, call
from tests.support.client import user_message

WINDOW = 4000
SMALL = f'[models."scripted/test"]\ncontext_window = {WINDOW}\n'
OVERFLOW = HttpError(
    400, "This model's maximum context length is less.", code="context_length_exceeded"
)
PADDING = "and so on " * 30
LOG = "".join(f"line {n}: {'ERROR disk ☃ full' if n == 1500 else 'fine'}\n" for n in range(2000))


def is_summary(request):
    return request.system.startswith("Summarize")


def summaries(model):
    return [request for request in model.requests if is_summary(request)]


def narrow(answer=lambda request: "OK", tokens=WINDOW):
    """A model that enforces its window, and whose summary keeps every FACT that it is shown."""

    def script(request):
        if len(json.dumps([request.body["messages"], request.tools])) / 4 > tokens:
            return OVERFLOW
        if is_summary(request):
            return " ".join(["Gist:", *dict.fromkeys(re.findall(r"FACT\w+", request.prompt))])
        return answer(request)

    return script


def seen(request):
    return " ".join(request.texts("user", "assistant", "tool"))


@pytest.fixture
def here(project, monkeypatch, model):
    monkeypatch.chdir(project({"perdure.toml": SMALL}))
    model.script = narrow()


def work(n: int = 0) -> str:
    """Do a piece of work."""
    return f"piece{n} {PADDING}"


def logs() -> str:
    """Get the log."""
    return LOG


def thread():
    """The test's own: without a server, threads last as long as the process."""
    return digest(os.getcwd())


async def talk(agent, *texts):
    return [await agent.generate(text, thread_id=thread()) for text in texts]


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        (True, ["1", "2", "3", "4"]),
        (False, ["4"]),
        ({"type": "buffer", "max-messages": 4}, ["3", "4"]),
        ({"type": "conversation", "max-messages": 5}, ["2", "3", "4"]),
        ({"type": "buffer", "max-tokens": 20}, ["3", "4"]),
    ],
)
async def test_memory_chooses_what_is_seen_and_the_thread_keeps_all(here, model, memory, expected):
    await talk(Agent(memory=memory), *"1234")
    assert (model.last.texts("user"), model.last.roles[0]) == (expected, "user")

    await talk(Agent(), "5")
    assert (model.last.texts("user"), summaries(model)) == ([*"12345"], [])


async def test_without_memory_a_turn_keeps_its_own_steps_through_an_approval(here, model):
    agent = Agent(memory=False, tools=[tool(approval=True)(work)])
    model.reply("Hello").reply(call("work"))
    _, asked = await talk(agent, "One", "Two")
    answer = {"interruptId": asked.interrupts[0]["id"], "status": "resolved"}

    await agent.generate(thread_id=thread(), resume=[{**answer, "payload": {"approved": True}}])

    assert (model.last.roles, model.last.prompt) == (["user", "assistant", "tool"], "Two")


async def test_a_limit_among_a_steps_results_keeps_them_with_their_calls(here, model):
    model.reply(call("work", n=1), call("work", n=2)).reply(*(call("work", n=n) for n in (3, 4, 5)))

    await talk(Agent(tools=[work], memory={"type": "buffer", "max-messages": 3}), "Go")

    assert model.last.roles == ["user", "assistant", "tool", "tool", "tool"]
    assert re.findall(r"piece\d", seen(model.last)) == ["piece3", "piece4", "piece5"]


async def test_a_turn_that_was_cut_still_begins_with_its_request(here, model):
    model.reply(call("work")).reply(call("work")).reply(call("work"))
    await talk(Agent(tools=[work], memory={"type": "buffer", "max-messages": 6}), "Go", "Next")
    assert [request.roles[0] for request in model.requests] == ["user"] * 5


async def test_a_call_id_is_not_reused_once_its_message_is_out_of_sight(here, model):
    model.script = lambda request: "Done" if request.results else call("work", {}, "call_0")
    results = await talk(Agent(tools=[work], memory=False), *"1234")
    assert len({result.tool_calls[0].id for result in results}) == 4


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.integers(-2, 3), max_size=12), st.integers(1, 12), st.integers(1, 120))
def test_no_cut_parts_a_call_from_its_result_or_loses_the_request(steps, count, tokens):
    made = [("user", {})]
    for index, calls in enumerate(steps):
        ids = [f"{index}-{n}" for n in range(calls)]
        asks = {"tool_calls": tuple(ToolCall(name, "work", "{}") for name in ids)}
        made.append(("user", {"hidden": calls == -2}) if calls < 0 else ("assistant", asks))
        made += [("tool", {"tool_call_id": name}) for name in ids]
    history = [Message(role, "text", seq=seq, **more) for seq, (role, more) in enumerate(made, 1)]
    room = window.Room(tokens, count)

    kept = window.from_cut(history, history[window.find_cut(history, room)].seq)

    assert well_paired(kept, {}) == kept
    assert window.is_said(kept[0]) and kept[-1] is history[-1]
    assert history[window.task_index(history)] in kept
    assert room.holds(kept) or sum(message.role == "assistant" for message in kept) <= 1


async def test_a_summary_stands_before_the_recent_messages_and_is_reused(here, model):
    agent = Agent(memory={"type": "summary", "max-messages": 6})

    results = await talk(agent, *(f"FACT{n}" for n in range(1, 6)))

    assert len(summaries(model)) == 1
    assert model.last.texts("user") == [
        "[Summary of the earlier conversation]\nGist: FACT1 FACT2",
        *("FACT3", "FACT4", "FACT5"),
    ]
    assert [result.usage.total_tokens for result in results] == [15, 15, 15, 30, 15]


async def test_one_long_run_is_compacted_as_it_goes_and_keeps_its_request(here, model):
    steps = iter(range(60))
    model.script = narrow(
        lambda r: "Done" if (n := next(steps, None)) is None else call("work", n=n)
    )

    events = [
        e async for e in Agent(tools=[work], max_steps=70).stream("Do FACT1", thread_id=thread())
    ]

    assert events[-1].type == "RUN_FINISHED"
    assert model.last.texts("user")[1:] == ["Do FACT1"]
    assert "piece59" in model.last.results[-1] and "piece0" not in seen(model.last)
    told = [e for e in events if e.type == "CUSTOM" and e.name == "perdure.compacted"]
    assert 1 < len(told) == len(summaries(model)) < 10
    assert len(model.requests) == 61 + len(told)  # None was refused.


async def test_an_overflow_is_answered_by_one_more_compaction(here, model):
    agent = Agent()
    await talk(agent, *(f"FACT{n} {PADDING}" for n in range(12)))
    model.script = narrow(tokens=800)

    assert (await talk(agent, "So?"))[0].text == "OK"
    assert set(re.findall(r"FACT\d+", seen(model.last))) == {f"FACT{n}" for n in range(12)}

    model.requests.clear()
    model.script = lambda request: "Gist" if is_summary(request) else OVERFLOW
    with pytest.raises(RunFailed) as failed:
        await talk(agent, "And?")
    assert failed.value.code == "context_overflow"
    assert len(model.requests) - len(summaries(model)) == 2


async def test_a_message_larger_than_the_window_fails_alone(here, model):
    with pytest.raises(RunFailed, match="context"):
        await talk(Agent(), "FACT1 " + PADDING * 1000)
    assert (await talk(Agent(), "Sorry"))[0].text == "OK"
    assert ("FACT1" in seen(model.last), len(model.requests)) == (True, 3)


async def test_a_failed_summary_loses_nothing(here, model):
    agent = Agent(memory={"type": "summary", "max-messages": 2})
    model.reply("OK").reply("")
    with pytest.raises(RunFailed, match="no summary"):
        await talk(agent, "FACT1", "FACT2")
    await talk(agent, "So?")
    assert "Gist: FACT1 FACT2" in seen(model.last)


async def test_a_large_result_is_stored_whole_and_read_by_its_handle(here, model):
    pages = []

    def reader(request):
        if not request.results:
            assert request.tool_names == ["logs"]
            return call("logs")
        if not pages:
            pages.append(re.search(r'handle "(.*?)"', request.results[0])[1])
        text, _, note = request.results[-1].rpartition("\n[")
        if not text:
            pages.append(request.results[-1])
            return "Done"
        pages.append(text)
        return call("read_result", handle=pages[0], offset=int(re.search(r"\d+", note)[0]))

    agent, model.script = Agent(tools=[logs]), narrow(reader)
    (result,) = await talk(agent, "Read it")
    handle = pages.pop(0)
    assert result.tool_calls[0].result == "".join(pages) == LOG

    model.script = narrow()
    await talk(agent, *[PADDING * 4] * 8)  # Until the result is no longer among what is loaded.
    asks = [{"pattern": "ERR.R"}, {"pattern": "^nope"}, {"pattern": "("}, {"offset": 10**6}]
    model.reply(*(call("read_result", ask, handle=handle) for ask in asks))
    found, none, bad, late = (await talk(agent, "Errors?"))[0].tool_calls
    assert found.result == f"{LOG.index('line 1500')}: line 1500: ERROR disk ☃ full"
    assert (none.result, bad.failed, late.failed) == ("[no match]", True, True)

    model.reply(call("logs")).reply(call("read_result", handle=handle))
    elsewhere = await agent.generate("Read it", thread_id="another")
    assert "No tool result in this conversation" in elsewhere.tool_calls[1].result


async def test_many_results_of_one_step_share_the_window(here, model):
    model.reply(*[call("logs")] * 8)
    assert (await Agent(tools=[logs]).generate("Read")).text == "OK"
    assert [text.startswith("line 0") for text in model.last.results] == [True] * 8


async def test_a_closed_task_leaves_only_the_models_summary(here, model):
    agent = Agent(tools=[work])
    model.reply(*(call("work", n=n) for n in range(9))).reply(call("work", n=9))
    model.reply(call("mark_task_done")).reply(call("mark_task_done", detail="Ten are done."))
    model.reply(call("work", n=10))

    await talk(agent, "Go", "Next")

    offered = ["mark_task_done" in request.tool_names for request in model.requests]
    assert offered == [False, False, True, True, False, False, False]
    assert "piece0" in seen(model.requests[3])  # A call that failed closes nothing.
    assert re.findall(r"piece\d+", seen(model.last)) == ["piece10"]
    assert "Ten are done." in json.dumps(model.last.messages)
    assert model.last.texts("user") == ["Go", "Next"]


def test_forks_and_edits_use_the_summaries_on_their_own_path(project, host, model, database_url):
    agent = "---\nmemory: {type: summary, max-messages: 6}\n---\nHi."
    server = host(project({"agents/assistant.md": agent}), database_url=database_url)
    model.script = narrow()
    for n in range(1, 9):
        server.chat(None, threadId="t", messages=[user_message(f"FACT{n}", f"u{n}")])
    made = len(summaries(model))

    server.json("POST", "/api/threads/t/fork", {"threadId": "copy", "messageId": "u8"})
    server.chat("So?", threadId="copy")
    assert re.findall(r"FACT\d", seen(model.last)) == [f"FACT{n}" for n in range(1, 9)]
    server.chat(None, threadId="t", messages=[user_message("FACTx", "u5")])
    assert re.findall(r"FACT\w", seen(model.last)) == ["FACT1", "FACT2", "FACT3", "FACT4", "FACTx"]
    assert len(summaries(model)) == made


def test_a_takeover_after_compaction_repeats_and_abandons_nothing(project, host, model):
    agent = "---\ntools: [todo]\nmemory: {type: summary, max-messages: 6}\n---\nHi."
    server = host(project({"agents/assistant.md": agent}), shutdown_grace_seconds=0)
    listing, hold = call("todo", action="list"), Hold()
    answers = iter([("Look.", listing), listing, listing, hold, "Done."])
    model.script = narrow(lambda request: next(answers))
    run_id = server.submit("FACT1")["runId"]
    hold.wait()
    server.stop()

    events = server.start().events(run_id)

    assert (events.outcome, events.of("MESSAGES_SNAPSHOT")) == ("success", [])
    assert (len(summaries(model)), model.last.messages) == (1, model.requests[-2].messages)


async def test_turn_2000_answers_in_the_window_for_the_work_of_turn_10(here, model):
    agent, parts = Agent(id="long"), await process.current_parts()
    database, runs = parts.get(Database), parts.get(Runs)
    sqlite = await database.read(lambda db: db.connection.driver_connection)

    def question(n):
        return f"{f'FACT{n}' if n % 500 == 0 else 'Question'} {PADDING * 2}"

    async def turn(thread_id, n):
        """Statements, rows read and written, and the instructions that SQLite ran for them."""
        done, before = Counter(), sqlite.total_changes
        sqlite.set_trace_callback(lambda statement: done.update(["statements"]))
        sqlite.set_progress_handler(lambda: done.update(["instructions"]), 10)
        sqlite.row_factory = lambda cursor, row: done.update(["read"]) or row
        assert (await agent.generate(question(n), thread_id=thread_id)).text == "OK"
        sqlite.set_progress_handler(None, 0)
        sqlite.set_trace_callback(None)
        sqlite.row_factory = None
        return {**done, "written": sqlite.total_changes - before}

    tenth = [await turn("short", n) for n in range(10)][-1]
    # A new thread takes a request's earlier messages as its history.
    held = [
        m for n in range(1980) for m in (Message("user", question(n)), Message("assistant", "OK"))
    ]
    imported = await runs.submit(Submission(agent.definition, LOCAL_USER, held[:-1], "long"))
    await runs.wait(imported.key)
    late = [await turn("long", n) for n in range(1980, 2000)]

    print(tenth, {measure: mean(done[measure] for done in late) for measure in tenth})
    for measure, amount in tenth.items():
        assert mean(done[measure] for done in late) <= 1.5 * amount
    assert "Gist: FACT0 FACT500 FACT1000 FACT1500" in seen(model.last)
    size = await database.read(lambda db: threads.by_key(db, imported.thread_key).size)
    assert size == 4000
