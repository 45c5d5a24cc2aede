"""Who may answer a waiting call's question, when that is not the person who asked for it."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Self

from perdure.core.denials import Denials
from perdure.core.identity import User
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run import inheritance
from perdure.run.facts import Facts


@dataclass(frozen=True, slots=True)
class ApproverRule:
    """It is stored with the question. With no roles and no function, it means the admins."""

    roles: list[list[str]]  # An approver has one from each list.
    # Where the tool's own function is found, and the requester that it is given.
    function: Json | None = None
    of_unknown_outcome: bool = False  # The requester may give up, and nothing else.

    @property
    def text(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def parse(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(stored["roles"], stored["function"], stored["of_unknown_outcome"])

    def fits(self, user: User) -> bool:
        """But for what its function says."""
        if not self.roles and not self.function:
            return user.admin
        return all(not set(one_of).isdisjoint(user.roles) for one_of in self.roles)

    @property
    def in_words(self) -> str:
        if self.function:
            return "those whom its tool chooses"
        roles = " and ".join(" or ".join(one_of) for one_of in self.roles)
        return f"someone with the role {roles}" if roles else "an admin"

    @property
    def bars_requester(self) -> bool:
        return self.of_unknown_outcome or not self.function


def named_by_agent(run: Facts, tool: Tool) -> list[list[str]]:
    return [roles for name, roles in inheritance.approvers(run) if tool in Denials([name])]


def of_approval(run: Facts, tool: Tool) -> ApproverRule | None:
    roles, function = named_by_agent(run, tool), None
    if callable(tool.approvers):
        function = {"agent": run.agent.id, "tool": tool.name, "requester": asdict(run.user)}
    elif tool.approvers:
        roles.append(list(tool.approvers))
    return ApproverRule(sorted(roles), function) if roles or function else None


def of_unknown_outcome(run: Facts, tool: Tool) -> ApproverRule:
    return replace(of_approval(run, tool) or ApproverRule([]), of_unknown_outcome=True)
