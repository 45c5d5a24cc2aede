"""An action happens once, whatever becomes of the call around it."""

from contextlib import asynccontextmanager

import pytest

from tests.durable.desk import answer, send, status, the_question, told, waiting_for, waits


def work(body, options=""):
    lines = "".join(f"    {line}\n" for line in body.strip("\n").splitlines())
    return f'\n@tool(effect="durable"{options})\nasync def work(ctx: ToolContext):\n{lines}'


TYPES = """
from datetime import date
from decimal import Decimal

class Receipt(BaseModel):
    amount: Decimal
    day: date

class Declined(ValueError):
    def __init__(self, code, why):
        super().__init__(f"{code}: {why}")
        self.code = code

async def pay(amount) -> Receipt:
    act("pay")
    return Receipt(amount=amount, day=date(2030, 1, 2))

def scan() -> tuple[bytes, set[int]]:
    return b"\\xff", {1}

def decline():
    act("decline")
    raise Declined(51, "no funds")
"""
TYPED = """
receipt = await ctx.once("pay", pay, AMOUNT)
scanned = await ctx.once("scan", scan, effect="read")
try:
    await ctx.once("decline", decline)
except Declined as error:
    refusal = error.code, str(error)
await ctx.wait_for("go")
return f"got {receipt!r} {scanned} {refusal}"
"""


def test_results_and_errors_come_back_as_their_types(desk, host, database_url):
    server = host(
        desk.deploy(TYPES + work(TYPED.replace("AMOUNT", "'1.50'"))), database_url=database_url
    )
    server.chat("work", threadId="t")
    server.stop()
    desk.deploy(TYPES + work(TYPED.replace("AMOUNT", "999")))

    server.start().json("POST", "/api/signals/go")

    assert told(server, "got") == (
        "Told: got Receipt(amount=Decimal('1.50'), day=datetime.date(2030, 1, 2)) "
        "(b'\\xff', {1}) (51, '51: no funds')"
    )
    assert desk.counts == {"pay": 1, "decline": 1}
    assert all(entry["key"] == "" for entry in desk.entries)


def test_a_deploy_may_add_remove_and_reorder_actions(desk, host):
    def version(before, after):
        steps = [f'await ctx.once("{name}", act, "{name}")' for name in before + after]
        steps.insert(len(before), 'await ctx.wait_for("go")')
        return desk.deploy(work("\n".join([*steps, 'return "fine"'])))

    server = host(version("abc", "d"))
    server.chat("work", threadId="t")
    server.stop()
    version("cx", "ad")

    server.start().json("POST", "/api/signals/go")

    told(server, "fine")
    assert [entry["name"] for entry in desk.entries] == [*"abcxd"]
    assert len({entry["key"] for entry in desk.entries}) == 5


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('await ctx.once("a", act, "a")\nawait ctx.sleep("a", 1)', "'a' is used twice"),
        ('await ctx.once("a", act("a"))', "not the result of a call"),
        ('await ctx.once("a", act, "a", effect="durable")', "effect must be"),
        ('await ctx.sleep("a", float("nan"))', "number of seconds"),
        ('await ctx.wait_for("k" * 300)', "1 to 256 characters"),
        ('await ctx.once("a", lambda: "x" * 300_000)', "ran, but its result is over 256 KiB"),
        ("for n in range(1001): ctx.sleep(str(n), 0).close()", "1,000 actions"),
        ('await ctx.once("a", lambda: ctx.sleep("b", 1))', "inside another action"),
        ('def f() -> asyncio.Lock: act("f")\nawait ctx.once("a", f)', "no form in JSON"),
    ],
)
def test_a_mistake_is_named(desk, host, body, said):
    assert said in host(desk.deploy(work(body))).chat("work").results[0]
    assert "f" not in desk.counts


def test_only_a_durable_tool_has_actions(desk, host):
    plain = work('await ctx.once("a", act, "a")').replace('"durable"', '"write"')

    assert "needs a durable tool" in host(desk.deploy(plain)).chat("work").results[0]
    assert not desk.counts


GATHERED = """
async def branch():
    await ctx.once("slow", time.sleep, 0.7)
    await ctx.once("next", act, "next")
try:
    found = await asyncio.gather(ctx.wait_for("go"), branch(), return_exceptions=True)
except BaseException:
    return "swallowed"
finally:
    await ctx.once("tidy", act, "tidy")
return f"got {found}"
"""


def test_a_pause_lets_the_others_finish_and_cannot_be_swallowed(desk, host):
    server = host(desk.deploy(work(GATHERED)))

    assert status(server, server.chat("work", threadId="t").run_id) == "waiting"
    assert desk.counts == {"next": 1}
    server.json("POST", "/api/signals/go", 7)

    assert told(server, "got") == "Told: got [7, None]"
    assert desk.counts == {"next": 1, "tidy": 1}


def test_after_a_failure_the_model_knows_what_is_done_and_a_repeat_asks(desk, host):
    server = host(
        desk.deploy(work('await ctx.once("pay", act, "pay")\nraise ToolError("No mail.")'))
    )

    assert server.chat("work", threadId="t").results == [
        "No mail. These of its actions are done: pay."
    ]
    assert "part of the way" in server.chat("work", threadId="t").interrupts[0]["message"]
    assert desk.counts == {"pay": 1}


def test_a_stop_in_a_write_leaves_a_doubt(desk, host):
    server = host(desk.folder)
    desk.hold("bank1")
    live = server.open("refund 1 50", threadId="t", runId="r")
    desk.wait("bank1")

    server.json("POST", "/api/runs/r/cancel")

    (result,) = live.finish().of("TOOL_CALL_RESULT")
    desk.release("bank1")
    assert result["metadata"]["outcome"] == "unknown" and "effect: bank" in result["content"]
    assert len(server.json("GET", "/api/unknown-outcomes")["items"]) == 1


def test_a_crash_repeats_an_idempotent_action_with_its_key_and_asks_about_a_write(
    desk, serve, database_url
):
    server = serve(desk.folder, database_url=database_url, lease_seconds=1)
    desk.die_in("bank1"), desk.die_in("ledger1")
    server.submit("refund 1 50", threadId="t")
    server.process.wait()

    asked = the_question(server.start())
    assert (asked["reason"], asked["metadata"]["action"], desk.counts) == (
        "unknown_outcome",
        "bank",
        {"bank1": 1},
    )
    assert answer(server, asked, answer="happened").status_code == 409
    assert answer(server, asked, answer="happened", result=5).status_code == 409
    assert answer(server, asked, answer="happened", result="bank1-ref").status_code == 202
    server.process.wait()
    send(server.start())

    told(server, "settled")
    assert desk.counts == {"bank1": 1, "ledger1": 2, "mail1": 1}
    assert len({entry["key"] for entry in desk.entries}) == 3


UNANSWERED = """
def pay():
    act("pay")
    if len((FOLDER / "ledger").read_text().splitlines()) < 3:
        raise TimeoutError
""" + work('await ctx.once("pay", pay)\nreturn "paid"')


def test_a_timeout_asks_an_admin_each_time_and_the_requester_cannot_repeat_it(desk, host):
    alice = host(desk.deploy(UNANSWERED), users=True)
    root = alice.as_user("root@acme!")
    alice.chat("work", threadId="t")

    for count in (1, 2):
        asked = the_question(root)
        assert [need["kind"] for need in root.json("GET", "/api/needs-you")["items"]] == ["action"]
        assert desk.counts == {"pay": count}
        for choice in ("again", "happened"):
            assert answer(alice.as_user("alice@acme!"), asked, answer=choice).status_code == 403
        assert answer(alice.as_user("bob@acme"), asked, answer="give_up").status_code == 404
        assert answer(root, asked, answer="again").status_code == 202

    told(alice, "paid")


def test_the_requester_may_give_up_and_the_doubt_stays(desk, host):
    alice = host(desk.deploy(UNANSWERED), users=True)
    alice.chat("work", threadId="t")

    assert answer(alice, the_question(alice), answer="give_up").status_code == 202

    assert "may or may not" in told(alice, "gave this call up")
    assert "may or may not" in alice.chat("work", threadId="t").interrupts[0]["message"]
    assert (desk.counts, waits(alice)) == ({"pay": 1}, [])


def test_the_tools_own_timeout_in_a_write_asks(desk, host):
    server = host(desk.deploy(work('return await ctx.once("pay", act, "pay")', ", timeout=0.5")))
    desk.hold("pay")
    server.chat("work", threadId="t")
    desk.release("pay")

    waiting_for(server, "unknown_outcome")
    answer(server, the_question(server), answer="again")

    assert (told(server, "pay-ref"), desk.counts) == ("Told: pay-ref", {"pay": 2})


def test_a_tool_that_is_no_longer_durable_is_not_entered_again(desk, host):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    server.stop()
    desk.deploy('@tool(effect="idempotent")\ndef refund(order: int, amount: float): act("again")')

    send(server.start())

    assert "done: bank, ledger" in told(server, "no longer durable")
    assert "again" not in desk.counts


def test_each_entry_gets_the_hosts_dependencies_and_a_pause_is_no_error(desk, host):
    seen = []

    @asynccontextmanager
    async def open_database(user):
        yield f"handle of {user.id} {user.roles}"
        seen.append("committed")

    body = 'await ctx.wait_for("go")\nreturn ctx.deps'
    server = host(desk.deploy(work(body)), users=True, dependencies=open_database)
    (alice := server.as_user("alice@acme+agent")).chat("work", threadId="t")
    server.as_user("root@acme!").json("POST", "/api/signals/go")

    assert told(alice, "handle") == "Told: handle of alice ('agent',)"
    assert seen == ["committed"] * 2


def test_a_forgotten_await_fails_the_call(desk, host):
    body = 'await ctx.once("a", act, "a")\nctx.once("bank", act, "bank")\nreturn "paid"'

    (result,) = host(desk.deploy(work(body))).chat("work").results

    assert "without awaiting 'bank'" in result and "paid" not in result
    assert desk.counts == {"a": 1}


def test_with_sign_in_a_signals_timeout_is_told_and_no_actions_result_is_exported(desk, host):
    body = 'await ctx.once("token", act, "private")\nawait ctx.wait_for("bank", timeout=0)'
    alice = host(desk.deploy(work(body)), users=True)

    assert "The signal 'bank' did not come in time." in alice.chat("work").results[0]
    exported = alice.as_user("root@acme!").get("/api/users/alice/export")
    assert {action["name"] for action in exported.json()["actions"]} == {"token", "bank"}
    assert "private-ref" not in exported.text
