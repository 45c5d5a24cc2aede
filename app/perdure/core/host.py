"""What the program that hosts Perdure gives it."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NewType

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ConfigError
from perdure.core.identity import User
from perdure.core.settings import Budget

Dependencies = Callable[[User], AbstractAsyncContextManager[Any]]
FindBudget = Callable[[User], Awaitable[Budget | None] | Budget | None]
Environ = NewType("Environ", dict[str, str])  # The process's variables, over those of `.env`.


@dataclass(frozen=True, slots=True)
class Host:
    """What the program that hosts Perdure has registered, by id."""

    context_providers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    authorization_policies: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    authenticate: Callable[..., Any] | None = None
    dependencies: Dependencies | None = None
    budgets: FindBudget | None = None
    # Where the only caller is a person at a terminal, the folder in which their tools work.
    terminal_folder: Path | None = None

    def check(self, agent: AgentDefinition) -> None:
        """Raises ConfigError if the agent names a context provider that is not here."""
        for name in agent.context_providers:
            if name not in self.context_providers:
                raise ConfigError(
                    f"The agent {agent.id!r} names the context provider {name!r}, which was not "
                    f"given to create_app. Known: {', '.join(self.context_providers) or 'none'}.",
                    code="unknown_context_provider",
                )
