"""A project in which each task says what its agent does."""

import json

from tests.support import call

TOOLS = """
from pathlib import Path
from perdure import ToolContext, tool

LEDGER = Path(__file__).parent.parent / "ledger"

@tool(approval=True)
def pay(to: str):
    with LEDGER.open("a") as file:
        print(to, file=file)
    return f"paid {to}"

@tool
def note(text: str, ctx: ToolContext):
    with LEDGER.open("a") as file:
        print(text, file=file)
    ctx.state["noted"] = text
    ctx.progress("Noting")
    return ctx.user.id
"""


def agent(frontmatter="", system="Work."):
    return f"---\n{frontmatter}\n---\n{system}"


TEAM = {
    "agents/assistant.md": agent("delegates: [clerk, deputy]", "Lead."),
    "agents/deputy.md": agent("delegates: [clerk]"),
    "agents/clerk.md": agent("description: Keeps the books.\ntools: [pay, note]", "Count."),
    "tools/books.py": TOOLS,
}


def ask(name, task):
    return call(f"agent_{name}", input=task)


def plan(model, **steps):
    """For each task, the parts of each step's reply. After those, the agent says it is done."""

    def script(request):
        replies = steps.get(request.prompt, ())
        return replies[request.step] if request.step < len(replies) else f"{request.prompt} done"

    model.script = script


def requests(model, task):
    return [request for request in model.requests if request.prompt == task]


def results(model, task="Hello"):
    texts = requests(model, task)[-1].results
    return [json.loads(text) if text[0] == "{" else text for text in texts]


def ledger(folder):
    path = folder / "ledger"
    return path.read_text().split() if path.exists() else []


def statuses(server):
    return sorted(run["status"] for run in server.json("GET", "/api/runs")["items"])


def input_tokens(server):
    """Those that the provider counted, and those estimated for calls that it never finished."""
    runs = server.json("GET", "/api/runs")["items"]
    calls = [c for r in runs for c in server.json("GET", f"/api/runs/{r['id']}/usage")["items"]]
    return [
        sum(call["usage"]["inputTokens"] for call in calls if call["estimated"] == estimated)
        for estimated in (False, True)
    ]


def said(chat):
    """What the official client shows of the delegates."""
    theirs = (message for message in chat.messages if message.get("subagentRunId"))
    return sorted(m["content"] for m in theirs if m["role"] != "activity" and m.get("content"))
