"""One server for a whole file of tests. Each test has a tenant of its own."""

import pytest

from tests import support
from tests.support import bank as banking
from tests.support.ai_sdk import Pages
from tests.teams.conftest import new_team

TOOLS = '''
from perdure import OutcomeUnknown, ToolContext, tool

@tool(effect="durable")
async def settle(ref: str, ctx: ToolContext) -> str:
    """Wait for the bank."""
    return await ctx.wait_for(ref)

@tool(effect="read")
def cite(ctx: ToolContext) -> str:
    """Look it up."""
    ctx.progress("Page 1")
    ctx.cite("Handbook", "/api/handbook")
    return f"Found for {dict(ctx.metadata)}."

@tool(approvers="manager")
def write_off(ctx: ToolContext) -> str:
    """Forgive a debt."""
    return f"Approved by {ctx.approved_by}."

@tool(effect="read")
def weather() -> dict:
    """Look outside."""
    return {"degrees": 3}

@tool
def send() -> str:
    """Send mail."""
    raise OutcomeUnknown("No answer.")
'''
FILES = {
    "agents/assistant.md": "---\ndescription: Keeps the books.\ndelegates: [clerk]\n"
    "tools: [look, pay, refund, settle, cite, send, ask_user, write_off, weather]\n---\nBe brief.",
    "agents/clerk.md": "---\ndescription: Refunds.\ntools: [refund]\n---\nRefund.",
    "agents/invoices.md": "---\ntools: [refund]\noutput-schema:\n  type: object\n"
    "  properties: {total: {type: number}}\n  required: [total]\n---\nAdd up.",
    "perdure.toml": '[models."scripted/test"]\nprices = { input = 1, output = 1 }\n'
    "[budgets.poor]\nuser_daily_usd = 1\n",
    "tools/bank.py": banking.TOOLS,
    "tools/more.py": TOOLS,
}


@pytest.fixture(scope="module")
def deployment(request, tmp_path_factory):
    settings = {}
    if getattr(request.module, "ON_POSTGRES", False):
        settings["database_url"] = request.getfixturevalue("postgres").create_database()
    with support.ScriptedModel() as model:
        folder = support.write_project(tmp_path_factory.mktemp("faces"), FILES, model)
        server = support.Host(folder, users=True, **settings)
        try:
            yield server.start(), model
        finally:
            model.release_all()
            server.close()


@pytest.fixture
def team(deployment):
    server, model = deployment
    model.requests.clear()
    model.queued.clear()
    model.script = lambda request: "OK"
    (server.folder / "ledger").write_text("")
    team = new_team(server, model)
    team.bank = banking.Bank(server.folder)
    team.meg = server.as_user(f"meg@{team.tenant}+manager")
    team.with_budget = lambda: server.as_user(f"{team.tenant}@poor")
    return team


COSTLY = support.usage(2_000_000, 1)  # It spends that budget.


def needs(person):
    return person.json("GET", "/api/needs-you")["items"]


def statuses(person):
    return [run["status"] for run in person.json("GET", "/api/runs")["items"]]


def approve(person, approved=True):
    [need] = support.wait_for(lambda: needs(person))
    person.json("POST", f"/api/approvals/{need['id']}", {"approved": approved})


@pytest.fixture(scope="session")
def pages():
    with Pages() as pages:
        yield pages
