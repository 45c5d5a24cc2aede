"""Waits in tasks, automations, exports, scripts and the example project."""

import asyncio
import itertools
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

import perdure
from perdure import Agent, ToolContext, get_agent, process, testing, tool
from perdure.cluster.dispatch import Dispatcher
from perdure.cluster.waking import Waits
from perdure.core.identity import LOCAL_USER
from perdure.web.conversations import ThreadDeleter
from tests import support
from tests.durable.desk import answer, send, status, the_question, told, waiting_for, waits
from tests.support import ROOT, call


@pytest.mark.uses("tasks")
def test_a_task_works_on_through_a_wait_and_skipping_it_ends_the_wait(desk, host, model):
    def script(request):
        if request.step == 0:
            return call("refund", order=int(request.prompt[-1]), amount=5)
        return call("submit_task", result=request.results[0]) if request.step == 1 else "Done."

    model.script = script
    server = host(desk.folder)
    tasks = [
        server.json("POST", "/api/tasks", {"agent": "assistant", "title": f"Order {n}"})
        for n in (1, 2)
    ]
    server.wait_for(lambda: len(server.json("GET", "/api/runs?status=waiting")["items"]) == 2)
    server.stop()
    server.start().json("POST", f"/api/tasks/{tasks[1]['id']}/skip")
    assert [wait["arguments"]["order"] for wait in waits(server)] == [1]

    send(server)

    done = server.wait_for(lambda: server.json("GET", "/api/tasks?status=done")["items"])
    assert done[0]["result"].startswith("settled 5")


def test_an_automations_run_waits_and_goes_on(desk, host):
    server, soon = host(desk.folder), datetime.now(UTC) + timedelta(seconds=0.5)
    server.json(
        "POST",
        "/api/automations",
        {"agent": "assistant", "input": "refund 1 5", "at": soon.isoformat()},
    )
    thread = waiting_for(server, "signal")["threadId"]

    send(server)

    told(server, "settled 5", thread)


def test_each_run_of_a_wait_is_exported_and_replays_without_an_effect(desk, host):
    server = host(desk.folder)
    server.chat("refund 1 500", threadId="t")
    answer(server, the_question(server), approved=True)
    server.wait_for_run(waiting_for(server, "signal")["runId"])
    server.chat("Hi", threadId="t")
    send(server)
    told(server, "settled")
    before, files = desk.counts, []

    for run in server.json("GET", "/api/runs")["items"]:
        files.append(desk.folder / f"{run['id']}.yaml")
        files[-1].write_text(support.perdure("export", run["id"], cwd=desk.folder).stdout)

    assert "waited: true" in files[0].read_text() and "settled 500" in files[0].read_text()
    support.perdure("replay", "--real-tools", *files, cwd=desk.folder)
    assert (len(files), desk.counts) == (4, before)
    desk.deploy('@tool(effect="durable")\nasync def refund(order: int, amount: float): pass')
    assert (
        "-    approval: approved"
        in support.perdure("replay", files[0], cwd=desk.folder, check=False).stdout
    )


@pytest.mark.parametrize("sender", ["this process", "another"])
def test_the_hosts_code_sends_a_signal(desk, host, sender):
    alice = host(desk.folder, users=True)
    first = alice.chat("refund 1 50", threadId="t")
    code = 'asyncio.run(perdure.signal("refund:bank1-ref", {"status": "settled"}, tenant="acme"))'

    if sender == "another":
        subprocess.run(
            [sys.executable, "-c", f"import asyncio, perdure; {code}"], cwd=desk.folder, check=True
        )
    else:
        assert eval(code, {"asyncio": asyncio, "perdure": perdure})

    told(alice, "settled")
    assert status(alice, first.run_id) == "completed"


def test_a_test_skips_time_through_several_waits_of_an_agent_built_in_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @tool(effect="durable")
    async def remind(ctx: ToolContext) -> str:
        await ctx.sleep("first", 3600)
        await ctx.sleep("second", 3600)
        return "reminded"

    async def main():
        with testing.ScriptedModel() as model:
            model.reply(testing.call("remind")).reply("Done.")
            assert (await Agent(tools=[remind]).generate("Go")).status == "waiting"
            assert await testing.skip_time(3000) == []
            return await testing.skip_time(4300)

    assert [(r.status, r.text) for r in asyncio.run(main())] == [
        ("waiting", ""),
        ("completed", "Done."),
    ]


@pytest.mark.parametrize("displaced", ["queued", "starting"])
def test_a_new_message_ends_no_wait_of_an_agent_built_in_python(tmp_path, monkeypatch, displaced):
    monkeypatch.chdir(tmp_path)
    runs, held, finished = itertools.count(1), asyncio.Event(), asyncio.Event()

    @tool(effect="durable")
    async def remind(ctx: ToolContext) -> None:
        await ctx.wait_for(displaced)
        finished.set()

    async def holds_the_second_run():
        if next(runs) == 2:
            held.set()
            await asyncio.Future()
        return "Help."

    async def main():
        agent, live = Agent(tools=[remind], system=holds_the_second_run), []
        with testing.ScriptedModel() as model:
            model.reply(testing.call("remind")).reply("OK").reply("OK")
            await agent.generate("Go", thread_id=displaced)
            if displaced == "queued":
                live.append(asyncio.create_task(agent.generate("Hi", thread_id=displaced)))
                await held.wait()
            await perdure.signal(displaced)
            await (await process.current_parts()).get(Waits).look()
            await held.wait()

            await agent.generate("Well?", thread_id=displaced)

            await asyncio.gather(finished.wait(), *live)

    asyncio.run(asyncio.wait_for(main(), support.TIMEOUT))


def test_the_agent_of_a_wait_that_was_stopped_is_let_go(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @tool(effect="durable")
    async def remind(ctx: ToolContext) -> None:
        await ctx.wait_for("never")

    async def main():
        with testing.ScriptedModel() as model:
            for thread in ("deleted", "kept"):
                model.reply(testing.call("remind"))
                await Agent(id=thread, tools=[remind]).generate("Go", thread_id=thread)
        parts = await process.current_parts()
        await parts.get(ThreadDeleter).delete(LOCAL_USER, "deleted")
        monkeypatch.setattr("perdure.cluster.waking.PRUNE_SECONDS", 0)
        await parts.get(Waits).prune()
        return [local["agent"].id for local in parts.get(Dispatcher).kept_for_waits.values()]

    assert asyncio.run(main()) == ["kept"]


def test_the_example_says_so_when_the_bank_is_silent(monkeypatch):
    monkeypatch.chdir(ROOT)

    async def main():
        with testing.ScriptedModel() as model:
            model.reply(testing.call("refund", order=17, amount=250)).reply("Sorry.")
            await get_agent("support").generate("Refund 17")
            await testing.answer(approved=True)
            return await testing.skip_time(86_400)

    (result,) = asyncio.run(main())
    assert "has not confirmed" in result.tool_calls[0].result
