import asyncio
import subprocess
import sys

import pytest
import yaml

from perdure import process
from perdure.core.errors import ConfigError
from perdure.replay.player import replay
from tests.support import Hold, HttpError, call, perdure, think, write_files
from tests.support.client import user_message

AGENT = "---\ntools: [pay, rate]\n---\nBe brief.\nBe kind.\n"
TOOLS = '''
import os, pathlib
from perdure import tool

@tool(approval=True)
def pay(to: str) -> str:
    """Pay someone."""
    with (pathlib.Path(__file__).parent / "paid").open("a") as ledger:
        ledger.write(to)
    return f"Paid {to} with {os.environ['BANK_TOKEN']}."

@tool(effect="read")
def rate() -> int:
    """The rate."""
    return 7
'''
FILES = {"agents/assistant.md": AGENT, "tools/bank.py": TOOLS}


def export(folder, run_id):
    file = folder / "run.yaml"
    file.write_text(perdure("export", run_id, cwd=folder).stdout)
    return file


def changes(folder, real_tools=False):
    diff = asyncio.run(replay(process.load(folder), folder / "run.yaml", real_tools))
    return [line for line in diff.splitlines()[2:] if line.startswith(("+", "-"))]


@pytest.fixture
def folder(project, host, model, monkeypatch):
    """A project with `run.yaml`: the second turn of a thread, which waited for an approval."""
    monkeypatch.setenv("BANK_TOKEN", "hunter2-hunter2")
    server = host(folder := project(FILES))
    server.chat("Hello", threadId="t")
    model.reply(think("Hm."), call("rate"), call("pay", to="Ann")).reply("Paid.\nBye.")
    export(folder, server.resume(server.chat("Pay Ann", threadId="t"), {"approved": True}).run_id)
    server.stop()
    return folder


def test_a_run_is_exported_readably_and_replayed_without_effects(folder, model):
    text = (folder / "run.yaml").read_text()
    recorded = yaml.safe_load(text)
    assert [m["content"] for m in recorded["history"] + recorded["input"]] == [
        "Hello",
        "OK",
        "Pay Ann",
    ]
    assert recorded["steps"][0]["calls"][1]["result"] == "Paid Ann with [secret]."
    assert "    Be brief.\n    Be kind." in text

    assert perdure("replay", "run.yaml", cwd=folder).stdout == "ok run.yaml\n"
    write_files(folder, {"agents/assistant.md": AGENT.replace("kind", "rude")})
    failed = perdure("replay", "run.yaml", cwd=folder, check=False)

    assert failed.returncode == 1
    assert "-    Be kind.\n+    Be rude." in failed.stdout
    assert (len(model.requests), (folder / "tools/paid").read_text()) == (3, "Ann")


def test_an_export_hides_a_secret_in_the_forms_that_tools_echo(project, host, model, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", 'hunter2/"hunter2" & co')
    tool = '''
import base64, json, os, urllib.parse
from perdure import tool

@tool(effect="read")
def rate() -> str:
    """The request that was sent."""
    token = os.environ["BANK_TOKEN"]
    basic = base64.b64encode(f"me:{token}".encode()).decode()
    return f"?t={urllib.parse.quote_plus(token)} {json.dumps(token)} Basic {basic}"
'''
    folder = project({"agents/assistant.md": "---\ntools: [rate]\n---\n", "tools/bank.py": tool})
    server = host(folder)
    model.reply(call("rate"))
    recorded = yaml.safe_load(export(folder, server.chat().run_id).read_text())
    server.stop()

    assert (
        recorded["steps"][0]["calls"][0]["result"] == '?t=[secret] "[secret]" Basic bWU6[secret]w=='
    )
    assert changes(folder, real_tools=True) == []


def test_changed_tools_and_calls_are_shown(folder):
    def after(files, real_tools=False):
        write_files(folder, FILES | files)
        return "\n".join(changes(folder, real_tools))

    assert "-  - rate" in after({"agents/assistant.md": AGENT.replace(", rate", "")})
    assert "-    approval: approved" in after({"tools/bank.py": TOOLS.replace("approval=True", "")})
    assert "+    failed: true" in after({"tools/bank.py": TOOLS.replace("to: str", "to: int")})
    assert after({"tools/bank.py": TOOLS.replace("return 7", "return 18")}) == ""
    assert (folder / "tools/paid").read_text() == "Ann"
    assert (
        after({"tools/bank.py": TOOLS.replace("return 7", "return 18")}, True)
        == "-    result: '7'\n+    result: '18'"
    )
    assert (folder / "tools/paid").read_text() == "AnnAnn"


def test_every_kind_of_run_replays_as_it_was(project, host, model):
    skill = "---\nname: refunds\ndescription: Refunds.\n---\nRefund all."
    files = {
        "agents/assistant.md": "---\ntools: true\n---\n",
        "skills/refunds/SKILL.md": skill,
    }
    server = host(folder := project(FILES | files))
    server.json(
        "PUT", "/api/agents/assistant/overlays/user", {"instructions": "Say hello in Welsh."}
    )
    run_ids = []

    model.reply(call("tool_search", query="rate"), call("load_skill", skillId="refunds")).reply(
        call("rate")
    )
    run_ids += [server.chat(threadId="t").run_id, server.chat(threadId="t").run_id]
    model.reply(call("rate", "{")).reply(HttpError(400))
    run_ids.append(server.chat().run_id)
    model.reply(call("pay", to="Eve"))
    run_ids.append(server.chat().run_id)
    model.reply(call("locate", {}, "c1"))
    server.chat(threadId="c", tools=[{"name": "locate", "description": "Where."}])
    located = user_message("Oslo") | {"role": "tool", "toolCallId": "c1"}
    run_ids.append(server.chat(None, threadId="c", messages=[located]).run_id)
    model.reply("One", hold := Hold())
    live = server.open(threadId="i")
    hold.wait()
    server.json("POST", "/api/threads/i/inbox", {"input": "Also"})
    hold.release()
    run_ids.append(live.finish().run_id)

    for run_id in run_ids:
        file = export(folder, run_id)
        assert changes(folder) == [], file.read_text()


def test_a_file_that_is_no_recording_is_named(project):
    folder = project({"run.yaml": "agent: assistant\n"})
    with pytest.raises(ConfigError, match=r"run\.yaml is not a run"):
        changes(folder)


USERS_TESTS = """
import asyncio
from perdure import get_agent
from perdure.testing import call

def test_replay(perdure_replay):
    perdure_replay("run.yaml")

def test_script(perdure_model):
    perdure_model.reply(call("rate")).reply("Seven.")
    result = asyncio.run(get_agent("assistant").generate("Rate?"))
    assert (result.text, result.tool_calls[0].result) == ("Seven.", "7")
    assert perdure_model.requests[0].tools == ["pay", "rate"]
"""


def test_users_get_pytest_fixtures(folder, model):
    write_files(folder, {"test_agent.py": USERS_TESTS, "agents/assistant.md": AGENT + "Be quick."})

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=folder, capture_output=True, text=True
    )

    assert "1 failed, 1 passed" in done.stdout, done.stdout
    assert "+    Be quick." in done.stdout
    assert len(model.requests) == 3
