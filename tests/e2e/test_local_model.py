"""The first thing that a newcomer does, with nothing scripted."""

import json
import re
import shutil

import pytest

from perdure.models.local.source import DEFAULT_MODEL
from perdure.models.local.weights import fetch
from tests.support import ROOT
from tests.support.client import Stream

PATIENCE = 180  # Reading the first prompt takes a while on a busy machine.


@pytest.mark.local_model
def test_the_readmes_request_gets_a_tool_call_and_the_right_answer(tmp_path, serve):
    fetch(DEFAULT_MODEL)
    for part in ("agents", "tools", "skills", "kb"):
        shutil.copytree(ROOT / part, tmp_path / part)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    path, body = re.search(r"curl -N localhost:8000(\S+) -d '(.+?)'", readme, re.S).groups()
    server = serve(tmp_path, command="dev")

    with server.stream("POST", path, content=body, timeout=PATIENCE) as response:
        events = Stream(response).finish()

    assert f"Model auto is local/{DEFAULT_MODEL}" in server.log
    assert [event["toolCallName"] for event in events.of("TOOL_CALL_START")] == ["weekday_of"]
    arguments = "".join(event["delta"] for event in events.of("TOOL_CALL_ARGS"))
    assert json.loads(arguments) == {"day": "1969-07-20"}
    assert "Sunday" in events.text
    assert events.types[-1] == "RUN_FINISHED"
