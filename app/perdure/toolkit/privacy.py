"""Keeping what an agent has of one person apart from the others on a shared thread."""

from perdure.run.run import Run


def in_private(run: Run) -> bool:
    """Whether the run's person also chooses who reads its answer."""
    return bool(run.thread.owner == run.user.id)
