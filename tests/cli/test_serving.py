import json
import sqlite3
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from tests.support import HttpError, Server, call, perdure, wait_for

pytestmark = pytest.mark.fresh_interpreter

KEYED = {
    ".env": "SHOP_KEY=first",
    "agents/assistant.md": "---\ntools: [key, write_file]\npermissions: {mode: yolo}\n---\n",
    "tools/shop.py": '''
        import os
        from perdure import tool

        KEY = os.environ["SHOP_KEY"]
        print("Loading")

        @tool(effect="read")
        def key() -> str:
            """The key."""
            print("Working")
            return KEY
        ''',
}


def test_dev_has_the_debug_route_and_reloads(project, serve, model):
    folder = project()
    server = serve(folder, command="dev")

    assert server.json("GET", "/api/debug/agent") == {"text": "OK"}
    assert model.requests[0].prompt == "Hello"
    assert "scripted/test" in server.log

    def new_agent_answers():
        with suppress(httpx.TransportError):
            return server.get("/api/debug/agent?agent=poet&input=Rhyme").is_success

    (folder / "agents/poet.md").write_text("Answer in verse.")
    wait_for(new_agent_answers)
    assert model.requests[-1].system.startswith("Answer in verse.")


def test_dev_reloads_for_dotenv_and_not_for_what_an_agent_writes(project, serve, model):
    server = serve(folder := project(KEYED), command="dev")
    model.reply(call("write_file", path="notes.md", content="Milk"))
    server.generate()
    (folder / "orders.json").write_text("[]")
    model.script = lambda request: request.results[0] if request.results else call("key")

    def answers(text):
        with suppress(httpx.TransportError):
            return server.get("/api/debug/agent").json().get("text") == text

    assert answers("first")
    (folder / ".env").write_text("SHOP_KEY=second")
    wait_for(lambda: answers("second"))
    assert list(folder.glob(".perdure/**/notes.md"))
    assert "notes.md" not in server.log and "orders.json" not in server.log


def test_a_tool_sees_dotenv_and_what_it_prints_is_not_the_answer(project, model):
    model.reply(call("key"))
    done = perdure("run", "assistant", "Hi", "--json", cwd=(folder := project(KEYED)))
    assert json.loads(done.stdout)["toolCalls"][0]["result"] == "first"
    assert done.stderr == f"Project: {folder}\nLoading\nWorking\n"
    perdure("check", folder)


def test_serve_runs_workers_on_postgres(project, serve, postgres_url):
    server = serve(project(), arguments=["--workers", "2"], database_url=postgres_url)

    assert server.generate()["text"] == "OK"
    assert server.get("/api/debug/agent").status_code == 404
    wait_for(lambda: server.log.count("startup complete") == 2)
    workers = psutil.Process(server.process.pid).children()
    server.terminate()
    assert psutil.wait_procs(workers, timeout=10)[1] == []


def test_serve_says_why_it_cannot_start(project):
    folder = project()
    for arguments, settings, cause in [
        (["--host", "0.0.0.0"], {}, 'set auth = "keys"'),
        (["--workers", "2"], {}, "SQLite serves one process"),
        (["--port", "0"], {"database_url": "mysql://db"}, "database_url must be"),
    ]:
        done = perdure("serve", folder, *arguments, check=False, **settings)
        assert done.returncode != 0
        assert cause in done.stderr
        assert "Traceback" not in done.stderr


def test_run_prints_one_answer_and_leaves_no_files(project, model):
    folder = project()
    model.reply("Plain.").reply("As JSON.").reply(HttpError(400, "No such model."))

    plain = perdure("run", "assistant", "Hi", cwd=folder)
    as_json = perdure("run", "assistant", "Hi", "--json", cwd=folder)
    failed = perdure("run", "assistant", "Hi", cwd=folder, check=False)

    assert (plain.stdout, plain.stderr) == ("Plain.\n", f"Project: {folder}\n")
    assert json.loads(as_json.stdout)["text"] == "As JSON."
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "No such model" in failed.stderr
    assert not (folder / ".perdure").exists()


def test_migrate_makes_the_tables(project):
    folder = project()

    perdure("migrate", folder)

    with closing(sqlite3.connect(folder / ".perdure/perdure.db")) as db:
        assert db.execute("SELECT count(*) FROM runs").fetchone() == (0,)


def test_it_listens_on_the_port_that_its_platform_names(project):
    server = Server(project())
    server.command, server.env = server.command[:-2], {"PORT": str(server.port)}
    with closing(server):
        assert server.start().chat().text == "OK"
