"""What people do with stored and learned skills: write, review, roll back, share and delete."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import sqlalchemy as sa

from perdure.cluster.agents import Agents
from perdure.core.errors import (
    AgentNotFound,
    Conflict,
    Forbidden,
    InvalidRequest,
    NotFound,
    TooLarge,
)
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.features.skills import store
from perdure.features.skills.masking import SkillMasks
from perdure.features.skills.store import Shelf, SkillRow, Text
from perdure.project.frontmatter import parse_document
from perdure.project.problems import FileError
from perdure.project.skill_file import restrictions_of
from perdure.store import audit
from perdure.store.database import Database
from perdure.store.paging import Page, Paging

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


@dataclass(frozen=True, slots=True)
class Shelves:
    settings: Settings
    database: Database
    agents: Agents
    masks: SkillMasks

    def of_tenant(self, user: User) -> "ShelfAccess":
        return ShelfAccess(self, user, Shelf(user.tenant))

    async def of_agent(self, user: User, agent_id: str, shared: bool) -> "ShelfAccess":
        """People who have lost the agent still reach what it learned from them."""
        shelf = Shelf(user.tenant, agent_id, "" if shared else user.id)
        try:
            await self.agents.level(user, agent_id)
        except AgentNotFound:
            if shared or not (await self.database.read(store.listing, Paging(limit=1), shelf)).rows:
                raise
            return ShelfAccess(self, user, shelf, lists_shared=False)
        return ShelfAccess(self, user, shelf)


@dataclass(frozen=True, slots=True)
class ShelfAccess:
    """One person's access to one shelf. Whoever reaches a shelf may read it."""

    shelves: Shelves
    user: User
    shelf: Shelf
    lists_shared: bool = True

    @property
    def _shared(self) -> Shelf:
        return self.shelf._replace(owner="")

    async def listing(self, paging: Paging) -> Page[SkillRow]:
        shelves = {self.shelf, self._shared} if self.lists_shared else {self.shelf}
        return await self._shown(await self.shelves.database.read(store.listing, paging, *shelves))

    async def get(self, name: str, version: int | None = None) -> SkillRow:
        row = await self.shelves.database.read(store.get, self.shelf, name, version)
        if row is None:
            which = f"version {version} of the skill" if version else "skill"
            raise NotFound(f"There is no {which} {name!r}.", code="skill_not_found")
        (row,) = await self.shelves.masks.shown(self.user.tenant, [row])
        return row

    async def versions(self, name: str, paging: Paging) -> Page[SkillRow]:
        await self.get(name)
        return await self._shown(
            await self.shelves.database.read(store.versions, self.shelf, name, paging)
        )

    async def create(self, name: str, definition: str) -> SkillRow:
        await self._check_change(self.shelf)
        text = self._read(name, definition)
        return await self._write("create", store.create, self.shelf, name, text, self.user.id)

    async def revise(self, name: str, definition: str) -> SkillRow:
        await self.get(name)
        return await self._save(self.shelf, name, self._read(name, definition))

    async def restore(self, name: str, version: int) -> SkillRow:
        return await self._copy(await self.get(name, version), self.shelf)

    async def share(self, name: str, seen_version: int | None) -> SkillRow:
        row = await self.get(name)
        if seen_version not in (None, row.version):
            message = f"You read version {seen_version}, and the latest is {row.version}."
            raise Conflict(f"{message} Read that first.", code="version_conflict")
        if row.deleted:
            raise NotFound(f"{name!r} is deleted. Restore it first.", code="skill_not_found")
        return await self._copy(row, self._shared)

    async def delete(self, name: str) -> None:
        await self.get(name)
        await self._check_change(self.shelf)
        await self._write("delete", store.delete, self.shelf, name)

    async def _shown(self, page: Page[SkillRow]) -> Page[SkillRow]:
        return Page(await self.shelves.masks.shown(self.user.tenant, page.rows), page.next_cursor)

    async def _copy(self, row: SkillRow, to: Shelf) -> SkillRow:
        return await self._save(to, row.name, Text(row.description, row.instructions))

    async def _save(self, shelf: Shelf, name: str, text: Text) -> SkillRow:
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

        return await self.shelves.database.write(audited)

    async def _check_change(self, shelf: Shelf) -> None:
        if not shelf.agent:
            if not self.user.admin:
                raise Forbidden("Only an admin changes the tenant's skills.")
        elif not shelf.owner and not await self.shelves.agents.may_edit(self.user, shelf.agent):
            raise Forbidden("Only an editor of the agent changes its shared skills.")

    def _read(self, name: str, definition: str) -> Text:
        """From the text of a SKILL.md."""
        if len(definition) > 2 * MAX_INSTRUCTIONS:
            raise TooLarge(f"definition: the limit is {2 * MAX_INSTRUCTIONS:,} characters.")
        try:
            document = parse_document(definition, self.shelves.settings.max_nesting)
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
