"""Keeping what an agent has of one person apart from the others on a shared thread.

A run is the person's who started it, and so is one that answers an approval. But the words that
steer it, and the eyes on its answer, may be another's.
"""

from perdure.core.errors import ToolError
from perdure.runs.capability import Capability
from perdure.runs.context import Call
from perdure.runs.run import Run

PERSONAL_TOOLS = frozenset(
    {
        *("remember", "forget", "write_skill", "delete_skill"),
        *("create_automation", "list_automations", "delete_automation"),
        *("add_connection", "remove_connection", "list_agents", "create_agent"),
    }
)


def _own_request(run: Run) -> bool:
    return bool(run.options.get("begun_by", run.user.id) == run.user.id)


def in_private(run: Run) -> bool:
    """Whether its person made the request, and also chooses who reads the answer."""
    return run.thread.owner == run.user.id and _own_request(run)


class Answering(Capability):
    async def permit(self, call: Call) -> None:
        if call.tool.source in ("feature", "builtin") and call.tool.name in PERSONAL_TOOLS:
            raise ToolError(
                f"{call.tool.name} acts for one person, and this run continues a request of "
                f"{call.run.options['begun_by']!r} with the answer of {call.user.id!r}. "
                "Whoever wants it must ask again, and answer for themselves."
            )


async def answering(run: Run) -> Capability | None:
    return None if _own_request(run) else Answering()
