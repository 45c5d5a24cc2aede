"""The built-in tools, as an agent on a server uses them."""

import json
import subprocess
import sys

from perdure.core.tool_aliases import BUILTIN_ALIASES
from tests.support import call, need, perdure, wait_for

ALL = [
    *("read_file", "read_many_files", "write_file", "edit_file", "delete_file", "stat", "list_dir"),
    *("glob", "grep", "json_query", "fetch_url", "bash", "todo", "ask_user"),
]
FILES = {
    "agents/assistant.md": f"---\ntools: {ALL}\n---\nHelp.",
    "agents/free.md": f"---\ntools: {ALL}\npermissions: {{mode: yolo}}\n---\nHelp.",
}


def results(server, model, *calls, agent="free", **body):
    model.reply(*calls)
    events = server.chat(agent=agent, **body)
    assert events.outcome == "success", events[-1]
    return events.results


def test_an_agent_gets_the_built_ins_that_it_names(project, host, model):
    files = {
        "agents/aliases.md": f"---\ntools: {list(BUILTIN_ALIASES)}\ndenied-tools: [LS]\n---\nHi.",
        "agents/all.md": "---\ntools: true\ntool-policy: {preloaded: [stat]}\n---\nHi.",
    }
    server = host(project(FILES | files), disabled_tools=["Grep", "todo"])
    for agent in ("assistant", "aliases"):
        server.chat(agent=agent)
    (refusal,) = results(server, model, call("bash", command="true"), agent="all")
    named, aliased, everything = (set(request.tool_names) for request in model.requests[:3])
    assert named == set(ALL) - {"grep", "todo"}
    assert aliased == set(BUILTIN_ALIASES.values()) - {"grep", "todo", "list_dir"}
    assert everything & set(ALL) == {"stat"}
    assert "no tool named 'bash'" in refusal


def test_each_thread_has_a_workspace_that_goes_with_it(project, host, model, tmp_path):
    server = host(project(FILES), workspace_dir=tmp_path / "spaces")
    write, shell = call("write_file", path="a", content="hi"), call("bash", command="cat a; exit 3")
    _, ran = results(server, model, write, shell, threadId="../one")
    assert json.loads(ran) == {"stdout": "hi", "stderr": "", "exitCode": 3}
    assert results(server, model, call("read_file", path="a"), threadId="../one") == ["hi"]

    (first,) = (tmp_path / "spaces").iterdir()
    reads = [call("read_file", path=path) for path in ("a", f"../{first.name}/a")]
    missing, outside, _ = results(server, model, *reads, write, threadId="two")
    assert missing == "a: No such file or directory."
    assert "outside the workspace" in outside

    server.json("DELETE", "/api/threads/two")
    assert list((tmp_path / "spaces").iterdir()) == [first]


WRITE, LIST = call("write_file", path="private", content="hi"), call("list_dir")


def test_people_who_choose_the_same_thread_id_share_no_workspace(project, host, model):
    server = host(project(FILES), users=True)
    ann = server.as_user("ann@north")
    assert results(ann, model, WRITE, LIST, threadId="main")[1] == "private"
    for other in ("ann@south", "bob@west!"):
        listed = results(server.as_user(other), model, LIST, threadId="main")
        assert listed == ["[the folder is empty]"]
    assert results(server.as_user("bob@north"), model, LIST) == ["[the folder is empty]"]


PROGRAM = """
import asyncio, sys, time
time.time_ns = lambda: 1_800_000_000 * 10**9
from perdure import User, get_agent
asyncio.run(get_agent("free").generate("Go", user=User(sys.argv[1])))
"""


def test_programs_that_start_in_the_same_instant_share_no_workspace(project, model):
    folder = project(FILES)
    for name, asked, seen in [("ann", [WRITE, LIST], "private"), ("bob", [LIST], "[the folder")]:
        model.reply(*asked)
        subprocess.run([sys.executable, "-c", PROGRAM, name], cwd=folder, check=True)
        assert model.last.results[-1].startswith(seen)


def test_the_output_of_a_command_is_capped(project, host, model):
    (ran,) = results(host(project(FILES)), model, call("bash", command="seq 100000"))
    output = json.loads(ran)["stdout"]
    assert "[truncated" in output and len(output) <= 25_000


def test_in_the_terminal_the_workspace_is_the_current_folder(project, model):
    folder = project(FILES | {"notes.txt": "Buy milk.", ".env": "PLANTED=1"})
    model.reply(call("read_file", path="notes.txt"), call("read_file", path=".env"))
    perdure("run", "assistant", "Read my notes", cwd=folder)
    notes, refusal = model.requests[1].results
    assert notes == "Buy milk." and "out of scope" in refusal


def test_the_official_client_sees_the_list_and_answers_a_question(project, host, model, agui_check):
    server = host(project(FILES))
    chat = agui_check(server)
    model.reply(*(call("todo", action="add", text=text) for text in ("Plan", "Pack", "Go")))
    model.reply(call("todo", action="complete", id=1), call("todo", action="remove", id="3"))
    model.reply(call("todo", action="complete", id="9"))
    model.reply(call("ask_user", question="Where to?", choices=["Oslo", "Rome"]))
    (question,) = (asked := chat.say("Plan a trip")).interrupts
    assert "There are: 1, 2." in asked.results[-1]
    assert (question["reason"], question["message"]) == ("input_required", "Where to?")
    assert chat.state["todos"] == [
        {"id": "1", "text": "Plan", "status": "completed"},
        {"id": "2", "text": "Pack", "status": "pending"},
    ]
    assert server.resume(asked, {"answer": "Paris"}).outcome == "error"
    assert chat.resume({"answer": "Rome"}).results == ['{"answer":"Rome"}']


def test_a_question_outlives_the_server_and_can_be_dismissed(project, host, model):
    server = host(project(FILES))
    model.reply(call("ask_user", question="Name?")).reply(call("ask_user", question="Age?"))
    (name,) = server.chat().interrupts
    server.stop()
    server.start()
    resumed = server.json("POST", f"/api/approvals/{name['id']}", {"answer": "Ada"})
    (age,) = server.events(resumed["runId"]).interrupts
    dismissal = [{"interruptId": age["id"], "status": "cancelled"}]
    server.chat(None, threadId=resumed["threadId"], resume=dismissal)
    assert model.requests[-1].results == ['{"answer":"Ada"}', "The person did not answer."]


def test_with_many_users_bash_needs_the_sandbox(project, host, model):
    server = host(project(FILES), users=True)
    (refusal,) = results(server, model, call("bash", command="true"), agent="assistant")
    assert "need the sandbox" in refusal


def test_bash_runs_in_the_sandbox_command_and_never_without_it(project, host, serve, model):
    need("bwrap")
    folder = project(FILES)
    sandbox = serve(folder, command="sandbox", sandbox_auth_token="token", wait=False)
    wait_for(lambda: "ready" in sandbox.log or sandbox.process.poll() is not None)
    server = host(folder, users=True, sandbox_url=sandbox.url, sandbox_auth_token="token")
    shell = call("bash", command=f"pwd > where; test -e {folder}")
    ran, where = results(server, model, shell, call("read_file", path="/workspace/where"))
    assert (json.loads(ran)["exitCode"], where) == (1, "/workspace\n")
    assert sandbox.terminate() == 0
    assert results(server, model, shell) == ["The sandbox cannot be reached, so nothing was run."]


def test_the_sandbox_does_not_start_without_a_token(project):
    done = perdure("sandbox", project(), check=False)
    assert done.returncode == 1 and "SANDBOX_AUTH_TOKEN is not set" in done.stderr
