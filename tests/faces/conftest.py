"""One server for a whole file of tests. Each test has a tenant of its own."""

import pytest

from tests import support
from tests.support import bank as banking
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
    ctx.cite("Handbook", "/api/handbook")
    return f"Found for {dict(ctx.metadata)}."

@tool
def send() -> str:
    """Send mail."""
    raise OutcomeUnknown("No answer.")
'''
FILES = {
    "agents/assistant.md": "---\ndescription: Keeps the books.\ndelegates: [clerk]\n"
    "tools: [look, pay, refund, settle, cite, send, ask_user]\n---\nBe brief.",
    "agents/clerk.md": "---\ndescription: Refunds.\ntools: [refund]\n---\nRefund.",
    "agents/invoices.md": "---\ntools: [refund]\noutput-schema:\n  type: object\n"
    "  properties: {total: {type: number}}\n  required: [total]\n---\nAdd up.",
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
    return team
