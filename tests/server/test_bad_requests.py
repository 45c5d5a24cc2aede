import json

import pytest

from tests.support.client import user_message

AG_UI, GENERATE = "/api/agents/assistant/ag-ui", "/api/agents/assistant/generate"
RUN = {"threadId": "t", "runId": "r", "messages": [user_message("Hi")]}
LIMITS = {
    "max_request_bytes": 5000,
    "max_nesting": 8,
    "max_request_messages": 3,
    "max_id_length": 40,
}


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


REFUSALS = [
    (AG_UI, {**RUN, "threadId": None}, 422, "threadId"),
    (AG_UI, {**RUN, "threadId": ""}, 422, "threadId"),
    (AG_UI, {**RUN, "runId": "r" * 41}, 422, "runId"),
    (AG_UI, {**RUN, "messages": [user_message("Hi", "m" * 41)]}, 422, "messages.id"),
    (AG_UI, {**RUN, "messages": [{"id": "m", "role": "king"}]}, 422, "messages.0"),
    (AG_UI, {**RUN, "messages": [user_message("Hi")] * 4}, 413, "messages"),
    (AG_UI, {**RUN, "state": {"deep": nested(7)}}, 422, "8 levels"),
    (AG_UI, {**RUN, "state": [1]}, 422, "state"),
    (AG_UI, {**RUN, "forwardedProps": {"model": 1}}, 422, "forwardedProps.model"),
    (AG_UI, {**RUN, "forwardedProps": {"timeZone": "../Mars"}}, 422, "forwardedProps.timeZone"),
    (AG_UI, [], 422, "body"),
    (AG_UI, b"{", 422, "body"),
    (AG_UI, b"\xff\xfe\xff", 422, "body"),
    (GENERATE, b"", 422, "body"),
    (GENERATE, b"[" * 4000, 422, "8 levels"),
    (GENERATE, b'{"input": NaN}', 422, "finite"),
    (GENERATE, {}, 422, "input"),
    (GENERATE, {"input": ""}, 422, "input"),
    (GENERATE, {"input": "Hi", "thredId": "t"}, 422, "thredId"),
    (GENERATE, {"input": "Hi", "outputSchema": {"type": "text"}}, 422, "outputSchema"),
    (GENERATE, {"input": "x" * 5000}, 413, "5,000 bytes"),
    (GENERATE, {"input": "Hi", "model": "openai/gpt-5.4"}, 403, "allowed-models"),
    ("/api/agents/nobody/ag-ui", RUN, 404, "Known agents: assistant"),
    ("/api/nothing", {}, 404, "Not Found"),
    ("/healthz", {}, 405, "Method Not Allowed"),
]


def test_each_refusal_is_a_problem_document_that_names_its_cause(project, host, model):
    server = host(project(), **LIMITS)

    for path, body, status, cause in REFUSALS:
        answer = server.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
        problem = answer.json()
        assert (answer.status_code, problem["status"]) == (status, status), (body, problem)
        assert cause in problem["detail"], (body, problem)
        assert problem["code"]
        assert answer.headers["content-type"] == "application/problem+json"

    unannounced = server.post(GENERATE, content=iter([b" " * 3000] * 2))
    assert unannounced.status_code == 413
    assert model.requests == []
    assert server.json("GET", "/api/threads")["items"] == []
    at_the_limits = {"runId": "r" * 40, "state": {"deep": nested(6)}}
    assert (
        server.chat(None, messages=[user_message(t) for t in "abc"], **at_the_limits).text == "OK"
    )


def test_json_that_curl_calls_a_form_is_read(project, host):
    form = {"content-type": "application/x-www-form-urlencoded"}
    answer = host(project()).post(GENERATE, content='{"input": "Hi"}', headers=form)
    assert answer.json()["text"] == "OK"


@pytest.mark.parametrize("listed", [False, True])
def test_a_page_from_another_origin_needs_cors_origins(project, host, model, listed):
    page = {"origin": "http://localhost:3000", "sec-fetch-site": "same-site"}
    server = host(project(), cors_origins=[page["origin"]] if listed else [])

    started = server.post(GENERATE, json={"input": "Hi"}, headers=page)
    asked = server.options(AG_UI, headers=page | {"access-control-request-method": "POST"})

    assert started.status_code == server.get("/api/runs", headers=page).status_code
    assert started.status_code == (200 if listed else 403)
    assert asked.headers.get("access-control-allow-origin") == (page["origin"] if listed else None)
    assert len(model.requests) == listed


def test_without_auth_only_this_machine_and_its_own_pages_are_served(project, host):
    server = host(project())

    def code(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return server.get("/api/agents", headers=named).json().get("code")

    assert code(origin=server.url) is code(sec_fetch_site="same-origin") is None
    assert code(host="localhost:8000") is code(host="[::1]:8000") is None
    assert code(origin="null") == code(origin="https://shop.example") == "origin_not_allowed"
    assert code(sec_fetch_site="cross-site") == "origin_not_allowed"
    assert code(host="rebound.example") == "loopback_only"
    for header, near, far in [
        ("x_forwarded_for", "127.0.0.1, ::1", "192.0.2.1"),
        ("x_forwarded_for", "::ffff:127.0.0.1", "192.0.2.1, 127.0.0.1"),
        ("x_real_ip", "127.0.0.1", "192.0.2.1"),
        ("x_real_ip", "::1", "2001:db8::1"),
        ("forwarded", "for=127.0.0.1;proto=http", "proto=https;For=192.0.2.1"),
        ("forwarded", 'for="[::1]:4711"', 'for=127.0.0.1, for="[2001:db8::1]:4711"'),
        ("forwarded", 'by=_proxy; for="127.0.0.1:80"', "for=_hidden"),
        ("forwarded", "for=127.0.0.1", "by=127.0.0.1;proto=https"),
    ]:
        assert (code(**{header: near}), code(**{header: far})) == (None, "loopback_only"), far


def test_the_service_describes_itself(project, host):
    server = host(project({"agents/support.md": "---\nname: Help\ndescription: Helps.\n---\n"}))

    (listed,) = server.json("GET", "/api/agents")["items"]

    assert (listed["id"], listed["name"], listed["description"]) == ("support", "Help", "Helps.")
    assert listed.items() <= server.json("GET", "/api/agents/support").items()
    assert "/api/agents/{agent}/ag-ui" in server.json("GET", "/openapi.json")["paths"]
    assert all(server.get(path).is_success for path in ("/docs", "/healthz", "/readyz"))
    assert server.get("/api/debug/agent?agent=support").status_code == 404
