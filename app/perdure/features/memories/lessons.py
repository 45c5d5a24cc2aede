"""The `## Lessons` of an agent's instructions, as markdown."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from perdure.core.errors import Conflict
from perdure.features.memories.store import MemoryRow


class _Section(NamedTuple):
    """In numbers of lines."""

    heading: range
    end: int
    items: Mapping[str, list[int]]  # Its paragraphs and list items.


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "\ufffd").split())  # As markdown reads NUL.


def _lines(instructions: str) -> list[str]:
    return re.split(r"\r\n?|\n", instructions)


@lru_cache(64)
def _section(instructions: str) -> _Section | None:
    if "lessons" not in instructions.lower():
        return None
    from markdown_it import MarkdownIt

    heading, found = None, dict[str, list[int]]()
    tokens = MarkdownIt("commonmark").disable("inline").parse(instructions)
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        if token.type == "heading_open" and token.level == 0 and token.tag <= "h2":
            if heading:
                return _Section(heading, token.map[0], found)
            if token.tag == "h2" and tokens[index + 1].content.lower() == "lessons":
                heading = range(*token.map)
        elif heading and token.type == "inline" and token.map[0] not in heading:
            found.setdefault(_one_line(token.content), []).extend(range(*token.map))
    return _Section(heading, len(_lines(instructions)), found) if heading else None


def _item(text: str) -> str:
    """Escaped where its start would make it a heading, a list, a fence or the like."""
    return re.sub(r"^(\d*)(?=[-+*_#>`~<\[]|(?<=\d)[.)](?: |$))", r"\1\\", _one_line(text))


def items(instructions: str) -> frozenset[str]:
    return frozenset(section.items if (section := _section(instructions)) else ())


def is_among(memory: MemoryRow, among: Collection[str]) -> bool:
    return memory.kind == "lesson" and _item(memory.text) in among


def is_in_force(memory: MemoryRow, among: Collection[str]) -> bool:
    """The same words are not enough, or anyone could copy an instruction and delete it."""
    return bool(memory.promoted) and is_among(memory, among)


def with_lesson(instructions: str, text: str) -> str:
    if _item(text) in items(instructions):
        return instructions
    lines, section = _lines(instructions), _section(instructions)
    end = section.end if section else len(lines)
    before, after = "\n".join(lines[:end]).rstrip(), "\n".join(lines[end:])
    if section is None:
        before = f"{before}\n\n## Lessons".lstrip()
    gap = "\n" if before.rpartition("\n")[2].startswith("- ") else "\n\n"
    changed = f"{before}{gap}- {_item(text)}\n" + (after and f"\n{after}")
    if _item(text) not in items(changed):
        raise Conflict("The instructions end inside a code block or a comment. Close that first.")
    return changed


def without_lesson(instructions: str, text: str) -> str:
    """The heading goes with the last of them."""
    lines, section = _lines(instructions), _section(instructions)
    if section is None or _item(text) not in section.items:
        return instructions
    gone = set(section.items[_item(text)])
    if all(n in gone or not lines[n].strip() for n in range(section.heading.stop, section.end)):
        gone.update(range(section.heading.start, section.end))
    return "\n".join(line for number, line in enumerate(lines) if number not in gone)


def replaced(instructions: str, old: str | None, new: str | None) -> str:
    if old and new and _item(old) == _item(new):
        return instructions
    added = with_lesson(instructions, new) if new else instructions
    return without_lesson(added, old) if old else added
