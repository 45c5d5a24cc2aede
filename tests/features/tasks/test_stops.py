import json

from tests.support import call
from tests.support.stopping import LostResults


def test_a_result_submitted_just_before_a_stop_is_answered_truly(project, host, model):
    lost = LostResults(project())
    server = host(lost.folder, wrap=lost.wrap, shutdown_grace_seconds=0)
    model.script = lambda r: "OK" if r.step else call("submit_task", result="Done.")
    server.json("POST", "/api/tasks", {"title": "Write", "agent": "assistant"})

    results = lost.results_after_a_restart(server, 1)

    assert results == lost.results
    assert json.loads(results["submit_task"]) == {"status": "done"}
