"""What people do with an agent's memories: list, add, correct, share, promote and delete."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import sqlalchemy as sa

from perdure.capabilities.memories import lessons
from perdure.core.errors import AgentNotFound, Conflict, Forbidden, InvalidRequest, TooLarge
from perdure.core.identity import User
from perdure.core.secrets import secret_values, without_secrets
from perdure.core.values import Json, iso_time
from perdure.runs.runtime import Runtime
from perdure.store import audit
from perdure.store import memories as store
from perdure.store.paging import Page, Paging
from perdure.store.tables import Row

Kind = Literal["fact", "note", "decision", "lesson"]
MAX_TEXT = 2000


def checked_text(runtime: Runtime, text: str, secrets: Iterable[str] = ()) -> str:
    if not (text := text.strip()):
        raise InvalidRequest("text: must not be empty.")
    if len(text) > MAX_TEXT:
        raise TooLarge(f"text: the limit is {MAX_TEXT:,} characters.")
    if without_secrets(text, [*secret_values(runtime.environ), *secrets]) != text:
        message = "text: this looks like a secret, and is not remembered. Secrets go in the vault."
        raise InvalidRequest(message, code="looks_like_secret")
    return text


@dataclass(slots=True)
class Keeper:
    """One person's access to one agent's memories."""

    runtime: Runtime
    user: User
    reach: store.Reach
    editor: bool
    promoted: set[str]

    @classmethod
    async def of(cls, runtime: Runtime, user: User, agent_id: str) -> Self:
        """People who can no longer run the agent still reach what it has of them."""
        try:
            agent = await runtime.agents.get(user, agent_id)
        except (AgentNotFound, Conflict):
            own = store.Reach(user, agent_id, "own")
            if not await runtime.database.read(store.any_in, own):
                raise
            return cls(runtime, user, own, False, set())
        promoted = await runtime.database.read(lessons.promoted, user, agent)
        editor = await runtime.agents.may_edit(user, agent_id)
        return cls(runtime, user, store.Reach(user, agent_id), editor, promoted)

    def describe(self, memory: Row) -> Json:
        return {name: memory._mapping[name] for name in ("id", "agent", "kind", "text")} | {
            "source": memory.source,
            "sourceId": memory.source_id,
            "user": memory.owner,
            "shared": memory.shared,
            "promoted": lessons.is_among(memory, self.promoted),
            "createdAt": iso_time(memory.created_at),
            "updatedAt": iso_time(memory.updated_at),
        }

    async def listing(self, paging: Paging, kind: Kind | None, query: str | None) -> Page:
        read = self.runtime.database.read
        if query:
            return Page(await read(store.search, self.reach, query, paging.limit, kind), None)
        return await read(store.listing, self.reach, paging, kind)

    async def get(self, memory_id: str) -> Row:
        return await self.runtime.database.read(store.get, self.reach, memory_id)

    async def add(self, kind: Kind, text: str, file: str | None) -> Row:
        await self.runtime.agents.level(self.user, self.reach.agent)
        source = {"source": "file" if file else "api", "source_id": file}
        return await self.runtime.database.write(
            store.add, self.user, self.reach.agent, kind, checked_text(self.runtime, text), **source
        )

    async def correct(self, memory_id: str, kind: Kind | None, text: str) -> Row:
        text = checked_text(self.runtime, text)

        def change(db: sa.Connection) -> Row:
            memory = store.get(db, self.reach, memory_id)
            if memory.shared:  # Or its owner could write to everyone's prompt.
                self._require_editor("changes a shared memory")
                self._audit(db, "memory.change", memory)
            return store.rewrite(db, memory, kind or memory.kind, text)

        return await self.runtime.database.write(change)

    async def delete(self, memory_id: str) -> None:
        def remove(db: sa.Connection) -> None:
            memory = store.get(db, self.reach, memory_id)
            if memory.owner != self.user.id:
                self._require_editor("deletes another person's shared memory")
            if memory.shared:
                self._audit(db, "memory.delete", memory)
            store.delete(db, memory)

        await self.runtime.database.write(remove)

    async def share(self, memory_id: str, shared: bool) -> Row:
        def change(db: sa.Connection) -> Row:
            if not shared:  # Or the answer would show a private one, with no sign to its owner.
                store.get(db, self.reach, memory_id)
            memory = self._for_editor(db, memory_id, "shares a memory")
            self._audit(db, "memory.share" if shared else "memory.unshare", memory)
            return store.share(db, memory, shared)

        return await self.runtime.database.write(change)

    async def promote(self, memory_id: str) -> Json:
        memory = await self.runtime.database.read(self._for_editor, memory_id, "promotes a lesson")
        if memory.kind != "lesson":
            raise InvalidRequest(f"This memory is a {memory.kind}. Only a lesson is promoted.")
        agent = await self.runtime.agents.get(self.user, self.reach.agent)
        version = await lessons.promote(self.runtime, self.user, agent, memory.text)
        afterwards = await self.of(self.runtime, self.user, self.reach.agent)
        return {**afterwards.describe(memory), "version": version}

    def _for_editor(self, db: sa.Connection, memory_id: str, deed: str) -> Row:
        """An editor cannot list a private memory. Its owner offers it by giving its id."""
        reach = self.reach._replace(which="anyones") if self.editor else self.reach
        memory = store.get(db, reach, memory_id)
        self._require_editor(deed)
        return memory

    def _require_editor(self, deed: str) -> None:
        if not self.editor:
            who = "an admin" if self.reach.agent in self.runtime.project.agents else "an editor"
            raise Forbidden(f"For {self.reach.agent!r}, only {who} {deed}.")

    def _audit(self, db: sa.Connection, action: str, memory: Row) -> None:
        audit.record(db, self.user, action, memory.id, agent=self.reach.agent)
