import json
import sys

import pytest
from typer.testing import CliRunner

from perdure.cli.main import app
from tests.support import call, write_files

TOOLS = """
from pathlib import Path

from perdure import ToolContext, tool

EFFECTS = Path(__file__).parents[1] / "effects"


def act(name):
    with EFFECTS.open("a") as file:
        file.write(name + " ")
    return f"really {name}"


@tool(effect="read")
def weather(city: str) -> str:
    return act("weather")


@tool(approval=True)
def send(text: str) -> str:
    return act("send")


@tool(effect="durable", approval=lambda amount: amount > 100, approvers="manager")
async def refund(amount: float, ctx: ToolContext) -> str:
    return await ctx.once("bank", act, "refund")
"""
FILES = {
    "tools/desk.py": TOOLS,
    "agents/assistant.md": "---\ntools: [weather, send, refund, ask_user]\ndelegates: [clerk]\n"
    "---\nHelp.",
    "agents/clerk.md": "---\ntools: [weather, send, refund]\n---\nFile it.",
    "perdure.toml": '[models."scripted/test"]\nprices = { input = 1000, output = 2000 }\n',
}


def script(request):
    """`tool key=value` calls it, and anything else is repeated. As a judge, it looks for a word."""
    text = request.messages[-1]["content"]
    if "You judge whether" in request.system:
        word = request.system.split()[-1]
        return json.dumps({"reason": f"Sought {word}", "pass": word in json.loads(text)["answer"]})
    name, _, rest = text.partition(" ")
    if request.messages[-1]["role"] == "user" and "=" in rest and not text.startswith("<"):
        return call(name, dict([rest.split("=", 1)]))
    return f"Told: {text}"


@pytest.fixture
def desk(project, model, monkeypatch):
    """A project in the current folder. `desk(cases, *options)` runs `perdure eval` on them."""
    model.script = script
    monkeypatch.chdir(folder := project(FILES))
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(cases, *options):
        write_files(folder, {f"evals/assistant/{name}.yaml": text for name, text in cases.items()})
        return CliRunner().invoke(app, ["eval", *map(str, options)], catch_exceptions=False)

    def tries(cases, *options):
        done = run(cases, "--json", *options)
        assert done.stdout, done.stderr
        found = json.loads(done.stdout)["variants"][-1]["cases"]
        return {case["name"].removeprefix("assistant/"): case["tries"][0] for case in found}

    run.folder, run.tries = folder, tries
    return run
