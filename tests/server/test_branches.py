from tests.support import Hold, HttpError, call, user_message

TOOL = '''
from datetime import date
from perdure import tool

@tool(approval=True)
def refund(order: int, on: date | None = None) -> str:
    """Refund an order."""
    return f"Refunded {order}"
'''
FILES = {"agents/assistant.md": "---\ntools: [refund]\n---\nHi.", "tools/shop.py": TOOL}
THREAD = "/api/threads/t"


def test_each_branch_is_reached_from_where_it_parts(project, host, model, database_url):
    server = host(project(), database_url=database_url)
    first, second = user_message("One", "m1"), user_message("Two", "m2")

    def say(message, answer):
        model.reply(answer)
        server.chat(messages=[message], threadId="t")

    def partings(**query):
        return server.json("GET", f"{THREAD}/branches", params=query)["items"]

    def texts(head):
        found = server.json("GET", f"{THREAD}/messages", params={"cursor": head})["items"]
        return [message["content"] for message in found]

    say(first, "A")
    say(second, "B")
    assert partings() == []
    say(second, "C")
    say(first | {"content": "Uno"}, "D")
    say(first | {"content": "Uno"}, HttpError(404))

    edit, unanswered = partings()
    assert (edit["messageId"], edit["position"]) == ("m1", 1)
    assert [*map(texts, edit["heads"])] == [["One", "A", "Two", "C"], ["Uno"]]
    assert (unanswered["messageId"], unanswered["position"]) == (None, 1)
    assert [*map(texts, unanswered["heads"])] == [["Uno", "D"], ["Uno"]]
    _, regenerated = partings(head=edit["heads"][0])
    assert [texts(head)[-1] for head in regenerated["heads"]] == ["B", "C"]
    assert partings(head=999) == []


def test_a_follower_sends_without_a_stream_and_reads_the_inbox_and_decisions(project, host, model):
    server, hold = host(project(FILES), users=True), Hold()
    model.reply(call("refund", order=1)).reply("Done", hold)
    body = {"threadId": "t", "runId": "r", "messages": [user_message("Refund")]}

    sent = server.post(
        "/api/agents/assistant/ag-ui", json=body, headers={"Prefer": "respond-async"}
    )
    assert (sent.status_code, sent.json()) == (202, {"runId": "r", "threadId": "t"})
    route = f"/api/approvals/{server.wait_for_run('r')['interrupts'][0]['id']}"
    checked = {"approved": True, "checkEdit": True}
    for wrong in ({"to": "me"}, {"on": "someday"}):
        refused = server.post(route, json=checked | {"editedArgs": {"order": 2} | wrong})
        assert refused.json()["code"] == "invalid_arguments"
    resumed = server.json("POST", route, checked | {"editedArgs": {"order": 2}})["runId"]
    server.wait_for(lambda: len(model.requests) == 2)
    server.json("POST", f"{THREAD}/inbox", {"input": "Thanks"})

    (queued,) = server.json("GET", f"{THREAD}/inbox")["items"]
    assert (queued["text"], queued["author"], queued["attachments"]) == ("Thanks", "alice", 0)
    hold.release()
    assert server.wait_for_run(resumed)["toolCalls"][0]["editedArgs"] == {"order": 2}
    server.wait_for(lambda: not server.json("GET", f"{THREAD}/inbox")["items"])
    (asked,) = server.json("GET", f"{THREAD}/approvals")["items"]
    told = [asked[name] for name in ("decision", "answeredBy", "editedArgs", "resumedByRunId")]
    assert told == ["approved", "alice", {"order": 2}, resumed]


def test_users_are_suggested_from_the_callers_tenant_alone(project, host, database_url):
    server = host(project(), users=True, database_url=database_url)
    for person in ("Bob@acme", "bobby@acme", "abob@acme", "bob@other"):
        server.as_user(person).chat()

    def suggested(query):
        return [each["id"] for each in server.json("GET", f"/api/users?query={query}")["items"]]

    assert suggested("bob") == ["Bob", "abob", "bobby"]
    assert (suggested("ALI"), suggested("%25")) == (["alice"], [])
