import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from a2a.types import AgentCard
from google.api import field_behavior_pb2 as behavior
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import CUT, HttpError, call, perdure, wait_for

LOOK = '''
import logging
from perdure import tool

@tool(effect="read")
def look(at: str) -> str:
    """Look."""
    logging.getLogger("shop").warning("Looking\\nhard")
    return "A private view"
'''
FILES = {"agents/assistant.md": "---\ntools: [look]\n---\nA private prompt", "tools/look.py": LOOK}
OPERATOR = "the-operators-own-token"


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                server.spans += [span for scope in resource.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("with_content", [False, True])
def test_spans_are_exported_with_content_only_if_asked(
    project, host, model, collector, with_content
):
    env = f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{collector.server_port}\n"
    env += "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true" * with_content
    server = host(project(FILES | {".env": env}))
    model.reply(call("look", at="a private place")).reply("A private answer")

    run = server.generate("A private question")
    server.stop()

    *inner, top = collector.spans
    assert [span.name for span in collector.spans] == [
        "chat test",
        "execute_tool look",
        "chat test",
        "invoke_agent assistant",
    ]
    assert {span.parent_span_id for span in inner} == {top.span_id}
    about = {each.key: each.value.string_value or each.value.int_value for each in top.attributes}
    assert (about["gen_ai.conversation.id"], about["gen_ai.usage.input_tokens"]) == (
        run["threadId"],
        20,
    )
    for content in ("prompt", "question", "place", "view", "answer"):
        assert (f"private {content}" in str(collector.spans)) == with_content


def test_a_span_has_every_count_and_the_model_that_answered(project, host, model, collector):
    counts = {"prompt_tokens": 9, "completion_tokens": 7}
    counts["prompt_tokens_details"] = {"cached_tokens": 4, "cache_write_tokens": 3}
    counts["completion_tokens_details"] = {"reasoning_tokens": 2}
    choice = {"delta": {"content": "Hi"}, "finish_reason": "stop"}
    model.reply(HttpError(402))
    model.reply({"model": "spare-0107", "choices": [choice], "usage": counts}, CUT)
    files = {
        ".env": f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{collector.server_port}",
        "agents/assistant.md": "---\nmodel: fast\n---\nBe brief.",
        "perdure.toml": f'models.fast = "scripted/test"\nmodels."other/spare".roles = ["fast"]\n'
        f'[providers.other]\nbase_url = "{model.url}"',
    }
    server = host(project(files))
    server.generate()
    server.stop()

    found = {
        a.key: a.value.string_value or a.value.int_value for a in collector.spans[0].attributes
    }
    assert (
        found.items()
        >= {
            "gen_ai.request.model": "test",
            "gen_ai.response.model": "spare-0107",
            "gen_ai.provider.name": "other",
            "gen_ai.usage.cache_read.input_tokens": 4,
            "gen_ai.usage.cache_creation.input_tokens": 3,
            "gen_ai.usage.reasoning.output_tokens": 2,
        }.items()
    )


def test_a_requests_traceparent_is_the_parent_of_its_run(project, host, collector):
    env = f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{collector.server_port}"
    server = host(project({"agents/assistant.md": "Hi.", ".env": env}))
    trace, span = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
    for header in (f"00-{trace}-{span}-01", "nonsense"):
        body, headers = {"input": "Hi"}, {"traceparent": header}
        run = server.json("POST", "/api/agents/assistant/runs", body, headers=headers)
        server.wait_for_run(run["runId"])
    server.stop()
    first, second = (each for each in collector.spans if each.name.startswith("invoke_agent"))
    assert (first.trace_id.hex(), first.parent_span_id.hex()) == (trace, span)
    assert second.trace_id.hex() != trace and not second.parent_span_id


def test_without_its_extra_the_exporter_says_what_to_install(project):
    exporter = "opentelemetry.exporter.otlp.proto.http.trace_exporter"
    absent = f"import sys\nsys.modules[{exporter!r}] = None"
    files = {".env": "OTEL_EXPORTER_OTLP_ENDPOINT=http://traces.test", "tools/absent.py": absent}

    served = perdure("serve", "--port", "0", cwd=project(FILES | files), check=False)

    assert served.returncode != 0
    assert "pip install 'opentelemetry-exporter-otlp-proto-http>=" in served.stderr


def test_a_span_holds_no_secret_that_a_tool_echoed(project, host, model, collector):
    env = f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{collector.server_port}\n"
    env += "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"
    server = host(project(FILES | {".env": env}))
    server.json("PUT", "/api/vault/VIEW", {"value": "private view", "agents": ["assistant"]})
    model.reply(call("look", at="x"))

    server.generate()
    server.stop()

    assert "A [secret VIEW]" in str(collector.spans)
    assert "private view" not in str(collector.spans)


def test_the_operator_reads_the_metrics(project, host, model):
    server = host(project(FILES), users=True, metrics_token=OPERATOR)
    model.reply(call("look", at="x")).reply("Seen.").reply(HttpError(400))
    server.chat()
    server.chat()

    text = server.as_user(OPERATOR).get("/metrics").text

    found = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert found["perdure_runs_total", "assistant", "completed"] == 1
    assert found["perdure_runs_total", "assistant", "failed"] == 1
    assert found["perdure_tool_calls_total", "assistant", "ok"] == 1
    assert found["perdure_tokens_total", "assistant", "output"] == 10
    assert found["perdure_model_seconds_count", "assistant"] == 3
    for other in (None, "alice@acme", "root@acme!", OPERATOR[:-1]):
        assert server.as_user(other).get("/metrics").status_code == 401
    assert server.get("/metrics", headers={"authorization": b"Bearer \xe9"}).status_code == 401


@pytest.mark.parametrize("sign_in", [{"users": True}, {"auth": "keys"}])
def test_with_sign_in_the_metrics_are_closed_until_there_is_a_token(project, host, sign_in):
    server = host(project(), **sign_in)

    for caller in (None, "root@acme!"):
        refusal = server.as_user(caller).get("/metrics")
        assert refusal.status_code == 401
        assert "Set `metrics_token`" in refusal.json()["detail"]


def test_without_sign_in_only_localhost_reads_the_metrics_without_the_token(project, host):
    server, by_name = host(project(), metrics_token=OPERATOR), {"host": "perdure.test"}

    assert server.get("/metrics").is_success
    assert server.get("/metrics", headers=by_name).status_code == 403
    assert server.as_user(OPERATOR).get("/metrics", headers=by_name).is_success


def test_log_lines_are_json_and_name_their_run(project, serve, model):
    server = serve(project(FILES), log_format="json")
    model.reply(call("look", at="x"))

    server.chat(runId="run-7")

    wait_for(lambda: "Looking" in server.log)
    (line,) = [r for r in map(json.loads, server.log.splitlines()) if r["logger"] == "shop"]
    assert (line["message"], line["level"], line["runId"]) == ("Looking\nhard", "warning", "run-7")


def missing_fields(message):
    given = {field.name: value for field, value in message.ListFields()}
    for field in message.DESCRIPTOR.fields:
        if behavior.REQUIRED in field.GetOptions().Extensions[behavior.field_behavior]:
            if field.name not in given:
                yield field.name
            elif field.message_type and field.is_repeated:
                yield from (name for item in given[field.name] for name in missing_fields(item))


def test_the_agent_card_is_published_once_it_is_configured(project, host):
    skills = {
        f"skills/{n}/SKILL.md": f"---\nname: {n}\ndescription: About {n}.\n---\nDo." for n in "ab"
    }
    agent = "---\ndescription: Helps.\nskills: [a]\n---\n"
    server = host(project({"agents/assistant.md": agent, **skills}), users=True)
    anyone = server.as_user(None)
    assert anyone.get("/.well-known/agent-card.json").status_code == 404
    server.stop()
    server.start(agent_card={"name": "Shop", "url": "https://shop.example/ai/"})

    card = ParseDict(anyone.json("GET", "/.well-known/agent-card.json"), AgentCard())

    assert list(missing_fields(card)) == []
    assert (card.name, card.description) == ("Shop", "Helps.")
    assert [(s.id, s.description) for s in card.skills] == [
        ("assistant", "Helps."),
        ("a", "About a."),
    ]
    assert [(each.protocol_binding, each.url) for each in card.supported_interfaces][:2] == [
        ("AG-UI", "https://shop.example/ai/api/agents/assistant/ag-ui"),
        ("JSONRPC", "https://shop.example/ai/api/agents/assistant/a2a"),
    ]
    assert card.security_schemes["bearer"].http_auth_security_scheme.scheme == "bearer"
