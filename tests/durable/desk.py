"""A refund desk whose effects are written down, so that one which is repeated shows."""

import json
from collections import Counter

import pytest

from tests.support import call, wait_for, write_files

EFFECTS = """
import asyncio
import json
import os
import time
from pathlib import Path

from pydantic import BaseModel

from perdure import ToolContext, ToolError, tool

FOLDER = Path(__file__).parents[1]


def act(name: str, idempotency_key: str = "") -> str:
    with open(FOLDER / "ledger", "a") as ledger:
        ledger.write(json.dumps({"name": name, "key": idempotency_key}) + "\\n")
    if (FOLDER / f"die-{name}").exists():
        (FOLDER / f"die-{name}").unlink()
        os._exit(1)
    while (FOLDER / f"hold-{name}").exists():
        time.sleep(0.02)
    return f"{name}-ref"
"""
REFUND = """
@tool(effect="durable", approval=lambda amount: amount > 100, approvers="manager")
async def refund(order: int, amount: float, ctx: ToolContext) -> str:
    ref = await ctx.once("bank", act, f"bank{order}")
    await ctx.once("ledger", act, f"ledger{order}", effect="idempotent")
    news = await ctx.wait_for(f"refund:{ref}", timeout=86_400)
    await ctx.once("mail", act, f"mail{order}")
    return f"{news['status']} {amount:g}; approved by {ctx.approved_by}"
"""
AGENTS = {
    "agents/assistant.md": "---\ntools: true\ndelegates: [clerk, boss]\n---\nHelp.",
    "agents/boss.md": "---\ntools: true\ndelegates: [clerk]\n---\nManage.",
    "agents/clerk.md": "---\ntools: true\n---\nRefund.",
}
SETTLED = {"status": "settled"}


def script(request):
    """`refund 1 50 & work` is one step, and `clerk: ...` delegates. Otherwise it repeats."""
    last = request.messages[-1]
    if last["role"] != "user" or last["content"].startswith("<late"):
        return f"Told: {last['content']}"
    name, _, rest = last["content"].partition(": ")
    if name in ("clerk", "boss"):
        return call(f"agent_{name}", input=rest)
    calls = []
    for name, *numbers in map(str.split, last["content"].split(" & ")):
        if name.islower():
            calls.append(
                call(name, **dict(zip(("order", "amount"), map(int, numbers), strict=False)))
            )
    return calls or "Hello."


class Desk:
    def __init__(self, folder):
        self.folder = folder
        (folder / "ledger").touch()

    def deploy(self, source):
        return write_files(self.folder, {"tools/desk.py": EFFECTS + source})

    @property
    def entries(self):
        return [*map(json.loads, (self.folder / "ledger").read_text().splitlines())]

    @property
    def counts(self):
        return Counter(entry["name"] for entry in self.entries)

    def hold(self, name):
        (self.folder / f"hold-{name}").touch()

    def release(self, name):
        (self.folder / f"hold-{name}").unlink()

    def die_in(self, name):
        (self.folder / f"die-{name}").touch()

    def wait(self, name):
        wait_for(lambda: self.counts[name])


@pytest.fixture
def desk(project, model):
    model.script = script
    return Desk(project(AGENTS | {"tools/desk.py": EFFECTS + REFUND}))


def send(client, order=1, payload=SETTLED):
    return client.json("POST", f"/api/signals/refund:bank{order}-ref", payload)


def waits(client, **params):
    return client.json("GET", "/api/waits", params=params)["items"]


def waiting_for(client, kind):
    return wait_for(lambda: next((w for w in waits(client) if kind in kinds(w)), None))


def kinds(wait):
    return [each["kind"] for each in wait["waitsFor"]]


def history(client, thread="t"):
    return client.json("GET", f"/api/threads/{thread}/messages")["items"]


def told(client, words, thread="t"):
    """The agent's answer with these words, once nothing runs on its thread."""

    def answer():
        runs = client.json("GET", "/api/runs", params={"threadId": thread})["items"]
        said = (m.get("content", "") for m in history(client, thread) if m["role"] == "assistant")
        idle = all(run["endedAt"] for run in runs)
        return idle and next((text for text in said if words in text), None)

    return wait_for(answer)


def the_question(client):
    (asked,) = wait_for(lambda: client.json("GET", "/api/approvals")["items"])
    return asked


def answer(client, asked, **body):
    return client.post(f"/api/approvals/{asked['id']}", json=body)


def status(client, run_id):
    return client.json("GET", f"/api/runs/{run_id}")["status"]
