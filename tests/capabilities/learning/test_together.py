import asyncio
import json
import shutil

from perdure.run import calls
from tests.support import ROOT, call, wait_for


def items(client, path):
    return client.json("GET", path)["items"]


def test_the_example_secretary_learns_keeps_a_schedule_and_takes_a_task(project, host, model):
    folder = project({})
    for part in ("agents", "skills", "tools"):
        shutil.copytree(ROOT / part, folder / part)
    server = host(folder)
    model.reply(
        call("remember", kind="lesson", text="Put decisions first."),
        call("create_automation", input="Ask for the minutes.", cron="0 9 1 1 *"),
    )
    assert [c["failed"] for c in server.generate(agent="secretary")["toolCalls"]] == [False, False]
    assert [each["agent"] for each in items(server, "/api/automations")] == ["secretary"]

    model.reply(call("submit_task", result="The minutes."))
    server.json("POST", "/api/tasks", {"title": "Write up Monday", "agent": "secretary"})
    wait_for(lambda: items(server, "/api/tasks?status=done"))
    assert "Put decisions first." in model.requests[2].system


def test_a_call_that_took_effect_just_before_a_stop_is_answered_truly_and_not_doubled(
    project, host, model, monkeypatch
):
    definition = "---\nremember: true\ndynamic-automations: true\n---\nWork."
    files = {f"agents/{name}.md": definition for name in ("adder", "remover")}
    server = host(project(files), shutdown_grace_seconds=0)
    memory = server.json("POST", "/api/agents/remover/memories", {"kind": "fact", "text": "Old."})
    yearly = {"input": "Tick", "cron": "@yearly"}
    automation = server.json("POST", "/api/automations", {"agent": "remover", **yearly})
    asked = {
        "remember": ("adder", {"kind": "fact", "text": "New."}),
        "create_automation": ("adder", yearly),
        "forget": ("remover", {"id": memory["id"]}),
        "delete_automation": ("remover", {"id": automation["id"]}),
        "submit_task": ("adder", {"result": "Done."}),
    }
    model.script = lambda r: "OK" if r.step else call(n := r.prompt.split()[-1], asked[n][1])
    first_results, outcome_of = {}, calls._outcome_of

    async def never_recorded(made):
        first_results[made.tool.name] = (await outcome_of(made)).content
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr(calls, "_outcome_of", never_recorded)
        server.json("POST", "/api/tasks", {"title": "submit_task", "agent": "adder"})
        for name in list(asked)[:-1]:
            server.submit(name, asked[name][0])
        wait_for(lambda: len(first_results) == len(asked))
        server.stop()
    server.start()

    ended = [server.wait_for_run(run["id"], "completed") for run in items(server, "/api/runs")]
    results = {made["name"]: made["result"] for run in ended for made in run["toolCalls"]}
    assert results == first_results
    assert json.loads(results["submit_task"]) == {"status": "done"}
    assert [each["agent"] for each in items(server, "/api/automations")] == ["adder"]
    assert len(items(server, "/api/agents/adder/memories")) == 1
