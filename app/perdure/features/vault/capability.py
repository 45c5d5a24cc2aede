"""The secrets of one run."""

import asyncio
from dataclasses import replace
from urllib.parse import urlsplit

from perdure.core.agent import AgentDefinition
from perdure.core.masking import Mask
from perdure.features.vault.sealing import Sealer
from perdure.features.vault.store import AssignedSecret
from perdure.features.vault.vault import Vault
from perdure.run.facts import Facts
from perdure.run.inheritance import CALLERS
from perdure.run.secrets import Secrets


class VaultSecrets(Secrets):
    """Filled once, when a tool or a header first needs them."""

    def __init__(self, run: Facts, vault: Vault, sealer: Sealer) -> None:
        super().__init__(run.secrets.of_server)
        self._run, self._lock, self._loaded = run, asyncio.Lock(), False
        self._vault, self._sealer = vault, sealer

    async def load(self) -> None:
        async with self._lock:
            if not self._loaded:
                await self._load(self._run)
                self._loaded = True

    async def _load(self, run: Facts) -> None:
        agent = run.agent
        from_file = agent.id in run.project.agents
        rows: dict[str, AssignedSecret] = {}
        for row in await self._vault.serving(run.user, agent.id):
            rows.setdefault(row.name, row)
        opened, usable = await self._callers_secrets(run), {}
        for name, row in rows.items():
            if (value := await self._sealer.open(row)) is None:
                run.warn(f"The secret {name!r} cannot be opened with this server's vault_key.")
                continue
            opened.append((name, value))
            if not from_file and (new := agent.secret_urls.get(name, set()) - set(row.urls)):
                run.warn(
                    f"The secret {name!r} is withheld: this agent would send it to an address at "
                    f"{urlsplit(min(new)).hostname} that its owner has not listed in its `urls`."
                )
            else:
                usable[name] = value
        self.values, self.mask = usable, Mask(opened) if opened else None

    async def _callers_secrets(self, run: Facts) -> list[tuple[str, str]]:
        """Only to be masked: a caller may have left one in the workspace that they share."""
        return [
            (row.name, value)
            for caller in set(CALLERS.get(run) or ()) - {run.agent.id}
            for row in await self._vault.serving(run.user, caller)
            if (value := await self._sealer.open(row)) is not None
        ]


async def with_secrets(run: Facts, vault: Vault, sealer: Sealer) -> Facts:
    if run.has_stored_things and sealer.has_key:
        return replace(run, secrets=VaultSecrets(run, vault, sealer))
    return run


def needed_by(agent: AgentDefinition) -> str | None:
    return "mcp-servers" if agent.secret_urls else None
