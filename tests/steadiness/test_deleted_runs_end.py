"""A run that goes with its thread ends as any other does."""

from tests.support import Hold, wait_for


def test_the_runs_of_a_deleted_thread_are_counted_as_cancelled(project, host, model):
    server = host(project())
    model.reply(hold := Hold())
    server.submit(threadId="t")
    hold.wait()
    server.submit(threadId="t")

    server.json("DELETE", "/api/threads/t")

    counted = 'runs_total{agent="assistant",status="cancelled"} 2.0'
    wait_for(lambda: counted in server.get("/metrics").text)
