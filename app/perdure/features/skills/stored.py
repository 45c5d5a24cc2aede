"""What people do with stored and learned skills: write, review, roll back, share and delete."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import AgentNotFound, Forbidden, InvalidRequest, NotFound, TooLarge
from perdure.core.identity import User
from perdure.core.values import Json, iso_time
from perdure.features.skills import store
from perdure.features.skills.store import Shelf, Text
from perdure.project.frontmatter import parse_document
from perdure.project.problems import FileError
from perdure.project.skill_file import restrictions_of
from perdure.store import audit
from perdure.store.paging import Page, Paging
from perdure.store.tables import Row

T = TypeVar("T")

MAX_DESCRIPTION = 1024
MAX_INSTRUCTIONS = 100_000


def checked_text(name: str, description: str, instructions: str) -> Text:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise InvalidRequest(
            "A skill's name is at most 64 of a-z, 0-9, - and _, such as weekly-report."
        )
    text = Text(" ".join(description.split()), instructions.strip())
    for field, limit in (("description", MAX_DESCRIPTION), ("instructions", MAX_INSTRUCTIONS)):
        if not getattr(text, field):
            raise InvalidRequest(f"{field}: must not be empty.")
        if len(getattr(text, field)) > limit:
            raise TooLarge(f"{field}: the limit is {limit:,} characters.")
    return text


def describe(row: Row) -> Json:
    return {
        "id": row.name,
        "version": row.version,
        "description": row.description,
        "instructions": row.instructions,
        "shared": not row.owner,
        "deleted": row.deleted,
        "author": row.author,
        "runId": row.run_id,
        "createdAt": iso_time(row.created_at),
    }


@dataclass(frozen=True, slots=True)
class Keeper:
    """One person's access to one shelf. Whoever reaches a shelf may read it."""

    runtime: Runtime
    user: User
    shelf: Shelf
    lists_shared: bool = True

    @classmethod
    async def of_agent(cls, runtime: Runtime, user: User, agent_id: str, shared: bool) -> Self:
        """People who have lost the agent still reach what it learned from them."""
        shelf = Shelf(user.tenant, agent_id, "" if shared else user.id)
        try:
            await runtime.agents.level(user, agent_id)
        except AgentNotFound:
            if (
                shared
                or not (await runtime.database.read(store.listing, Paging(limit=1), shelf)).rows
            ):
                raise
            return cls(runtime, user, shelf, lists_shared=False)
        return cls(runtime, user, shelf)

    @property
    def _shared(self) -> Shelf:
        return self.shelf._replace(owner="")

    async def listing(self, paging: Paging) -> Page[Any]:
        shelves = {self.shelf, self._shared} if self.lists_shared else {self.shelf}
        return await self.runtime.database.read(store.listing, paging, *shelves)

    async def get(self, name: str, version: int | None = None) -> Row:
        row = await self.runtime.database.read(store.get, self.shelf, name, version)
        if row is None:
            which = f"version {version} of the skill" if version else "skill"
            raise NotFound(f"There is no {which} {name!r}.", code="skill_not_found")
        return row

    async def versions(self, name: str, paging: Paging) -> Page[Any]:
        await self.get(name)
        return await self.runtime.database.read(store.versions, self.shelf, name, paging)

    async def create(self, name: str, definition: str) -> Row:
        await self._check_change(self.shelf)
        text = self._read(name, definition)
        return await self._write("create", store.create, self.shelf, name, text, self.user.id)

    async def revise(self, name: str, definition: str) -> Row:
        await self.get(name)
        return await self._save(self.shelf, name, self._read(name, definition))

    async def restore(self, name: str, version: int) -> Row:
        return await self._copy(await self.get(name, version), self.shelf)

    async def share(self, name: str) -> Row:
        row = await self.get(name)
        if row.deleted:
            raise NotFound(f"{name!r} is deleted. Restore it first.", code="skill_not_found")
        return await self._copy(row, self._shared)

    async def delete(self, name: str) -> None:
        await self.get(name)
        await self._check_change(self.shelf)
        await self._write("delete", store.delete, self.shelf, name)

    async def _copy(self, row: Row, to: Shelf) -> Row:
        return await self._save(to, row.name, Text(row.description, row.instructions))

    async def _save(self, shelf: Shelf, name: str, text: Text) -> Row:
        await self._check_change(shelf)
        verb = "edit" if shelf == self.shelf else "share"
        return await self._write(verb, store.save, shelf, name, text, self.user.id)

    async def _write(
        self, verb: str, query: Callable[..., T], shelf: Shelf, name: str, *more: object
    ) -> T:
        def audited(db: sa.Connection) -> T:
            if not shelf.owner:  # Even the name of a private one is not for admins.
                audit.record(db, self.user, f"skill.{verb}", name, agent=shelf.agent or None)
            return query(db, shelf, name, *more)

        return await self.runtime.database.write(audited)

    async def _check_change(self, shelf: Shelf) -> None:
        if not shelf.agent:
            if not self.user.admin:
                raise Forbidden("Only an admin changes the tenant's skills.")
        elif not shelf.owner and not await self.runtime.agents.may_edit(self.user, shelf.agent):
            raise Forbidden("Only an editor of the agent changes its shared skills.")

    def _read(self, name: str, definition: str) -> Text:
        """From the text of a SKILL.md."""
        if len(definition) > 2 * MAX_INSTRUCTIONS:
            raise TooLarge(f"definition: the limit is {2 * MAX_INSTRUCTIONS:,} characters.")
        try:
            document = parse_document(definition, self.runtime.settings.max_nesting)
            for_models, denied = restrictions_of(document)
        except FileError as error:
            raise InvalidRequest(f"definition, line {error.line}: {error.message}") from None
        if denied or not for_models:
            raise InvalidRequest(
                "definition: a stored skill keeps only its description and instructions, so its "
                "restrictions would be lost. Remove them, or put the skill in the project's files."
            )
        description = {key.lower(): value for key, value in document.data.items()}.get(
            "description"
        )
        if not isinstance(description, str):
            raise InvalidRequest("definition: its frontmatter needs a `description`.")
        return checked_text(name, description, document.body)
