"""How long a run bears with a model that is down."""

import pytest

from tests.support import CUT, HttpError, think


@pytest.fixture
def start(project, host, monkeypatch):
    monkeypatch.setattr("perdure.models.http.FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr("perdure.run.outages.FIRST_WAIT_SECONDS", 0.001)
    folder = project()
    return lambda **settings: host(folder, **settings)


def failing(model, times, status=503, **headers):
    model.requests.clear()
    error = HttpError(status, headers=headers)
    model.script = lambda request: error if len(model.requests) <= times else "OK"


def test_a_watched_run_bears_with_overload_and_a_background_run_with_any_outage(start, model):
    server = start()
    failing(model, 15, 529)
    assert server.chat().text == "OK"
    failing(model, 4)
    assert server.chat()[-1]["code"] == "model_unavailable"
    failing(model, 24)
    assert server.wait_for_run(server.submit()["runId"])["text"] == "OK"


@pytest.mark.parametrize("settings", [{"model_outage_seconds": 0}, {"model_retries": 0}])
def test_the_settings_end_a_background_runs_patience(start, model, settings):
    server = start(**settings)
    failing(model, 4)
    assert server.wait_for_run(server.submit()["runId"])["status"] == "failed"


def test_clients_end_with_only_the_answer_that_was_whole(start, model):
    model.reply(think("Hm"), "Half", CUT).reply("Whole")
    events = start().chat("Hi")
    assert [m["content"] for m in events.of("MESSAGES_SNAPSHOT")[-1]["messages"]] == ["Hi", "Whole"]


def test_a_run_that_waits_for_its_model_moves_to_the_next_server(start, model):
    server = start()
    failing(model, 1, 429, **{"retry-after": 300})
    run_id = server.submit()["runId"]
    with server.follow(f"/api/runs/{run_id}/events") as events:
        events.until(lambda event: event.get("name") == "perdure.retry")
    server.stop()
    assert start().wait_for_run(run_id)["text"] == "OK"


def test_a_draft_for_a_schema_is_redone_too_if_it_breaks_off(start, model, tmp_path):
    agent = "---\ntools: [read_file]\noutput-schema: {type: object}\n---\nBe brief."
    (tmp_path / "project1/agents/assistant.md").write_text(agent)
    model.reply(think("Hm"), '{"a": ', CUT).reply('{"a": 2}')
    assert start().generate()["object"] == {"a": 2}
