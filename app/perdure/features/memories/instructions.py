"""Keeping the instructions that everyone gets in step with the lessons promoted into them."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sqlalchemy as sa

from perdure.core.errors import Conflict, TooLarge
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.features.memories import lessons
from perdure.features.memories import store as memories
from perdure.features.memories.store import Kind, MemoryRow
from perdure.features.preferences import store as preferences
from perdure.features.stored_agents import store as agents
from perdure.project.catalog import Project
from perdure.project.frontmatter import parse_document
from perdure.project.problems import FileError


class Instructions:
    """A stored agent's latest version, or a file agent's tenant overlay, in one transaction.

    It checks no rights: people may withdraw their own lesson from an agent that they cannot edit.
    To change anything, open it with `lock` before reading the memory.
    """

    def __init__(
        self,
        db: sa.Connection,
        project: Project,
        settings: Settings,
        user: User,
        agent_id: str,
        lock: bool,
    ) -> None:
        self._db, self._settings, self._agent_id = db, settings, agent_id
        self._user = replace(user, admin=True)
        self._file = project.agents.get(agent_id)
        self._stored = None if self._file else agents.find(db, self._user, agent_id, lock)
        if self._file and lock:
            preferences.lock_overlay(db, user.tenant, agent_id)

    def items(self) -> set[str]:
        return {*self._items_of_file(), *lessons.items(self._parts()[1])}

    def hold(self, memory: MemoryRow) -> bool:
        return bool(memory.promoted) and lessons.is_in_force(memory, self.items())

    def file_holds(self, memory: MemoryRow) -> bool:
        return lessons.is_in_force(memory, self._items_of_file())

    def promote(self, memory: MemoryRow) -> MemoryRow:
        if not lessons.is_among(memory, self._items_of_file()):
            self._replace(None, memory.text)
        return memories.mark_promoted(self._db, memory, True)

    def rewrite(self, memory: MemoryRow, kind: Kind, text: str) -> MemoryRow:
        """The memory, and with it the line that it was promoted to."""
        held = self.hold(memory)
        stays = held and kind == "lesson"
        if held:
            self._replace(memory.text, text if stays else None)
        self._replace_in_old_versions(memory, text if stays else None)
        rewritten = memories.rewrite(self._db, memory, kind, text)
        return memories.mark_promoted(self._db, rewritten, stays)

    def redact(self, memory: MemoryRow, text: str) -> MemoryRow:
        """Rewrite one that holds a secret, come what may."""
        try:
            return self.rewrite(memory, memory.kind, text)
        except (TooLarge, Conflict):  # The instructions have no place for the new text.
            return self.rewrite(self.withdraw(memory), memory.kind, text)

    def withdraw(self, memory: MemoryRow) -> MemoryRow:
        if self.hold(memory):
            self._replace(memory.text, None)
        self._replace_in_old_versions(memory, None)
        return memories.mark_promoted(self._db, memory, False)

    @property
    def version(self) -> str | None:
        if self._stored:
            return str(self._stored.latest)
        return self._file.version if self._file else None

    def _items_of_file(self) -> frozenset[str]:
        system = self._file and self._file.system
        return lessons.items(system if isinstance(system, str) else "")

    def _parts(self) -> tuple[str, str]:
        """The frontmatter, and the text that can be changed."""
        if self._stored:
            definition = agents.version_of(self._db, self._stored).definition
            return _split(definition, self._settings.max_nesting)
        overlay = preferences.overlay(self._db, self._user, self._agent_id, "tenant")
        return "", overlay if self._file else ""

    def _replace(self, old: str | None, new: str | None) -> None:
        frontmatter, before = self._parts()
        if (text := lessons.replaced(before, old, new)) == before:
            return
        db, user = self._db, self._user
        if self._stored is None:
            preferences.set_overlay(db, user, self._agent_id, "tenant", text)
            return
        definition, limit = frontmatter + text, self._settings.max_definition_bytes
        if new and len(definition.encode()) > limit:
            raise TooLarge(f"The agent would pass max_definition_bytes ({limit:,}). Shorten it.")
        action = "agent.edit" if old else "agent.promote"
        agents.add_version(db, user, self._stored, definition, self._stored.summary, action)
        self._stored = agents.find(db, user, self._agent_id)

    def _replace_in_old_versions(self, memory: MemoryRow, new: str | None) -> None:
        """A thread may be pinned to one, and an editor may restore one."""
        if not (memory.promoted and self._stored):
            return
        for version in agents.definitions(self._db, self._stored.key):
            frontmatter, body = _split(version.definition, self._settings.max_nesting)
            if not lessons.is_among(memory, lessons.items(body)):
                continue
            text = frontmatter + lessons.without_lesson(body, memory.text)
            with suppress(Conflict):  # A version with no place for the new text goes without.
                replaced = frontmatter + lessons.replaced(body, memory.text, new)
                if len(replaced.encode()) <= self._settings.max_definition_bytes:
                    text = replaced
            agents.redact(self._db, version, text)


class InstructionsOpener:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project, self._settings = project, settings

    def open(
        self, db: sa.Connection, user: User, agent_id: str, lock: bool = False
    ) -> Instructions:
        return Instructions(db, self._project, self._settings, user, agent_id, lock)


@lru_cache(64)
def _split(definition: str, max_nesting: int) -> tuple[str, str]:
    try:
        body = parse_document(definition, max_nesting).body
    except FileError as error:
        message = f"The agent needs an edit first. {error.message}"
        raise Conflict(message, code="definition_refused") from None
    frontmatter = re.sub(r"\r\n?", "\n", definition).rstrip().removesuffix(body)
    return frontmatter + ("" if body else "\n\n"), body
