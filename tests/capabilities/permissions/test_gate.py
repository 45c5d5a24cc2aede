"""The gate, through a server."""

import json

from perdure.core.errors import ToolError
from tests.support import call, perdure

TOOLS = """
from perdure import tool

@tool(approval=True)
def mail(to: list[str], text: str = "") -> str:
    return "sent"

@tool
def refund(amount: int) -> str:
    return "refunded"
"""
# Harmless even if it ran.
DENYLISTED = call("bash", command="if false; then mkfs.none; fi")


def agent(**keys):
    tools = ["bash", "read_file", "write_file", "edit_file", "delete_file", "grep", "fetch_url"]
    return f"---\n{json.dumps({'tools': [*tools, 'mail', 'refund'], **keys})}\n---\nHelp."


def files(**keys):
    return {"agents/assistant.md": agent(**keys), "tools/office.py": TOOLS}


def bash(command):
    return call("bash", command=command)


def write(path):
    return call("write_file", path=path, content="planted")


def verdicts(server, model, *calls, **body):
    """For each call, in a run of its own: `asks`, `ran` or the refusal."""
    found = []
    for made in calls:
        model.reply(made)
        events = server.chat(**body)
        if events.outcome == "interrupt":
            found.append("asks")
        else:
            (result,) = events.results
            words = ("denylist", "outside", "deny", "do not allow", "refuses")
            found.append(next((word for word in words if word in result), "ran"))
    return found


def test_by_default_what_writes_executes_or_fetches_asks(project, host, model):
    server = host(project(files()))
    edit = call("edit_file", path="a", old_string="a", new_string="b")
    asking = [bash("true"), write("a"), edit, call("delete_file", path="a")]
    asking += [call("fetch_url", url=model.url), call("mail", to=["a"])]
    assert verdicts(server, model, *asking) == ["asks"] * 6
    others = [call("grep", pattern="a"), call("refund", amount=1), DENYLISTED, write("../a")]
    assert verdicts(server, model, *others) == ["ran", "ran", "denylist", "outside"]


def test_the_checks_come_in_order_in_every_mode(project, host, model):
    patterns = {
        "allow": ["Bash:echo *", "bash:if*", "write_file", "mail:*@acme.test"],
        "deny": ["bash:echo no*", "write_file:locked/*", "mail:*password*"],
    }
    modes = {"ask": "asks", "allow": "do not allow", "yolo": "ran"}
    agents = {f"agents/{mode}.md": agent(permissions={"mode": mode, **patterns}) for mode in modes}
    server = host(project(files() | agents))
    for mode, unlisted in modes.items():
        expected = [
            (DENYLISTED, "denylist"),
            (write("../a"), "outside"),
            (bash("true; echo no"), "deny"),
            (write("x/../locked/a"), "deny"),
            (call("delete_file", path="locked/a"), "deny"),
            (call("mail", to=["b@acme.test"], text="The Password is"), "deny"),
            (bash("echo yes"), "ran"),
            (call("mail", text="Hi", to=["b@acme.test"]), "ran"),
            (bash("echo yes && true"), unlisted),
            (call("mail", text="b@acme.test", to=["b@acme.test", "b@other.test"]), unlisted),
            (call("refund", amount=1), unlisted),
        ]
        calls, wanted = zip(*expected, strict=True)
        assert verdicts(server, model, *calls, agent=mode) == list(wanted), mode


def test_a_file_that_may_not_be_read_is_not_reached_another_way(project, host, model):
    server = host(project(files(permissions={"mode": "yolo", "deny": ["read_file:keys/*"]})))
    reads = [call("read_file", path="link"), call("grep", pattern="planted")]
    model.reply(write("keys/a"), bash("ln -s keys/a link"), *reads)
    *_, linked, found = server.chat().results
    assert "deny" in linked and found == "[no line matches]"


def test_denying_a_whole_tool_leaves_the_others(project, host, model):
    denied = {"mode": "yolo", "deny": ["read_file", "write_file"]}
    server = host(project(files(permissions=denied)))
    edit = call("edit_file", path="a", old_string="old", new_string="new")
    model.reply(write("a"), bash("echo old > a"), edit)
    refusal, _, edited = server.chat().results
    assert "deny" in refusal and edited == "Edited a."


def test_the_official_client_approves_bash(project, host, model, agui_check):
    chat = agui_check(host(folder := project(files(permissions={"mode": "ask"}))))
    model.reply(bash("echo once >> log; cat log")).reply("Done.")
    (interrupt,) = chat.say("Go").interrupts
    assert interrupt["metadata"]["arguments"] == {"command": "echo once >> log; cat log"}
    assert not list(folder.rglob("log"))
    assert json.loads(chat.resume({"approved": True}).results[0])["stdout"] == "once\n"
    assert chat.transcript[-1] == ("assistant", "Done.")


def test_an_answer_covers_a_call_or_the_thread_but_never_what_is_denied(project, host, model):
    server = host(project(files(permissions={"deny": ["bash:echo no"]})))
    model.reply(bash("true")).reply(bash("true")).reply(bash("true"))
    first = server.chat(threadId="t")
    second = server.resume(first, {"approved": True, "editedArgs": {"command": "echo no"}})
    assert "deny" in second.results[0]
    assert server.resume(second, {"approved": True, "scope": "thread"}).outcome == "success"
    later = verdicts(
        server, model, bash("ls"), bash("echo no"), DENYLISTED, write("a"), threadId="t"
    )
    assert later == ["ran", "deny", "denylist", "asks"]
    assert verdicts(server, model, bash("ls")) == ["asks"]


def test_where_nobody_can_answer_asking_refuses(project, model):
    folder = project(files(permissions={"mode": "ask"}))
    model.reply(bash("touch made"))
    perdure("run", "assistant", "Go", cwd=folder)
    assert "nobody can give one" in model.requests[1].results[0]
    assert not (folder / "made").exists()


def test_a_pattern_may_use_the_short_name_of_an_agents_own_tool(project, host, model):
    own = agent(permissions={"mode": "yolo", "deny": ["refund"]})
    server = host(project({"agents/shop/AGENT.md": own, "agents/shop/tools/office.py": TOOLS}))
    assert verdicts(server, model, call("shop--refund", amount=1), agent="shop") == ["deny"]


def test_check_reports_a_pattern_that_names_no_tool(project):
    folder = project(files(permissions={"deny": ["mail", "ref*", "git__*", "bsah:rm*"]}))
    problems = json.loads(perdure("check", folder, "--json").stdout)["problems"]
    assert [problem["message"].split("'")[1] for problem in problems] == ["git__*", "bsah"]


def test_the_hosts_policy_rules_on_each_call(project, host, model):
    seen = []

    async def refunds(request):
        seen.append(request)
        amount = request.arguments["amount"]
        if amount == 13:
            raise ToolError("Unlucky.")
        return {1: True, 2: "no", 500: request.user.admin}[amount]

    agents = files(authorization_policy="refunds", permissions={"mode": "yolo"})
    agents["agents/lost.md"] = agent(authorization_policy="other")
    server = host(project(agents), users=True, authorization_policies={"refunds": refunds})

    ending = server.chat(agent="lost")[-1]
    assert (ending["code"], model.requests) == ("unknown_authorization_policy", [])

    calls = [call("refund", amount=amount) for amount in (1, 2, 3, 500)]
    assert verdicts(server, model, *calls) == ["ran", "refuses", "refuses", "refuses"]
    assert verdicts(server.as_user("root@acme!"), model, calls[-1]) == ["ran"]
    assert (seen[0].user.id, seen[0].agent, seen[0].tool) == ("alice", "assistant", "refund")
    model.reply(call("refund", amount=13))
    assert server.chat().results == ["Unlucky."]
