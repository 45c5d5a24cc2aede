"""The `## Lessons` of an agent's instructions. Nothing else records what was promoted."""

import re
from functools import lru_cache

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict
from perdure.core.identity import User
from perdure.project.frontmatter import parse_document
from perdure.runs import authoring
from perdure.runs.runtime import Runtime
from perdure.store import preferences
from perdure.store.tables import Row, take_turns


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "\ufffd").split())  # As markdown reads NUL.


@lru_cache(64)
def _section(instructions: str) -> tuple[int | None, frozenset[str]]:
    """The line at which the section ends, if there is one, and its paragraphs and list items."""
    if "lessons" not in instructions.lower():
        return None, frozenset()
    from markdown_it import MarkdownIt

    end, items = None, set()
    tokens = MarkdownIt("commonmark").disable("inline").parse(instructions)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.tag <= "h2" and token.map:
            if end is not None:
                return token.map[0], frozenset(items)
            if token.tag == "h2" and tokens[index + 1].content.lower() == "lessons":
                end = instructions.count("\n") + 1
        elif end is not None and token.type == "inline":
            items.add(_one_line(token.content))
    return end, frozenset(items)


def _item(text: str) -> str:
    """Escaped where its start would make it a heading, a list, a fence or the like."""
    return re.sub(r"^(\d*)(?=[-+*_#>`~<\[]|(?<=\d)[.)](?: |$))", r"\1\\", _one_line(text))


def with_lesson(instructions: str, text: str) -> str:
    end, items = _section(normal := re.sub(r"\r\n?", "\n", instructions))
    if _item(text) in items:
        return instructions
    lines = normal.split("\n")
    before = "\n".join(lines[:end]).rstrip()
    after = "" if end is None else "\n".join(lines[end:])
    if end is None:
        before = f"{before}\n\n## Lessons".lstrip()
    gap = "\n" if before.rpartition("\n")[2].startswith("- ") else "\n\n"
    changed = f"{before}{gap}- {_item(text)}\n" + (after and f"\n{after}")
    if _item(text) not in _section(changed)[1]:
        raise Conflict("The instructions end inside a code block or a comment. Close that first.")
    return changed


def promoted(db: sa.Connection, user: User, agent: AgentDefinition) -> set[str]:
    own = agent.system if isinstance(agent.system, str) else ""
    return {*_section(own)[1], *_section(preferences.overlay(db, user, agent.id, "tenant"))[1]}


def is_among(memory: Row, items: set[str]) -> bool:
    return memory.kind == "lesson" and _item(memory.text) in items


async def promote(runtime: Runtime, user: User, agent: AgentDefinition, text: str) -> str:
    """Returns the agent's version afterwards. The caller has checked that this is an editor."""

    def into_overlay(db: sa.Connection) -> None:
        take_turns(db, f"overlay/{user.tenant}/{agent.id}")
        if _item(text) not in promoted(db, user, agent):
            overlay = preferences.overlay(db, user, agent.id, "tenant")
            preferences.set_overlay(db, user, agent.id, "tenant", with_lesson(overlay, text))

    if agent.id in runtime.project.agents:
        await runtime.database.write(into_overlay)
        return agent.version
    while True:  # A racing edit may come first.
        latest = await authoring.read(runtime, user, agent.id)
        changed = _in_definition(latest.definition, text)
        try:
            base = str(latest.number)
            saved = await authoring.edit(runtime, user, agent.id, changed, base, "agent.promote")
        except Conflict as conflict:
            if conflict.code != "version_conflict":
                raise
        else:
            return saved.version


def _in_definition(definition: str, text: str) -> str:
    body = parse_document(definition).body
    if (changed := with_lesson(body, text)) == body:
        return definition
    frontmatter = re.sub(r"\r\n?", "\n", definition).rstrip().removesuffix(body)
    return frontmatter + ("" if body else "\n\n") + changed
