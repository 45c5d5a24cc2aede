import os

import pexpect
import pytest

from tests.support import TIMEOUT, Hold, HttpError, bank, call, perdure, wait_for
from tests.support.servers import PERDURE

PAY = '''
from perdure import tool

@tool(approval=True)
def pay(to: str) -> str:
    """Pay someone."""
    return f"Paid {to}."
'''
FILES = {
    "agents/assistant.md": "---\ntools: [pay, ask_user, read_file]\n---\n",
    "tools/pay.py": PAY,
}


@pytest.fixture
def terminal():
    started = []

    def start(*arguments, cwd=None):
        env = {**os.environ, "TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"}
        started.append(
            pexpect.spawn(
                str(PERDURE),
                ["chat", *arguments],
                cwd=cwd,
                env=env,
                encoding="utf-8",
                timeout=TIMEOUT,
            )
        )
        started[-1].expect("Ctrl-D leaves")
        return started[-1]

    yield start
    for process in started:
        process.close(force=True)


def test_a_conversation_in_a_terminal(project, model, terminal):
    folder = project(FILES | {"work/note.txt": "Milk"})
    chat = terminal(cwd=folder / "work")

    model.reply(call("read_file", path="note.txt"), call("pay", to="Ann"))
    model.reply("It is **done**.\n\nEvil \x1b]0;title\x07 &#27;[2J end")
    chat.send("Pay Ann\r")
    chat.expect_exact('→ pay {"to": "Ann"}')
    chat.expect_exact("Allow pay?")
    chat.send("y\r")
    chat.expect_exact("Paid Ann.")
    chat.expect_exact("\x1b[1mdone\x1b[0m")
    chat.expect_exact(r"Evil \x1b]0;title\x07")
    assert "Milk" in model.requests[-1].results[0]

    model.reply("Once upon", Hold())
    chat.send("A story\r")
    chat.expect_exact("upon")
    assert "\x1b]0;title" not in chat.before
    assert "\x1b[2J" not in chat.before
    chat.sendintr()
    chat.expect_exact("Cancelled.")
    wait_for(lambda: model.requests[-1].aborted)

    chat.sendeof()
    chat.expect(pexpect.EOF)
    assert chat.wait() == 0


def test_it_attaches_to_a_live_thread_and_outlasts_the_server(project, serve, model, terminal):
    server = serve(project(FILES), auth="keys")
    ann = server.as_user(key := server.key("ann"))
    model.reply("Thinking", Hold()).reply("Again", hold := Hold()).reply("Noted.")
    ann.open("First question", threadId="t").until("TEXT_MESSAGE_CONTENT")
    chat = terminal("--url", server.url, "--thread", "t", "--key", key)
    chat.expect_exact("First question")
    chat.expect_exact("Thinking")

    server.kill()
    chat.expect_exact("Reconnecting")
    server.start()
    chat.expect_exact("Again")
    chat.send("By the way\r")
    wait_for(lambda: len(ann.json("GET", "/api/runs")["items"]) == 2)
    hold.release()

    chat.expect_exact("Noted.")
    assert model.requests[-1].texts("user", "assistant") == [
        "First question",
        "Again",
        "By the way",
    ]


def test_in_a_pipe_each_line_is_a_turn_or_an_answer(project, host, model):
    server = host(project(FILES))
    model.reply(call("ask_user", question="Who?", choices=["Ann", "Bob"]))
    model.reply(call("pay", to="Bob")).reply("Not **paid**\x1b[0m.").reply(
        HttpError(400, "No more")
    )

    done = perdure(
        "chat", "--url", server.url, stdin="Pay\nEve\nBob\nToo much\nAgain\n", check=False
    )

    assert (done.returncode, done.stdout) == (1, "Not **paid**\\x1b[0m.\n")
    assert done.stderr.count("Who? Ann / Bob") == 2
    assert "No more" in done.stderr
    assert model.requests[2].results == ['{"answer":"Bob"}', "A person denied this call: Too much"]


def test_a_run_that_takes_a_typed_line_is_shown_once(project, host, model, terminal):
    server = host(project(FILES))
    model.reply("Looking.\n\n", hold := Hold(), call("read_file", path="none"))
    model.reply("Noted.").reply("Welcome.")
    chat = terminal("--url", server.url)
    chat.send("Read it\r")
    chat.expect_exact("Looking.")
    chat.send("By the way\r")
    wait_for(lambda: len(server.json("GET", "/api/runs")["items"]) == 2)
    hold.release()

    chat.expect_exact("→ read_file")
    wait_for(lambda: server.json("GET", "/api/runs?status=completed")["items"])
    chat.send("Thanks\r")
    chat.expect_exact("Welcome.")

    assert model.requests[1].texts("user") == ["Read it", "By the way"]
    assert "Noted." in chat.before
    assert "→ read_file" not in chat.before


def losing_first_answers(app):
    """Each route's first POST takes effect, and its client is told nothing."""
    seen = set()

    async def lossy(scope, receive, send):
        if scope.get("method") != "POST" or scope["path"] in seen:
            return await app(scope, receive, send)
        seen.add(scope["path"])

        async def lose(message):
            if message["type"] == "http.response.start":
                return await send(message)
            raise ConnectionResetError

        return await app(scope, receive, lose)

    return lossy


def test_a_line_whose_answer_is_lost_is_answered_once(project, host, model, terminal):
    server = host(project(FILES), wrap=losing_first_answers)
    model.reply("Thinking", hold := Hold()).reply("Noted.")
    chat = terminal("--url", server.url, "--thread", "t")

    chat.send("First\r")
    chat.expect_exact("Reconnecting")
    chat.expect_exact("Thinking")
    chat.send("Second\r")
    chat.expect_exact("Reconnecting")
    hold.release()
    chat.expect_exact("Noted.")
    chat.sendeof()
    chat.expect(pexpect.EOF)

    said = server.json("GET", "/api/threads/t/messages")["items"]
    assert [message["content"] for message in said] == ["First", "Thinking", "Second", "Noted."]


def test_a_person_says_whether_a_call_of_unknown_outcome_happened(project, host, model):
    books = bank.Bank(folder := project(bank.FILES))
    server = host(folder)
    books.hold("ann")
    model.reply(call("wire", to="ann")).reply("Unsure.")
    model.reply(call("wire", to="bob")).reply("Not paid.")
    model.reply(call("wire", to="cy")).reply("Paid.")
    command = ("chat", "--url", server.url, "--thread", "t")

    first = perdure(*command, stdin="Pay Ann\nPay Bob\nn\n/happened 2\n")

    assert "Outcome unknown: " in first.stderr
    assert 'wire {"to":"ann"} may or may not have happened' in first.stderr
    [asked] = server.json("GET", "/api/runs?status=interrupted")["items"]
    assert asked["interrupts"][0]["message"] in first.stderr
    assert "/happened takes the number" in first.stderr
    [unknown] = server.json("GET", "/api/unknown-outcomes")["items"]

    later = perdure(*command, stdin="/not-happened 1\nPay Cy\n")

    assert "type /happened 1 or /not-happened 1" in later.stderr
    assert (later.stdout, books.counts) == ("Paid.\n", {"wire ann": 1, "wire cy": 1})
    again = server.post(f"/api/unknown-outcomes/{unknown['id']}", json={"happened": False})
    assert again.json()["happened"] is False
