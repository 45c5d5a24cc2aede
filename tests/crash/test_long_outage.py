"""Runs wait for the database for as long as it takes, past the time for which a request waits."""

from tests.support import Hold, call
from tests.support.bank import TOOLS, Bank, agent

FILES = {
    "agents/assistant.md": "---\ndelegates: [clerk]\n---\nDelegate.",
    "agents/clerk.md": agent("description: Pays."),
    "tools/bank.py": TOOLS,
}


def test_a_caller_outlasts_a_long_outage_with_its_delegate(
    project, host, model, own_postgres, monkeypatch
):
    monkeypatch.setattr("perdure.store.database.PATIENCE_SECONDS", 2)
    bank, hold = Bank(project(FILES)), Hold()

    def script(request):
        if "Delegate." not in request.system:
            return "Paid." if request.step else ["Paying.", hold, call("pay", to="ann")]
        if request.step and "cannot be reached" not in request.results[-1]:
            return "Done."
        return call("agent_clerk", input=f"Pay Ann, attempt {request.step + 1}")

    model.script = script
    url = own_postgres.create_database()
    server = host(bank.folder, database_url=url, database_timeout_seconds=1)
    server.submit(runId="r")
    hold.wait()

    own_postgres.stop()
    hold.release()
    for _ in range(4):  # Each waits for as long as a request does.
        assert server.get("/api/runs/r").status_code == 503
    own_postgres.start()

    done = server.wait_for_run("r")
    failed = [made["result"] for made in done["toolCalls"] if made["failed"]]
    assert (done["status"], failed, bank.counts) == ("completed", [], {"pay ann": 1})
