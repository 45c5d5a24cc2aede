"""A run as the user's code sees it."""

from perdure.core.hooks import RunRequest
from perdure.run.options import PROJECT
from perdure.run.run import Run


def request_of(run: Run) -> RunRequest:
    said = (m.text for m in reversed(run.record.history) if m.role == "user" and not m.hidden)
    return RunRequest(
        agent=run.agent.id,
        run_id=run.id,
        thread_id=run.thread_id,
        user=run.user,
        project=PROJECT.get(run),
        input=next(said, ""),
        context=run.record.context,
        takeover=bool(run.record.earlier_events),
    )
