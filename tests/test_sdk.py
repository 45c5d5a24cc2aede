import asyncio
import gc
import os
import weakref

import pytest
from fastapi import FastAPI, Request

import perdure
from perdure import (
    Agent,
    AgentNotFound,
    RunFailed,
    ag_ui_router,
    generate,
    get_agent,
    process,
)
from perdure.core.identity import LOCAL_USER
from perdure.run.submission import Submission
from perdure.web.gateway import Gateway
from perdure.web.inputs import said
from tests.support import Hold, HttpError, call, usage, wait_for
from tests.support.client import user_message

FILES = {
    "agents/assistant.md": "---\ntools: [ask_triage]\nallowed-models: [scripted/big]\n---\n",
    "agents/triage.py": 'from perdure import Agent\nagent = Agent(system="Sort it.")',
    "skills/refunds/SKILL.md": "---\nname: refunds\ndescription: Refunds.\n---\nRefund.",
    "tools/ask.py": '''
        from perdure import get_agent, tool

        triage = get_agent("triage")
        assert triage.id == "triage"

        @tool(effect="read")
        async def ask_triage(text: str) -> str:
            """Ask another agent."""
            return (await triage.generate(text)).text
        ''',
}


@pytest.fixture
def folder(project, monkeypatch):
    folder = project(FILES)
    monkeypatch.chdir(folder / "agents")
    return folder


async def test_a_projects_agent_answers_with_no_server_and_leaves_no_files(folder, model):
    model.reply(call("ask_triage", text="Broken"), usage(7, 2)).reply("A bug.")
    model.reply("It is a bug.", usage(9, 3))

    result = await get_agent("assistant").generate("What is it?")
    await get_agent("assistant").generate("Sure?", thread_id=result.thread_id, model="scripted/big")

    (made,) = result.tool_calls
    assert (made.name, made.arguments, made.result) == ("ask_triage", {"text": "Broken"}, "A bug.")
    assert (result.text, result.usage.total_tokens) == ("It is a bug.", 21)
    assert [message["role"] for message in result.messages] == ["assistant", "tool", "assistant"]
    assert "runtimeContext" in result.metadata
    assert model.requests[1].system.startswith("Sort it.")
    assert model.requests[-1].texts("user") == ["What is it?", "Sure?"]
    assert model.requests[-1].body["model"] == "big"
    assert not (folder / ".perdure").exists()


def test_each_event_loop_can_run_agents(folder):
    agent = Agent(system="Be brief.")
    assert [asyncio.run(agent.generate("Hi")).text for _ in range(2)] == ["OK", "OK"]


async def test_a_stream_gives_typed_events_and_stops_with_its_reader(folder, model):
    def shout(text: str) -> str:
        """Louder."""
        return text.upper()

    model.reply(call("shout", text="hi")).reply("Done.").reply("Long", Hold())
    agent = Agent(tools=[shout], skills=False)

    events = [event async for event in agent.stream("Go")]
    stream = agent.stream("Again")
    while (await anext(stream)).type != "TEXT_MESSAGE_CONTENT":
        pass
    await stream.aclose()

    assert [e.content for e in events if e.type == "TOOL_CALL_RESULT"] == ["HI"]
    assert (events[0].type, events[-1].type) == ("RUN_STARTED", "RUN_FINISHED")
    await asyncio.to_thread(wait_for, lambda: model.requests[-1].aborted)


async def test_an_approval_is_answered_from_python(folder, model):
    @perdure.tool(approval=True)
    def pay() -> str:
        """Pay."""
        return "Paid."

    model.reply(call("pay")).reply("Done.")
    agent = Agent(tools=[pay])

    asked = await agent.generate("Pay")
    answer = {
        "interruptId": asked.interrupts[0]["id"],
        "status": "resolved",
        "payload": {"approved": True},
    }
    done = await agent.generate(thread_id=asked.thread_id, resume=[answer])

    assert (asked.status, done.status, done.text) == ("interrupted", "completed", "Done.")
    assert model.requests[-1].results == ["Paid."]


async def test_the_one_shot_call_is_one_step_with_nothing_of_the_project(folder, model):
    model.reply("42")

    result = await generate(input="Total: 42", system="Extract the total.")

    (request,) = model.requests
    assert (result.text, request.tool_names) == ("42", [])
    assert request.system.startswith("Extract the total.")
    assert "refunds" not in request.system


async def test_mistakes_and_failures_are_raised_by_name(folder, model):
    model.reply(HttpError(400, "No such model."))

    with pytest.raises(AgentNotFound, match="assistant, triage"):
        get_agent("nobody")
    with pytest.raises(perdure.PerdureError, match="max_steps"):
        Agent(max_steps=0)
    with pytest.raises(TypeError, match="thread"):
        await get_agent("triage").generate("Hi", thread="t")
    with pytest.raises(RunFailed, match="No such model"):
        await get_agent("triage").generate("Hi")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"user": "ann"}, "^user: .* User$"),
        ({"thread_id": 5}, "^thread_id: .* string$"),
        ({"time_zone": "Mars"}, "^time_zone: must be an IANA time zone, such as Europe/Oslo$"),
        ({"resume": [{"status": "resolved"}]}, "^resume.0.interruptId: "),
        ({"output_schema": {"type": "thing"}}, "^output_schema: "),
        ({"input": [{"role": "user", "content": "Hi"}]}, "^input: .* pass thread_id"),
    ],
)
async def test_a_bad_argument_is_named(folder, arguments, message):
    with pytest.raises(perdure.PerdureError, match=message):
        await get_agent("triage").generate(**{"input": "Hi"} | arguments)


@pytest.mark.parametrize(("key", "meant"), [("instructions", "system"), ("max_step", "max_steps")])
def test_an_unknown_key_gets_a_suggestion(key, meant):
    with pytest.raises(perdure.PerdureError, match=f"{key}: .* did you mean '{meant}'"):
        Agent(**{key: "1"})


def test_a_host_app_serves_agents_through_a_router_and_its_own_routes(folder, host, model):
    def own_app(service):
        app = FastAPI()
        app.include_router(ag_ui_router("assistant"), prefix="/chat")

        @app.post("/shop/{name}")
        async def shop(name: str, request: Request):
            await request.json()
            return await Agent(system=f"You work at {name}.").respond(
                request, user=perdure.User("ann")
            )

        @app.get("/ask")
        async def ask():
            return (await get_agent("triage").generate("Hi")).run_id

        app.mount("/perdure", service)
        return app

    server = host(folder, wrap=own_app)
    for path in ("/chat", "/shop/Acme"):
        body = {"threadId": path, "runId": path, "messages": [user_message("Hi")]}
        assert '"RUN_FINISHED"' in server.post(path, json=body).text
        assert server.post(path, json={}).status_code == 422
    asked = server.json("GET", "/ask")

    assert model.requests[1].system.startswith("You work at Acme.")
    logged = server.json("GET", "/perdure/api/runs")["items"]
    assert [(run["id"], run["user"]) for run in logged] == [
        (asked, "local"),
        ("/shop/Acme", "ann"),
        ("/chat", "local"),
    ]
    assert server.json("GET", "/perdure/api/runs/%2Fchat")["text"] == "OK"


def test_a_mounted_service_starts_with_its_hosts_lifespan(folder, host):
    def own_app(service):
        app = FastAPI(lifespan=perdure.lifespan)
        app.mount("/agents", service)
        return app

    server = host(folder, wrap=own_app)

    assert "perdure.db" in os.listdir(folder / ".perdure")
    assert (
        server.json("POST", "/agents/api/agents/triage/generate", {"input": "Hi"})["text"] == "OK"
    )


async def test_a_queued_run_keeps_its_python_agent_until_it_starts_or_is_cancelled(folder, model):
    gateway, hold = (await process.current_parts()).get(Gateway), Hold()
    model.reply(hold, "First")

    async def submit(run_id):
        agent = Agent(id="shop", system=f"You are {run_id}.").definition
        asked = Submission(agent, LOCAL_USER, [said("Hi")], "shop", run_id, on_busy="queue")
        return await gateway.submit(asked), weakref.ref(agent)

    await submit("first")
    queued, _ = await submit("second")
    assert not (await submit("second"))[0].is_new  # A client that lost its stream asks again.
    unwanted, its_agent = await submit("third")
    await gateway.cancel(unwanted.key, LOCAL_USER)
    hold.release()

    assert (await gateway.local_result(queued))["text"] == "OK"
    assert model.last.system.startswith("You are second.")
    del unwanted
    gc.collect()
    assert its_agent() is None
