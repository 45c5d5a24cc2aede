"""The terminal shows what a call waits for and what it has done, and what becomes of it."""

import json

from tests.cli.test_chat import terminal  # noqa: F401
from tests.durable.desk import answer, desk, send, the_question  # noqa: F401
from tests.support import perdure

WAITS = 'refund {"order":1,"amount":500} waits for '
MORE = """
@tool(effect="durable")
async def nap(ctx: ToolContext) -> str:
    await ctx.once("bank", act, "bank")
    await ctx.sleep("rest", 0.3)
    return await ctx.once("mail", act, "mail")

def silent() -> str:
    raise TimeoutError

@tool(effect="durable")
async def wire(ctx: ToolContext) -> str:
    return "wired " + await ctx.once("bank", silent)
"""


def test_a_chat_goes_on_and_hears_of_a_decision_and_a_late_result(desk, host, terminal):  # noqa: F811
    alice = host(desk.folder, users=True)
    chat, meg = terminal("--url", alice.url, "--key", "alice@acme"), "meg@acme+manager"

    chat.send("clerk: refund 1 500\r")
    chat.expect_exact(f"{WAITS}approval by someone with the role manager until ")
    chat.send("Hi\r")
    chat.expect_exact("Hello.")
    assert "/approve" not in chat.before
    answer(alice.as_user(meg), the_question(alice.as_user(meg)), approved=True)
    chat.expect_exact(f"{WAITS}the signal refund:bank1-ref until ")
    chat.expect_exact("Done: bank, ledger.")
    send(alice.as_user("root@acme!"))

    chat.expect_exact("mail: done")
    chat.expect_exact("Told:")
    chat.expect_exact("approved by meg")


def test_a_waiting_calls_question_is_answered_by_a_command(desk, host):  # noqa: F811
    (tools := desk.folder / "tools/desk.py").write_text(tools.read_text() + MORE)
    command = ("chat", "--url", host(desk.folder).url, "--thread", "t")

    first = perdure(*command, stdin="refund 1 500\nrefund 2 500\n/happened 1\n/deny 2 Too much\n")
    later = perdure(*command, stdin="/approve 1\nwire\n/happened 2 17\n")

    assert first.stderr.count("Type /approve 1, or /deny 1 and why") == 2
    assert "denied this call: Too much" in first.stdout
    assert first.stderr.endswith("A call still waits: use --thread t\n")
    assert "Too much" not in later.stdout and "Told: wired 17" in later.stdout
    assert "Done: bank, ledger." in later.stderr and desk.counts == {"bank1": 1, "ledger1": 1}


def test_run_stays_for_a_short_wait_and_says_what_it_leaves_of_a_long_one(desk):  # noqa: F811
    (tools := desk.folder / "tools/desk.py").write_text(tools.read_text() + MORE)

    short = perdure("run", "assistant", "clerk: nap", cwd=desk.folder)
    long = perdure("run", "assistant", "refund 1 50 & nap", "--json", cwd=desk.folder, check=False)

    assert (
        "nap {} waits for the end of the pause rest" in short.stderr and "mail-ref" in short.stdout
    )
    assert (long.returncode, json.loads(long.stdout)["status"]) == (1, "waiting")
    assert "Done: bank, ledger." in long.stderr and "left unfinished" in long.stderr
    assert desk.counts == {"bank": 2, "mail": 2, "bank1": 1, "ledger1": 1}
