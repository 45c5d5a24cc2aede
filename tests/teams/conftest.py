"""One server for a whole file of tests, on each database. Each test has a tenant of its own."""

import itertools
from types import SimpleNamespace

import pytest

from tests import support

TOOLS = '''
from perdure import ToolContext, tool

@tool(effect="read", category="outdoors")
def weather(city: str) -> str:
    """The weather in a city."""
    return f"Snow in {city}"

@tool(effect="read")
def whoami(ctx: ToolContext) -> str:
    """The caller."""
    return f"{ctx.user.id}@{ctx.user.tenant}"

@tool(approval=True)
def pay(amount: int, ctx: ToolContext) -> str:
    """Pay."""
    return f"{ctx.user.id} paid {amount}"
'''
PRIVATE_TOOL = '''
from perdure import tool

@tool
def wire() -> str:
    """Wire money."""
    return "Wired."
'''
FILES = {
    "agents/assistant.md": "---\ntools: [weather, whoami, pay]\n---\nBe brief.",
    "agents/banker/AGENT.md": "---\ntools: [wire]\nprojects: [north, south]\n---\nBank.",
    "agents/banker/tools/money.py": PRIVATE_TOOL,
    "agents/banker/skills/audit/SKILL.md": "---\ndescription: Audit.\n---\nCount.",
    "skills/notes/SKILL.md": "---\ndescription: Take notes.\n---\nWrite.",
    "tools/common.py": TOOLS,
}
tenants = (f"tenant{number}" for number in itertools.count())


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def deployment(request, tmp_path_factory):
    settings = {"vault_key": "a-key-for-tests-that-is-long-enough-to-pass"}
    settings["stored_agents"] = {
        "tools": ["*"],
        "skills": ["*"],
        "fetch_allowed_hosts": ["127.0.0.1"],
    }
    if request.param == "postgres":
        settings["database_url"] = request.getfixturevalue("postgres").create_database()
    files = FILES | getattr(request.module, "MORE_FILES", {})
    with support.ScriptedModel() as model:
        folder = support.write_project(tmp_path_factory.mktemp("teams"), files, model)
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
    return new_team(server, model)


def new_team(server, model):
    """`ann`, `bob`, `cy` and the admin `root`; `outsider` is an admin `ann` of another tenant."""
    tenant = next(tenants)
    return SimpleNamespace(
        **{name: server.as_user(f"{name}@{tenant}") for name in ("ann", "bob", "cy")},
        root=server.as_user(f"root@{tenant}!"),
        outsider=server.as_user(f"ann@not-{tenant}!"),
        nobody=server.as_user(None),
        tenant=tenant,
        model=model,
    )
