"""What people do with an agent's memories: list, add, correct, share, promote and delete."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.cluster.agents import Agents
from perdure.core.errors import AgentNotFound, Conflict, Forbidden, InvalidRequest
from perdure.core.identity import User
from perdure.core.values import digest, iso_time
from perdure.features.memories import lessons, store
from perdure.features.memories.instructions import Instructions, InstructionsOpener
from perdure.features.memories.masking import SecretScreen
from perdure.features.memories.store import Kind, MemoryRow, Origin, Source
from perdure.features.vault.masking import Masker, SecretMasks
from perdure.project.catalog import Project
from perdure.store import audit
from perdure.store.database import Database
from perdure.store.paging import Page, Paging
from perdure.web.routing import Resource


class Memory(Resource):
    id: str
    agent: str
    kind: Kind
    text: str
    revision: str  # It changes whenever the kind or the text does.
    source: Source
    source_id: str | None
    user: str
    shared: bool
    promoted: bool
    created_at: str
    updated_at: str


@dataclass(frozen=True, slots=True)
class Memories:
    project: Project
    database: Database
    agents: Agents
    instructions: InstructionsOpener
    masks: SecretMasks
    screen: SecretScreen

    async def access(self, user: User, agent_id: str) -> "MemoryAccess":
        """People who can no longer use the agent still reach what it has of them."""
        try:
            await self.agents.level(user, agent_id)
        except AgentNotFound:
            own = store.Reach(user, agent_id, "own")
            if not await self.database.read(store.any_in, own):
                raise
            return MemoryAccess(self, own, editor=False)
        editor = await self.agents.may_edit(user, agent_id)
        return MemoryAccess(self, store.Reach(user, agent_id), editor)


class MemoryAccess:
    """One person's access to one agent's memories."""

    def __init__(self, memories: Memories, reach: store.Reach, editor: bool) -> None:
        self._memories, self._database, self._screen = memories, memories.database, memories.screen
        self._user, self._reach, self._editor = reach.user, reach, editor

    async def shown(self, rows: Sequence[MemoryRow]) -> list[Memory]:
        texts, in_force = await self._screen.texts(self._user.tenant, rows), set[str]()
        if any(row.promoted for row in rows):
            in_force = await self._database.read(lambda db: self._instructions(db).items())
        return [
            Memory(
                id=row.id,
                agent=row.agent,
                kind=row.kind,
                text=texts[row.id],
                revision=_revision(row.kind, texts[row.id]),
                source=row.source,
                source_id=row.source_id,
                user=row.owner,
                shared=row.shared,
                promoted=lessons.is_in_force(row, in_force),
                created_at=iso_time(row.created_at),
                updated_at=iso_time(row.updated_at),
            )
            for row in rows
        ]

    async def listing(
        self, paging: Paging, kind: Kind | None, query: str | None
    ) -> Page[MemoryRow]:
        if query:
            return Page(
                await store.search(self._database, self._reach, query, paging.limit, kind), None
            )
        return await self._database.read(store.listing, self._reach, paging, kind)

    async def get(self, memory_id: str) -> MemoryRow:
        return await self._database.read(store.get, self._reach, memory_id)

    async def add(self, kind: Kind, text: str, file: str | None) -> MemoryRow:
        await self._memories.agents.level(self._user, self._reach.agent)
        masked = await self._masker()
        text = self._screen.checked(text, masked)
        origin = Origin("file", masked(file)) if file else Origin("api", file)
        return await self._database.write(
            store.add, self._user, self._reach.agent, kind, text, origin
        )

    async def correct(self, memory_id: str, kind: Kind | None, text: str) -> MemoryRow:
        seen, _ = await self._database.read(
            lambda db: self._to_change(db, self._instructions(db), memory_id)
        )
        # Only an editor gets further with another's, and nobody else may test for their secrets.
        masked = await self._masker(*[seen.owner] if self._editor else [])
        text = self._screen.checked(text, masked)

        def change(db: sa.Connection) -> MemoryRow:
            instructions = self._instructions(db, lock=True)
            memory, for_everyone = self._to_change(db, instructions, memory_id)
            if for_everyone:  # Or its owner could write to everyone's prompt.
                self._require_editor("changes a memory that is shared, or is an instruction")
                self._audit(db, "memory.change", memory)
            if instructions.file_holds(memory):
                raise Conflict("The agent's file holds this lesson. Correct it there.")
            return instructions.rewrite(memory, kind or memory.kind, text)

        return await self._database.write(change)

    async def delete(self, memory_id: str) -> None:
        def remove(db: sa.Connection) -> None:
            instructions = self._instructions(db, lock=True)
            memory, for_everyone = self._to_change(db, instructions, memory_id)
            if memory.owner != self._user.id:
                self._require_editor("deletes another person's shared memory")
            if for_everyone:
                self._audit(db, "memory.delete", memory)
            store.delete(db, instructions.withdraw(memory))

        await self._database.write(remove)

    async def share(self, memory_id: str, revision: str | None) -> MemoryRow:
        seen = await self._database.read(self._for_editor, memory_id, "shares a memory")
        masked = await self._memories.masks.of(self._user.tenant, [seen.owner])

        def share(db: sa.Connection) -> MemoryRow:
            memory = self._for_editor(db, memory_id, "shares a memory")
            _require_revision(memory, masked, revision)
            self._audit(db, "memory.share", memory)
            return store.share(db, memory, True)

        return await self._database.write(share)

    async def unshare(self, memory_id: str) -> MemoryRow:
        def unshare(db: sa.Connection) -> MemoryRow:
            # Within the caller's own reach, or the answer would show another's private memory.
            memory = store.get(db, self._reach, memory_id)
            self._require_editor("shares a memory")
            self._audit(db, "memory.unshare", memory)
            return store.share(db, memory, False)

        return await self._database.write(unshare)

    async def promote(self, memory_id: str, revision: str | None) -> tuple[MemoryRow, str | None]:
        """The lesson, and the agent's version that holds it."""
        seen = await self._database.read(self._for_editor, memory_id, "promotes a lesson")
        as_shown = await self._memories.masks.of(self._user.tenant, [seen.owner])
        masked = await self._masker(seen.owner)

        def promote(db: sa.Connection) -> tuple[MemoryRow, str | None]:
            instructions = self._instructions(db, lock=True)
            memory = self._for_editor(db, memory_id, "promotes a lesson")
            _require_revision(memory, as_shown, revision)
            if memory.kind != "lesson":
                raise InvalidRequest(f"This memory is a {memory.kind}. Only a lesson is promoted.")
            if masked(memory.text) != memory.text:
                memory = instructions.redact(memory, masked(memory.text))
            return instructions.promote(memory), instructions.version

        return await self._database.write(promote)

    async def _masker(self, *others: str) -> Masker:
        return await self._memories.masks.of(self._user.tenant, {self._user.id, *others})

    def _instructions(self, db: sa.Connection, lock: bool = False) -> Instructions:
        return self._memories.instructions.open(db, self._user, self._reach.agent, lock)

    def _to_change(
        self, db: sa.Connection, instructions: Instructions, memory_id: str
    ) -> tuple[MemoryRow, bool]:
        """A memory, and whether everyone gets it. An editor reaches any that is an instruction."""
        reach = self._reach._replace(which="anyones") if self._editor else self._reach
        if instructions.hold(memory := store.get(db, reach, memory_id)):
            return memory, True
        return store.get(db, self._reach, memory_id), memory.shared

    def _for_editor(self, db: sa.Connection, memory_id: str, deed: str) -> MemoryRow:
        """An editor cannot list a private memory. Its owner offers it by giving its id."""
        reach = self._reach._replace(which="anyones") if self._editor else self._reach
        memory = store.get(db, reach, memory_id)
        self._require_editor(deed)
        return memory

    def _require_editor(self, deed: str) -> None:
        if not self._editor:
            who = "an admin" if self._reach.agent in self._memories.project.agents else "an editor"
            raise Forbidden(f"For {self._reach.agent!r}, only {who} {deed}.")

    def _audit(self, db: sa.Connection, action: str, memory: MemoryRow) -> None:
        audit.record(db, self._user, action, memory.id, agent=self._reach.agent)


def _revision(kind: Kind, shown_text: str) -> str:
    """Of the masked text, so that it cannot confirm a guess at a secret."""
    return digest(f"{kind}:{shown_text}")


def _require_revision(memory: MemoryRow, masked: Masker, seen: str | None) -> None:
    if seen not in (None, _revision(memory.kind, masked(memory.text))):
        message = "This memory has changed since you read it. Read it again."
        raise Conflict(message, code="version_conflict")
