import uuid
from datetime import UTC, datetime, timedelta

from perdure.features.automations import scheduler


def test_a_request_that_is_sent_again_after_its_time_gets_its_automation(
    project, host, monkeypatch
):
    server, at = host(project()), datetime.now(UTC) + timedelta(hours=1)
    body = {"id": str(uuid.uuid4()), "agent": "assistant", "input": "Hi", "at": at.isoformat()}
    made = server.json("POST", "/api/automations", body)

    monkeypatch.setattr(scheduler, "now_ms", lambda: round(at.timestamp() * 1000) + 1000)

    assert server.json("POST", "/api/automations", body)["id"] == made["id"]
    assert server.post("/api/automations", json=body | {"id": str(uuid.uuid4())}).status_code == 422
