"""A project whose tools write down each execution, so that a repeated effect shows."""

import json
from collections import Counter

from tests.support.system import wait_for

TOOLS = '''
import json
import os
import time
from pathlib import Path

from perdure import ToolContext, tool

FOLDER = Path(__file__).parents[1]


def act(name, to, ctx, **details):
    with open(FOLDER / "ledger", "a") as ledger:
        entry = {"tool": name, "to": to, "key": ctx.idempotency_key, "pid": os.getpid(), **details}
        ledger.write(json.dumps(entry) + "\\n")
    time.sleep(float(os.environ.get("BANK_SECONDS", 0)))
    if to == "poison":
        os._exit(1)
    while (FOLDER / f"hold-{to}").exists():
        if ctx.cancelled:
            (FOLDER / f"stopped-{to}").touch()
            break
        time.sleep(0.02)
    return f"{name} {to}: done"


@tool(effect="read")
def look(to: str, ctx: ToolContext) -> str:
    """Read a balance."""
    return act("look", to, ctx)


@tool(effect="idempotent")
def reserve(to: str, ctx: ToolContext) -> str:
    """Put money aside."""
    return act("reserve", to, ctx)


@tool
def pay(to: str, ctx: ToolContext) -> str:
    """Pay a bill."""
    return act("pay", to, ctx)


@tool(timeout=0.2)
def wire(to: str, ctx: ToolContext) -> str:
    """Pay through a bank that may be slow."""
    return act("wire", to, ctx)


@tool(approval=True)
def refund(to: str, ctx: ToolContext, amount: int = 1) -> str:
    """Give money back."""
    return act("refund", to, ctx, amount=amount)


@tool(approval=lambda arguments: arguments["amount"] > 100)
def lend(to: str, amount: int, ctx: ToolContext) -> str:
    """Lend money."""
    return act("lend", to, ctx, amount=amount)
'''


def agent(*keys, system="Keep the books."):
    lines = "".join(f"{key}\n" for key in keys)
    return f"---\ntools: [look, reserve, pay, wire, refund, lend]\n{lines}---\n{system}"


FILES = {"agents/assistant.md": agent(), "tools/bank.py": TOOLS}


class Bank:
    """What the tools in a project folder have done. A call `to="poison"` ends its process."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "ledger").touch()

    def entries(self, to=None):
        found = map(json.loads, (self.folder / "ledger").read_text().splitlines())
        return [entry for entry in found if to in (None, entry["to"])]

    @property
    def counts(self):
        return Counter(f"{entry['tool']} {entry['to']}" for entry in self.entries())

    def hold(self, *names):
        """Calls to these stay in flight, after their effect, until `release`."""
        for to in names:
            (self.folder / f"hold-{to}").touch()

    def release(self, *names):
        for to in names:
            (self.folder / f"hold-{to}").unlink()

    def wait(self, to, count=1):
        wait_for(lambda: len(self.entries(to)) >= count)

    def saw_cancellation(self, to):
        return (self.folder / f"stopped-{to}").exists()
