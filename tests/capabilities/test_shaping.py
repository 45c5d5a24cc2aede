import asyncio
import contextlib
from contextvars import ContextVar
from dataclasses import replace

import pytest

from perdure import Agent, MiddlewareError, RunFailed, create_app, generate
from perdure.core.errors import ConfigError
from tests.support import Hold, HttpError, call, think, wait_for

CACHED = {"anthropic": {"cache_control": {"type": "ephemeral"}}}
trace = ContextVar("trace", default="none")


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project())


def ping() -> str:
    """Ping."""
    return trace.get()


def streamed(events):
    return [event.delta for event in events if event.type == "TEXT_MESSAGE_CONTENT"]


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_system_function_is_called_once_for_each_run(here, model, is_async):
    days = iter(["Monday", "Tuesday"])

    def system():
        return ["Be brief.", {"text": f"It is {next(days)}."}]

    async def later():
        return system()

    agent = Agent(system=later if is_async else system, tools=[ping])
    model.reply(call("ping"))
    await agent.generate("Hi")
    await agent.generate("Hi")

    assert [r.system.split("\n\n")[:2] for r in model.requests] == [
        ["Be brief.", f"It is {day}."] for day in ("Monday", "Monday", "Tuesday")
    ]


async def test_without_streaming_each_message_comes_whole(here, model):
    model.reply(think("A"), think("B"), "Let me ", "see.", call("ping")).reply("It ", "works.")
    events = [event async for event in Agent(streaming=False, tools=[ping]).stream("Hi")]
    assert [e.delta for e in events if hasattr(e, "delta")] == [
        "AB",
        "Let me see.",
        "{}",
        "It works.",
    ]


async def test_runtime_state_replaces_the_prompt_for_a_step_and_the_context_for_the_run(
    here, model
):
    seen = []

    def resolve(state):
        seen.append((state.step, state.system, [p.metadata for p in state.parts], state.context))
        return [
            {"system": "Be rude.", "context": [{"description": "Plan", "value": "gold"}]},
            {"parts": [state.parts[1], "Be kind."]},
            None,
        ][state.step]

    system = [{"text": "One.", "metadata": CACHED}, "Two."]
    model.reply(call("ping")).reply(call("ping"))
    await Agent(system=system, tools=[ping], resolve_runtime_state=resolve).generate("Hi")

    plan = [{"description": "Plan", "value": "gold"}]
    assert seen == [(n, "One.\n\nTwo.", [CACHED, {}], plan if n else []) for n in range(3)]
    assert [
        request.system.partition("\n\n<client_context>\nPlan:\ngold")[0]
        for request in model.requests
    ] == ["Be rude.", "Two.\n\nBe kind.", "One.\n\nTwo."]
    assert [request.system.count("gold") for request in model.requests] == [1, 1, 1]


@pytest.mark.parametrize(
    "changes", ["Be rude.", {"sytem": ""}, {"system": "", "parts": []}, {"context": {"a": 1}}]
)
async def test_runtime_state_that_cannot_be_honoured_fails_the_run(here, changes):
    with pytest.raises(RunFailed, match="resolve_runtime_state"):
        await Agent(resolve_runtime_state=lambda state: changes).generate("Hi")


async def test_middleware_nests_around_generate_and_streams(here, model):
    log = []

    def layer(name):
        async def around(request, next):
            log.append(f"{name} {request.input}")
            trace.set(name)
            request.context.append({"description": "Layer", "value": name})
            result = await next()
            log.append(f"{name} {result.text} {result.tool_calls[0].result}")
            return replace(result, metadata={name: result.usage.total_tokens})

        return around

    agent = Agent(tools=[ping], middleware=[layer("outer"), layer("inner")])
    model.script = lambda request: "Done" if request.results else call("ping")

    result = await agent.generate("Hi")
    events = [event async for event in agent.stream("Hi")]

    assert log == ["outer Hi", "inner Hi", "inner Done inner", "outer Done inner"] * 2
    assert (result.metadata["outer"], result.metadata["inner"]) == (30, 30)
    assert (streamed(events), len(result.messages)) == (["Done"], 3)
    assert "Layer:\nouter\n\nLayer:\ninner" in model.last.system


async def test_middleware_can_answer_from_a_cache_and_the_schema_still_binds(here, model):
    cache = {"Bad": "Seven"}

    async def cached(request, next):
        if request.input not in cache:
            cache[request.input] = await next()
        return cache[request.input]

    agent = Agent(middleware=[cached], output_schema=list[int])
    model.reply("[7]")
    await agent.generate("Hi")
    events = [event async for event in agent.stream("Hi")]

    assert (streamed(events), events[-1].result, len(model.requests)) == (["[7]"], [7], 1)
    with pytest.raises(RunFailed, match="does not fit"):
        await agent.generate("Bad")


async def test_middleware_can_change_the_result_or_refuse(here, model):
    async def edit(request, next):
        if request.input == "Spam":
            raise RunFailed("No spam.", code="spam")
        result = await next()
        if result.object:
            return replace(result, object=sorted(result.object))
        return replace(result, text=result.text.lower())

    agent = Agent(middleware=[edit])
    model.reply("[2, 1]")
    assert (await agent.generate("Hi", output_schema=list[int])).object == [1, 2]
    assert (await agent.generate("Hi")).text == "ok"
    with pytest.raises(RunFailed, match="No spam"):
        await agent.generate("Spam")


async def test_middleware_can_give_up_on_a_tool_and_the_thread_stays_whole(here, model):
    async def impatient(request, next):
        async def hang() -> str:
            clock.reschedule(0)
            await asyncio.Event().wait()

        hangs.append(hang)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None) as clock:
                return await next()
        return "Too slow."

    async def slow() -> str:
        """Take for ever."""
        return await hangs[-1]()

    hangs, agent = [], Agent(tools=[slow], middleware=[impatient])
    model.reply(call("slow"))

    result = await agent.generate("Hi")

    assert (result.text, result.tool_calls[0].failed) == ("Too slow.", True)
    assert (await agent.generate("Again", thread_id=result.thread_id)).text == "OK"
    assert model.last.roles == ["user", "assistant", "tool", "assistant", "user"]


async def test_next_works_once(here, model):
    async def twice(request, next):
        await next()
        with pytest.raises(MiddlewareError):
            await next()
        return await next()

    with pytest.raises(RunFailed, match="works once") as failed:
        await Agent(middleware=[twice]).generate("Hi")
    assert (failed.value.code, len(model.requests)) == ("middleware_error", 1)


@pytest.mark.parametrize("ending", ["text", "nothing", "error"])
async def test_next_is_refused_once_its_middleware_has_ended(here, model, ending):
    kept = []

    async def keep(request, next):
        kept.append(next)
        return {"text": "Early", "nothing": None}[ending]

    events = [event async for event in Agent(middleware=[keep]).stream("Hi")]

    codes = {"text": None, "nothing": "middleware_error", "error": "internal_error"}
    assert getattr(events[-1], "code", None) == codes[ending]
    with pytest.raises(MiddlewareError, match="had ended"):
        await kept[0]()
    assert not model.requests


async def test_a_detached_next_that_fails_is_logged(here, model, caplog):
    tasks = []

    async def detach(request, next):
        tasks.append(asyncio.create_task(next()))
        return "Early"

    model.reply(HttpError(400, "Out of cheese."))

    assert (await Agent(middleware=[detach]).generate("Hi")).text == "Early"
    (record,) = [r for r in caplog.records if "detached next() failed" in r.message]
    assert "Out of cheese" in str(record.exc_info[1])
    assert tasks[0].exception() is record.exc_info[1]


SHAPED = """
from pathlib import Path
from perdure import Agent, tool

def note(text):
    with open(Path(__file__).parents[1] / "notes", "a") as notes:
        notes.write(text + "\\n")

def system():
    note("system")
    return "Be brief."

def resolve(state):
    note(f"step {state.step}")
    return None if state.step else {"context": [{"description": "Plan", "value": "gold"}]}

async def stubborn(request, next):
    note(f"before {request.takeover}")
    try:
        result = await next()
    except BaseException:
        return "Swallowed"
    note(f"after {len(result.tool_calls)}")
    return result

def ping() -> str:
    "Ping."
    note("tool")
    return "pong"

agent = Agent(system=system, resolve_runtime_state=resolve, middleware=[stubborn], tools=[ping])
"""


def test_what_runs_again_after_a_takeover_and_what_middleware_cannot_stop(project, host, model):
    folder, asked = project({"agents/assistant.py": SHAPED}), []
    providers = {"desk": lambda request: asked.append(request.run_id) or "Desk 4."}
    server = host(folder, context_providers=providers, shutdown_grace_seconds=0)
    model.reply(call("ping")).reply(hold := Hold()).reply("Done.")
    run_id = server.submit()["runId"]
    hold.wait()
    server.stop()

    assert server.start().wait_for_run(run_id)["text"] == "Done."
    assert (folder / "notes").read_text().splitlines() == [
        *("system", "before False", "step 0", "tool", "step 1"),
        *("before True", "step 1", "after 1"),
    ]
    assert asked == [run_id]
    assert "Desk 4." in model.last.system and "Plan:\ngold" in model.last.system

    model.reply(hold := Hold())
    run_id = server.submit()["runId"]
    hold.wait()
    server.post(f"/api/runs/{run_id}/cancel")
    assert server.wait_for_run(run_id)["status"] == "cancelled"


def test_context_providers_are_chosen_in_order(project, host, model):
    async def plan(request):
        said = await generate("Think")  # Which must not ask the providers in its turn.
        return f"Plan {said.text} for {request.user.id}."

    def broken(request):
        if request.input == "Break":
            raise OSError("password")

    providers = {"plan": plan, "desk": lambda request: "Desk 4.", "broken": broken}
    lists = {"assistant": "[]", "chosen": "[desk, plan]", "one": "[desk]"}
    files = {
        f"agents/{n}.md": f"---\ncontext-providers: {ids}\n---\nHi." for n, ids in lists.items()
    }
    server = host(project(files), context_providers=providers, users=True)

    def prompt(agent):
        server.generate(agent=agent)
        return model.last.system.partition("\n\n<runtime_context>")[0].split("\n\n")

    planned = '<host_context name="plan">\nPlan OK for alice.\n</host_context>'
    desk = '<host_context name="desk">\nDesk 4.\n</host_context>'
    assert prompt("assistant") == ["Hi.", planned, desk]
    assert prompt("chosen") == ["Hi.", desk, planned]
    assert prompt("one") == ["Hi.", desk]
    assert (
        server.chat("Break")[-1]["message"] == "The context provider 'broken' failed with OSError."
    )


def test_an_unknown_context_provider_is_refused_where_the_agent_is_built(project, host, model):
    lost, providers = "---\nname: Lost\ncontext-providers: [dsek]\n---\nHi.", {"desk": str}
    with pytest.raises(ConfigError, match=r"'lost' names the context provider 'dsek'.*: desk\."):
        create_app(project({"agents/lost.md": lost}), context_providers=providers)

    server = host(project(), context_providers=providers)
    refusal = server.post("/api/agents", json={"id": "lost", "definition": lost}).json()
    assert (refusal["code"], refusal["problems"][0]["line"]) == ("invalid_definition", 3)
    server.json("POST", "/api/agents", {"id": "found", "definition": lost.replace("dsek", "desk")})

    with pytest.raises(RunFailed, match="'dsek'"):
        asyncio.run(Agent(context_providers=["dsek"]).generate("Hi"))
    assert model.requests == []


def test_a_helper_is_told_nothing_by_context_providers(project, host, model):
    files = {"agents/assistant.md": "---\ntools: [spawn_agent]\ncontext-providers: [a]\n---\nHi."}
    providers = {"a": lambda request: "Desk 4.", "b": lambda request: "Desk 5."}
    model.reply(call("spawn_agent", input="Go"))
    host(project(files), context_providers=providers).generate()
    assert [sent.system.count("Desk") for sent in model.requests] == [1, 0, 1]


async def test_a_helper_has_its_callers_middleware_but_not_its_prompt(here, model):
    seen = []

    async def watch(request, next):
        seen.append(request.input)
        return await next()

    keys = {"resolve_runtime_state": lambda state: {"system": "Lead."}, "middleware": [watch]}
    model.reply(call("spawn_agent", input="Go"))
    await Agent(tools=["spawn_agent"], **keys).generate("Hi")
    assert ["Lead." in sent.system for sent in model.requests] == [True, False, True]
    assert seen == ["Hi", "Go"]


def test_a_request_switches_only_to_an_allowed_model(project, host, model):
    server = host(project({"agents/assistant.md": "---\nallowed-models: [scripted/big]\n---\nHi."}))
    run = {
        "threadId": "t",
        "runId": "r",
        "messages": [{"id": "m", "role": "user", "content": "Hi"}],
    }

    def ask(name):
        bodies = {
            "generate": {"input": "Hi", "model": name},
            "runs": {"input": "Hi", "model": name},
            "ag-ui": {**run, "forwardedProps": {"model": name}},
        }
        return [server.post(f"/api/agents/assistant/{r}", json=body) for r, body in bodies.items()]

    assert [answer.json()["code"] for answer in ask("scripted/huge")] == ["model_not_allowed"] * 3
    assert [answer.status_code for answer in ask("scripted/big")] == [200, 202, 200]
    wait_for(lambda: len(model.requests) == 3)
    assert [request.body["model"] for request in model.requests] == ["big"] * 3
