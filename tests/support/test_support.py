"""The harness's own checks can fail."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from tests.support import ROOT, Client, Hold, call, think, usage, wait_for

USER = {"role": "user", "content": "Hi"}
STARTED = {"type": "RUN_STARTED", "threadId": "t", "runId": "r"}
FINISHED = {**STARTED, "type": "RUN_FINISHED"}
TEXT = [
    {"type": "TEXT_MESSAGE_START", "messageId": "m"},
    {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "Hello"},
    {"type": "TEXT_MESSAGE_END", "messageId": "m"},
]


def asks(arguments):
    made = {"id": "c", "type": "function", "function": {"name": "f", "arguments": arguments}}
    return {"role": "assistant", "tool_calls": [made]}


def test_the_official_sdk_reads_a_scripted_reply(model):
    import openai

    model.reply(think("Hm."), "Hel", "lo", call("add", a=1), usage(3, 4))
    completions = openai.OpenAI(base_url=model.url, api_key="none").chat.completions
    with completions.stream(model="test", messages=[USER]) as stream:
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    assert (message.content, message.tool_calls[0].function.arguments) == ("Hello", '{"a": 1}')
    assert completion.usage.total_tokens == 7
    assert (model.last.prompt, model.last.step) == ("Hi", 0)


@pytest.mark.parametrize(
    ("history", "problem"),
    [
        ([USER, asks("{}"), USER], "no result"),
        ([USER, asks("{"), {"role": "tool", "tool_call_id": "c"}], "not valid JSON"),
        ([USER, {"role": "tool", "tool_call_id": "c"}], "no such call"),
    ],
)
def test_the_model_refuses_a_broken_history(model, history, problem):
    response = httpx.post(f"{model.url}/chat/completions", json={"messages": history})
    assert response.status_code == 400
    assert problem in response.text


def test_the_model_notices_a_caller_who_hangs_up(model):
    model.reply("Hel", hold := Hold(), "lo")
    with httpx.stream("POST", f"{model.url}/chat/completions", json={"messages": [USER]}):
        hold.wait()
        assert not model.aborted
    wait_for(lambda: model.aborted)


def test_a_cluster_keeps_its_data_over_a_restart(own_postgres):
    url = own_postgres.create_database()
    own_postgres.sql("CREATE TABLE kept AS SELECT 7", url=url)
    own_postgres.stop()
    own_postgres.start()
    assert own_postgres.sql("TABLE kept", url=url) == [(7,)]


@pytest.fixture
def endpoint():
    """Answers with `endpoint.sent`, and falls `endpoint.missing` bytes short."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            body = "".join(f"data: {json.dumps(event)}\n\n" for event in client.sent).encode()
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.send_header("content-length", str(len(body) + client.missing))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        client = Client(f"http://127.0.0.1:{server.server_port}")
        client.missing = 0
        yield client
        server.shutdown()


def test_the_official_client_tells_good_streams_from_bad(endpoint, agui_check):
    chat = agui_check(endpoint)
    endpoint.sent, endpoint.missing = [STARTED], 1
    chat.start("Hi").finish(cut=True)
    endpoint.sent, endpoint.missing = [STARTED, *TEXT, FINISHED], 0
    assert chat.reattach().text == endpoint.chat().text == "Hello"
    assert chat.transcript == [("user", "Hi"), ("assistant", "Hello")]
    for endpoint.sent, complaint in [
        ([STARTED], "without RUN_FINISHED"),
        ([STARTED, TEXT[0], FINISHED], "still active"),
        ([STARTED, {**FINISHED, "seq": 1}], "client warning"),
        ([STARTED, {"type": "RUN_ERROR", "message": "Broken."}], "Broken"),
    ]:
        with pytest.raises(AssertionError, match=complaint):
            chat.say("Again")


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("1", 1)])
def test_a_missing_program_skips_except_in_ci(tmp_path, ci, status):
    test = tmp_path / "test_it.py"
    test.write_text("from tests.support import need\ndef test_it(): need('no-such-program')")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-rs", "-p", "tests.conftest", test],
        cwd=ROOT,
        env={**os.environ, "CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout
    assert "apt-get install no-such-program" in done.stdout
