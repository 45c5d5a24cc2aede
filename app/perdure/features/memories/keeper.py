"""What people do with an agent's memories: list, add, correct, share, promote and delete."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import AgentNotFound, Conflict, Forbidden, InvalidRequest, TooLarge
from perdure.core.identity import User
from perdure.core.secrets import secret_settings, secret_values, without_secrets
from perdure.core.values import Json, iso_time
from perdure.features.memories import lessons, store
from perdure.features.memories.instructions import Instructions
from perdure.features.memories.masking import Masker, masked_texts, masker_of
from perdure.store import audit
from perdure.store.paging import Page, Paging
from perdure.store.tables import Row

Kind = Literal["fact", "note", "decision", "lesson"]
MAX_TEXT = 2000
MARKER = re.compile(r"\[secret [\w.-]{1,100}]")


def checked_text(runtime: Runtime, text: str, masked: Masker) -> str:
    """A secret of the vault is masked. Any other is refused, since its extent is a guess."""
    if not (text := text.strip()):
        raise InvalidRequest("text: must not be empty.")
    if len(text) > MAX_TEXT:
        raise TooLarge(f"text: the limit is {MAX_TEXT:,} characters.")
    text = masked(text)
    rest = MARKER.sub("[secret]", text)
    known = [*secret_values(runtime.environ), *secret_settings(runtime.settings)]
    if without_secrets(rest, known) != rest:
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

    @classmethod
    async def of(cls, runtime: Runtime, user: User, agent_id: str) -> Self:
        """People who can no longer use the agent still reach what it has of them."""
        try:
            await runtime.agents.level(user, agent_id)
        except AgentNotFound:
            own = store.Reach(user, agent_id, "own")
            if not await runtime.database.read(store.any_in, own):
                raise
            return cls(runtime, user, own, False)
        editor = await runtime.agents.may_edit(user, agent_id)
        return cls(runtime, user, store.Reach(user, agent_id), editor)

    async def describe(self, memories: Sequence[Row]) -> list[Json]:
        texts, in_force = await masked_texts(self.runtime, memories), set[str]()
        if any(memory.promoted for memory in memories):
            in_force = await self.runtime.database.read(lambda db: self._instructions(db).items())
        return [
            {
                "id": memory.id,
                "agent": memory.agent,
                "kind": memory.kind,
                "text": texts[memory.id],
                "source": memory.source,
                "sourceId": memory.source_id,
                "user": memory.owner,
                "shared": memory.shared,
                "promoted": lessons.is_in_force(memory, in_force),
                "createdAt": iso_time(memory.created_at),
                "updatedAt": iso_time(memory.updated_at),
            }
            for memory in memories
        ]

    async def listing(self, paging: Paging, kind: Kind | None, query: str | None) -> Page[Any]:
        read = self.runtime.database.read
        if query:
            return Page(await read(store.search, self.reach, query, paging.limit, kind), None)
        return await read(store.listing, self.reach, paging, kind)

    async def get(self, memory_id: str) -> Row:
        return await self.runtime.database.read(store.get, self.reach, memory_id)

    async def add(self, kind: Kind, text: str, file: str | None) -> Row:
        await self.runtime.agents.level(self.user, self.reach.agent)
        text = checked_text(self.runtime, text, await self._masker())
        source = {"source": "file" if file else "api", "source_id": file}
        return await self.runtime.database.write(
            store.add, self.user, self.reach.agent, kind, text, **source
        )

    async def correct(self, memory_id: str, kind: Kind | None, text: str) -> Row:
        seen, _ = await self.runtime.database.read(
            lambda db: self._to_change(db, self._instructions(db), memory_id)
        )
        # Only an editor gets further with another's, and nobody else may test for their secrets.
        masked = await self._masker(*[seen.owner] if self.editor else [])
        text = checked_text(self.runtime, text, masked)

        def change(db: sa.Connection) -> Row:
            instructions = self._instructions(db, lock=True)
            memory, for_everyone = self._to_change(db, instructions, memory_id)
            if for_everyone:  # Or its owner could write to everyone's prompt.
                self._require_editor("changes a memory that is shared, or is an instruction")
                self._audit(db, "memory.change", memory)
            if instructions.file_holds(memory):
                raise Conflict("The agent's file holds this lesson. Correct it there.")
            return instructions.rewrite(memory, kind or memory.kind, text)

        return await self.runtime.database.write(change)

    async def delete(self, memory_id: str) -> None:
        def remove(db: sa.Connection) -> None:
            instructions = self._instructions(db, lock=True)
            memory, for_everyone = self._to_change(db, instructions, memory_id)
            if memory.owner != self.user.id:
                self._require_editor("deletes another person's shared memory")
            if for_everyone:
                self._audit(db, "memory.delete", memory)
            store.delete(db, instructions.withdraw(memory))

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
        seen = await self.runtime.database.read(self._for_editor, memory_id, "promotes a lesson")
        masked = await self._masker(seen.owner)

        def promote(db: sa.Connection) -> tuple[Row, str | None]:
            instructions = self._instructions(db, lock=True)
            memory = self._for_editor(db, memory_id, "promotes a lesson")
            if memory.kind != "lesson":
                raise InvalidRequest(f"This memory is a {memory.kind}. Only a lesson is promoted.")
            if masked(memory.text) != memory.text:
                memory = instructions.redact(memory, masked(memory.text))
            return instructions.promote(memory), instructions.version

        memory, version = await self.runtime.database.write(promote)
        (described,) = await self.describe([memory])
        return {**described, "version": version}

    async def _masker(self, *others: str) -> Masker:
        return await masker_of(self.runtime, self.user.tenant, {self.user.id, *others})

    def _instructions(self, db: sa.Connection, lock: bool = False) -> Instructions:
        return Instructions(db, self.runtime, self.user, self.reach.agent, lock)

    def _to_change(
        self, db: sa.Connection, instructions: Instructions, memory_id: str
    ) -> tuple[Row, bool]:
        """A memory, and whether everyone gets it. An editor reaches any that is an instruction."""
        reach = self.reach._replace(which="anyones") if self.editor else self.reach
        if instructions.hold(memory := store.get(db, reach, memory_id)):
            return memory, True
        return store.get(db, self.reach, memory_id), memory.shared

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
