"""Where roles come from, and which of them are left to work that starts later."""

import pytest

from tests.durable.desk import answer, desk, the_question, told, waiting_for  # noqa: F401
from tests.support import Hold, call, perdure, wait_for
from tests.teams.test_jwt import me, provider, start, token  # noqa: F401

WHO = """
@tool(effect="durable")
async def later(ctx: ToolContext) -> str:
    await ctx.wait_for("go")
    return f"then {ctx.user.admin} {list(ctx.user.roles)}"

@tool(effect="read")
def now(ctx: ToolContext) -> str:
    return f"now {list(ctx.user.roles)}"
"""


def keys(server, *arguments, **options):
    return perdure("keys", *arguments, cwd=server.folder, **options)


def key_for(server, name, *options):
    return keys(server, "create", name, *options).stdout.strip()


def roles_of_a_task(client, model):
    model.reply(call("now")).reply(call("submit_task", result="Done."))
    task = client.json("POST", "/api/tasks", {"title": "Look", "agent": "assistant"})["id"]
    wait_for(lambda: client.json("GET", f"/api/tasks/{task}")["status"] == "done")
    return next(text for text in model.last.results if text.startswith("now"))


def test_a_key_with_the_role_approves(desk, host):  # noqa: F811
    server = host(desk.folder, auth="keys")
    ann = server.as_user(key_for(server, "ann"))
    meg = server.as_user(key_for(server, "meg", "--role", "manager", "--role", "Team lead"))
    ann.chat("refund 1 500")

    assert answer(meg, the_question(meg), approved=True).status_code == 202

    assert [each.json("GET", "/api/me")["roles"] for each in (ann, meg)] == [
        [],
        ["Team lead", "manager"],
    ]
    listed = [line.split("\t")[5:] for line in keys(server, "list").stdout.splitlines()]
    assert listed == [[], ["Team lead,manager"]]
    refused = keys(server, "create", "max", "--role", "a,b", check=False)
    assert refused.returncode == 2 and "Repeat" in refused.stderr


def test_a_claim_gives_roles_as_a_list_or_between_spaces(start):  # noqa: F811
    server = start(roles_claim="realm_access.roles")
    claims = (["b", "a b", 7, None, ""], " b  a ", "", {"a": True}, True, None)

    found = [me(server, token(realm_access={"roles": claim})).json()["roles"] for claim in claims]

    assert found == [["a b", "b"], ["a", "b"], [], [], [], []]


@pytest.mark.uses("tasks")
def test_later_work_has_the_roles_of_the_keys_that_are_left(desk, host, model, database_url):  # noqa: F811
    server = host(desk.deploy(WHO), auth="keys", database_url=database_url)
    old = key_for(server, "ann", "--role", "a", "--role", "b")
    ann = server.as_user(key_for(server, "ann", "--admin", "--role", "b", "--role", "c"))
    server.as_user(old).chat("later", threadId="t")
    model.reply(hold := Hold())
    under_way = server.as_user(old).submit()["runId"]
    hold.wait()

    keys(server, "revoke", old)

    assert ann.wait_for_run(under_way)["error"]["code"] == "role_revoked"
    ann.json("POST", "/api/signals/go", {})
    assert told(ann, "then").count("then False ['b']") == 1
    assert roles_of_a_task(ann, model) == "now ['b', 'c']"


@pytest.mark.uses("tasks")
@pytest.mark.parametrize(
    ("latest", "left", "held"),
    [("ann@acme+b+c", "False ['b']", "['b', 'c']"), ("ann@acme", "False []", "[]")],
)
def test_later_work_has_the_roles_of_the_latest_request(desk, host, model, latest, left, held):  # noqa: F811
    server = host(desk.deploy(WHO), users=True)
    root = server.as_user("root@acme!")
    server.as_user("ann@acme!+a+b").chat("later", threadId="t")
    waiting_for(ann := server.as_user(latest), "signal")

    root.json("POST", "/api/signals/go", {})

    told(root, f"then {left}")
    assert roles_of_a_task(ann, model) == f"now {held}"
