"""The UI message stream, in `useChat`."""

import pytest

from tests.faces.conftest import COSTLY, approve, needs, statuses
from tests.support import CUT, Hold, HttpError, call, think, wait_for

LOCATE = {"locate": {"description": "Where the page is.", "parameters": {"type": "object"}}}
DONE, ASKED = "output-available", "approval-requested"


def verdict(page, index, approved, **more):
    asked = [part for part in page.parts("tool-") if part["state"] == ASKED][index]
    return "addToolApprovalResponse", {"id": asked["approval"]["id"], "approved": approved, **more}


def output(page, tool, value):
    given = {"tool": tool, "toolCallId": page.parts(f"tool-{tool}")[-1]["toolCallId"]}
    return "addToolOutput", given | {"output": value}


def essence(messages):
    fields = ("type", "text", "state", "input", "output", "errorText", "url")
    return [
        (message["id"], [[part.get(name) for name in fields] for part in message["parts"]])
        for message in messages
    ]


def test_text_reasoning_tools_and_sources_are_parts_and_survive_a_reload(team, pages):
    team.model.reply(think("Hm."), "Looking.", call("cite"), call("weather"), call("nothing"))
    team.model.reply("It is ", "so.")
    page = pages.open(team.ann, metadata={"order": "17"}, system="Speak Dutch.")

    page.say("Hello")

    assert (page.text, page.status, page.handed) == ("Looking.|It is so.", "ready", [])
    assert page.parts("reasoning")[0]["text"] == "Hm."
    cite, weather, nothing = page.parts("tool-")
    assert (cite["output"], weather["output"]) == ("Found for {'order': '17'}.", {"degrees": 3})
    assert nothing["errorText"].startswith("There is no tool named")
    [source] = page.parts("source-url")
    assert (source["title"], source["url"]) == ("Handbook", f"{team.ann.url}/api/handbook")
    assert page.data[0]["message"] == "Page 1" and "Speak Dutch." in str(team.model.last.body)

    page.say("More")
    assert team.model.last.texts("user", "assistant") == ["Hello", "Looking.", "It is so.", "More"]
    assert essence(pages.open(team.ann, chat=page.id).settled().messages) == essence(page.messages)
    for other in (team.bob, team.outsider):
        assert pages.open(other, chat=page.id).do().messages == []


def test_files_and_a_history_from_elsewhere_reach_the_model(team, pages):
    def earlier(role, text):
        return {"id": role, "role": role, "parts": [{"type": "text", "text": text}]}

    image = {"type": "file", "mediaType": "image/png", "url": "data:image/png;base64,AAAA"}
    page = pages.open(team.ann).do("setMessages", [earlier("user", "A"), earlier("assistant", "B")])

    page.say("This?", files=[image])

    assert team.model.last.roles == ["user", "assistant", "user"]
    assert team.model.last.messages[-1]["content"][0]["image_url"]["url"] == image["url"]
    reloaded = pages.open(team.ann, chat=page.id).settled()
    assert [each["id"] for each in reloaded.messages] == [each["id"] for each in page.messages]
    assert team.ann.get(reloaded.messages[2]["parts"][0]["url"]).content == b"\0\0\0"


def test_regenerating_editing_and_cutting_back_follow_the_page(team, pages):
    team.model.script = lambda request: f"Answer {len(team.model.requests)}."
    page = pages.open(team.ann).say("A").say("B")

    def seen():
        return team.model.last.texts("user", "assistant")

    assert page.run("regenerate").text == "Answer 3." and seen() == ["A", "Answer 1.", "B"]
    page.say("C", messageId=page.messages[2]["id"]).say("D")
    assert seen() == ["A", "Answer 1.", "C", "Answer 4.", "D"]
    page.do("setMessages", page.messages[:2]).say("E")
    assert seen() == ["A", "Answer 1.", "E"]


@pytest.mark.uses("forks")
def test_a_fork_is_cut_back_too_and_keeps_the_whole_of_a_reply(team, pages):
    team.model.reply(call("refund", to="a")).reply("Done.").reply("Two.")
    page = pages.open(team.ann).say("A")
    page.run(*verdict(page, 0, True)).say("B")
    fork = team.ann.json("POST", f"/api/threads/{page.id}/fork", {})["id"]
    route = "/api/agents/assistant/ai-sdk"
    shown = team.ann.json("GET", f"{route}/{fork}/messages")["items"]
    said = {"id": "m", "role": "user", "parts": [{"type": "text", "text": "C"}]}

    team.ann.post(route, json={"id": fork, "messages": [*shown[:2], said]})

    assert team.model.last.texts("user", "assistant") == ["A", "", "Done.", "C"]


def test_approvals_are_sent_even_beside_a_call_that_waits_for_them(team, pages):
    team.model.reply("Wait.", call("refund", to="a"), call("refund", to="b"), call("pay", to="c"))
    team.model.reply("Done.")
    page = pages.open(team.ann).say("Hello")
    assert page.calls == [("pay", "input-available"), ("refund", ASKED), ("refund", ASKED)]

    page = pages.open(team.ann, chat=page.id).settled()
    page.do(*verdict(page, 0, True)).run(*verdict(page, 0, False, reason="Too much."))

    assert page.calls == [("pay", DONE), ("refund", DONE), ("refund", "output-denied")]
    assert (page.text, len(page.messages), page.about["interrupts"]) == ("Wait.|Done.", 2, [])
    assert team.bank.counts == {"refund a": 1, "pay c": 1}
    assert team.model.last.results[1] == "A person denied this call: Too much."


def test_a_delegates_approval_is_asked_and_its_words_stay_out(team, pages):
    team.model.reply(call("agent_clerk", input="Refund")).reply("Mine.", call("refund", to="a"))
    team.model.reply("Clerk's words.").reply("Done.")
    page = pages.open(team.ann).say("Hello")

    page.run(*verdict(page, 0, True))

    assert (page.text, page.calls) == ("Done.", [("agent_clerk", DONE), ("refund", DONE)])


def test_the_pages_tools_and_the_agents_questions_are_handed_over_once(team, pages):
    team.model.reply(call("look", to="a"), call("locate")).reply(
        call("ask_user", question="Which?")
    )
    team.model.reply("Done.")
    page = pages.open(team.ann, tools=LOCATE).say("Hello")

    page.run(*output(page, "locate", {"city": "Oslo"}))
    assert page.parts("tool-ask_user")[0]["toolMetadata"]["question"]["message"] == "Which?"
    page.run(*output(page, "ask_user", "This"))

    assert (page.text, page.handed, page.requests) == ("Done.", ["locate", "ask_user"], 3)
    assert team.model.last.results == ["look a: done", '{"city":"Oslo"}', '{"answer":"This"}']
    reloaded = pages.open(team.ann, chat=page.id).settled()
    assert (reloaded.calls, reloaded.handed, reloaded.requests) == (page.calls, [], 1)


@pytest.mark.parametrize("approved", [True, False])
def test_an_approval_that_was_answered_elsewhere_does_not_leave_the_page_stuck(
    team, pages, approved
):
    team.model.reply(call("refund", to="a")).reply("Refunded.")
    page = pages.open(team.ann).say("Hello")
    approve(team.ann)

    page.run(*verdict(page, 0, approved))

    if not approved:
        assert "ann has already approved this" in page.error
        page.run("resumeStream")
    assert (page.text, page.calls) == ("Refunded.", [("refund", DONE)])
    assert team.bank.counts == {"refund a": 1}


def test_a_new_message_leaves_an_approval_unanswered(team, pages):
    team.model.reply(call("refund", to="a"))

    page = pages.open(team.ann).say("Hello").say("Never mind")

    assert page.text == "OK" and not needs(team.ann) and not team.bank.counts


def test_a_wait_for_approvers_is_shown_and_resuming_gives_its_end(team, pages):
    team.model.reply(call("write_off")).reply("Written off.")
    page = pages.open(team.ann).say("Hello")
    assert page.about["status"] == "waiting" and page.parts("tool-")[0]["preliminary"]

    approve(team.meg)
    page.run("resumeStream")

    [part] = page.parts("tool-")
    assert (part["output"], part.get("preliminary")) == ("Approved by meg.", None)
    assert (page.text, page.about["waiting"], len(page.messages)) == ("Written off.", [], 2)


def test_an_approval_is_still_asked_after_a_wait_beside_it_has_ended(team, pages):
    team.model.reply(call("settle", ref="r"), call("refund", to="a")).reply("Done.")
    page = pages.open(team.ann).say("Hello")
    team.root.json("POST", "/api/signals/r", "Settled.")
    wait_for(lambda: statuses(team.ann) == ["completed", "interrupted"])

    page = pages.open(team.ann, chat=page.id).settled()
    page.run(*verdict(page, 0, True))

    assert (page.text, page.calls) == ("Done.", [("settle", DONE), ("refund", DONE)])


def test_a_stream_is_resumed_in_mid_answer_and_broken_text_is_taken_back(team, pages):
    team.model.reply("First.", call("look", to="a")).reply(think("No."), "Wrong", CUT)
    team.model.reply("It is", hold := Hold(), " so.")
    page = pages.open(team.ann).do("sendMessage", {"text": "Hello"})
    page.until(lambda _: page.text == "First.|It is").do("stop").settled()

    reloaded = pages.open(team.ann, chat=page.id).until(lambda it: it.text == "First.|It is")
    hold.release()

    assert reloaded.settled().text == page.run("resumeStream").text == "First.|It is so."
    assert essence(reloaded.messages) == essence(page.messages) and not page.parts("reasoning")


def test_a_run_is_cancelled_by_the_id_in_its_message(team, pages):
    team.model.reply("Half", Hold())
    page = (
        pages.open(team.ann)
        .do("sendMessage", {"text": "Hello"})
        .until(lambda it: it.text == "Half")
    )

    team.ann.json("POST", f"/api/runs/{page.about['runId']}/cancel")

    assert (page.settled().status, page.about["status"]) == ("ready", "cancelled")
    assert page.say("Again").text == "OK"


def test_a_failure_and_a_spent_budget_are_errors_and_a_retry_goes_on(team, pages):
    team.model.reply(call("pay", to="a")).reply(HttpError(400)).reply('{"total": 2}', COSTLY)
    page = pages.open(team.with_budget()).say("Hello")
    assert page.error.endswith("(model_error)")

    page.run("sendMessage")

    assert (page.text, page.error, team.bank.counts) == ('{"total": 2}', None, {"pay a": 1})
    assert page.say("More").error.endswith("(budget_exceeded)")


def test_a_message_follows_a_reply_that_came_to_nothing(team, pages):
    team.model.reply("One.").reply(HttpError(400))

    pages.open(team.ann).say("A").say("B").say("C")

    assert team.model.last.texts("user", "assistant") == ["A", "One.", "B", "C"]


def test_an_agents_schema_gives_the_value_in_the_metadata(team, pages):
    team.model.reply("Eighty.").reply('{"total": 80}')

    page = pages.open(team.ann, "invoices").say("Hello")

    assert (page.about["object"], page.text) == ({"total": 80}, '{"total": 80}')


def test_a_request_that_is_sent_again_joins_its_run(team):
    team.model.reply(call("pay", to="a")).reply("Paid.")
    said = {"id": "m", "role": "user", "parts": [{"type": "text", "text": "Pay"}]}

    for _ in range(2):
        sent = team.ann.post("/api/agents/assistant/ai-sdk", json={"id": "c", "messages": [said]})
        assert "Paid." in sent.text and sent.text.endswith("data: [DONE]\n\n")

    assert wait_for(lambda: statuses(team.ann)) == ["completed"]
