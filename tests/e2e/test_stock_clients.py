"""What AG-UI front ends send and expect: shared state, failed calls, old parts and cookies."""

import base64

import pytest

from perdure import User
from tests.support import call, user_message

AG_UI = "/api/agents/assistant/ag-ui"
BROKEN = {
    "agents/assistant.md": "---\ntools: [check]\n---\nCheck.",
    "tools/check.py": '''
        from perdure import ToolError, tool

        @tool
        def check(item: str) -> str:
            """Look in the stock."""
            if item == "moon":
                raise ToolError("Not for sale.")
            return "In stock."
    ''',
}
PIXELS = base64.b64encode(b"pixels").decode()


def stored_state(server):
    return server.json("GET", "/api/threads/t")["state"]


def test_an_empty_state_clears_only_from_a_client_that_is_up_to_date(project, host, agui_check):
    server = host(project())
    first, second, third = (agui_check(server, thread_id="t") for _ in range(3))
    first.state = {"cart": ["tea"]}
    first.say("One")

    second.say("Two")  # It holds none of the thread.
    assert second.state == stored_state(server) == {"cart": ["tea"]}

    first.state = {}
    first.say("Three")  # It has missed a turn.
    assert first.state == stored_state(server) == {"cart": ["tea"]}

    third.messages = first.messages[:-1]
    third.say(None)  # It asks for another answer.
    assert third.state == stored_state(server) == {"cart": ["tea"]}

    third.state = {}
    third.say("Four")
    assert third.state == stored_state(server) == {}
    reloaded = server.follow("/api/threads/t/events").finish()
    assert [event["snapshot"] for event in reloaded.of("STATE_SNAPSHOT")] == [{}]


def test_a_failed_call_has_an_error_for_the_stock_client(project, host, model, agui_check):
    server = host(project(BROKEN))
    chat = agui_check(server, thread_id="t")
    model.reply(call("check", item="tea"), call("check", item="moon"))

    chat.say("Shop")

    stored = server.json("GET", "/api/threads/t/messages")["items"]
    for messages in (chat.messages, stored):
        assert [m.get("error") for m in messages if m["role"] == "tool"] == [None, "Not for sale."]
    assert not chat.say("Thanks").of("MESSAGES_SNAPSHOT")
    server.chat(None, threadId="copy", messages=[*chat.messages, user_message("Again")])
    assert [text.count("Not for sale.") for text in model.last.texts("tool")] == [0, 1]


def test_a_binary_part_is_taken_as_the_file_that_it_holds(project, host, model):
    server = host(project())
    old = {"type": "binary", "mimeType": "image/png", "data": PIXELS, "filename": "a.png"}
    new = {"type": "image", "source": {"type": "data", "value": PIXELS, "mimeType": "image/png"}}
    pdf = {"type": "binary", "mimeType": "application/pdf", "data": "JVBERg=="}

    for thread, parts in {"old": [old, pdf], "both": [old, new, pdf]}.items():
        message = user_message([{"type": "text", "text": "Look"}, *parts])
        assert server.chat(None, threadId=thread, messages=[message]).text == "OK"

        assert str(model.last.messages).count(PIXELS) == 1
        _, *files = server.json("GET", f"/api/threads/{thread}/messages")["items"][0]["content"]
        assert [(part["type"], server.get(part["source"]["value"]).content) for part in files] == [
            *(("image", b"pixels"), ("document", b"%PDF"))
        ]


@pytest.mark.parametrize(
    ("content", "detail"),
    [
        (
            [{"type": "binary", "mimeType": "image/png"}],
            "messages.0.content.0: a binary part needs a mimeType, and data, a url or an id.",
        ),
        ([{"type": "image"}], "messages.0.user.content.0.image.source: Field required"),
    ],
)
def test_a_bad_part_is_named_plainly(project, host, content, detail):
    body = {"threadId": "t", "runId": "r", "messages": [user_message(content)]}
    refused = host(project()).post(AG_UI, json=body)
    assert (refused.status_code, refused.json()["detail"]) == (422, detail)


def test_only_an_origin_that_is_listed_by_name_may_use_cookies(project, host, model):
    def authenticate(request):
        name = request.cookies.get("session") or request.headers.get("x-key")
        return name and User(name)

    server = host(project(), authenticate=authenticate, cors_origins=["http://app.test", "*"])

    def answers(origin, **credential):
        page = {"origin": origin, "sec-fetch-site": "cross-site"}
        asked = server.options(AG_UI, headers=page | {"access-control-request-method": "POST"})
        sent = server.post(
            "/api/agents/assistant/generate", json={"input": "Hi"}, headers=page | credential
        )
        (allowed,) = {
            tuple(r.headers.get(f"access-control-allow-{n}") for n in ("origin", "credentials"))
            for r in (asked, sent)
        }
        assert "X-Should-Retry" in sent.headers["access-control-expose-headers"]
        return (sent.status_code, *allowed)

    assert answers("http://app.test", cookie="session=ann") == (200, "http://app.test", "true")
    assert answers("http://other.test", **{"x-key": "ann"}) == (200, "*", None)
    assert answers("http://other.test", cookie="session=ann") == (403, "*", None)
    assert len(model.requests) == 2
