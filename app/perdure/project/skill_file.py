"""Agent Skills folders."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from perdure.core.section import snake_case, switch
from perdure.core.settings import MIB, Settings
from perdure.core.skills import Skill
from perdure.project.files import entries, named, read_text
from perdure.project.foreign_rules import rules_in
from perdure.project.frontmatter import Document, parse_document
from perdure.project.near_misses import letters, nearest, unknown_restriction
from perdure.project.problems import FileError, Report

RESTRICTING = ("disable-model-invocation", "disallowed-tools", "denied-tools")


def skill_files(folder: Path, report: Report, seen: set[Path]) -> Iterator[Path]:
    """Each SKILL.md below a folder, which may sort its skills into subfolders."""
    for path in entries(folder, report):
        if path.is_dir():
            if (real := path.resolve()) not in seen:
                seen.add(real)
                found = named(entries(path, report), "skill.md")
                yield from found[:1] or skill_files(path, report, seen)
        elif ".md" in path.name.lower() and not path.name.lower().startswith(("readme", "license")):
            report.warn(path, "This file is not loaded: a skill is a folder with a SKILL.md in it.")


def read_skill(
    path: Path, skill_id: str, owner: str | None, settings: Settings, report: Report
) -> Skill | None:
    """Keys that Perdure has no use for are the author's business, and are not reported."""
    try:
        text = read_text(path, settings.max_definition_bytes)
        document = parse_document(text, settings.max_nesting)
        for_models, denied = restrictions_of(document)
    except FileError as error:
        report.error(path, error.message, error.line)
        return None
    data = {snake_case(key): value for key, value in document.data.items()}
    for key in ("name", "description"):
        if not isinstance(data.get(key), str | None):
            report.error(path, f"{key}: must be text.", document.lines.get((key,), 1))
            return None
    description = (data.get("description") or "").strip()
    if not description:
        description = document.body.partition("\n")[0].lstrip("# ")[:200]
        report.warn(path, "The skill has no description, so a model sees only its first line.")
    allowed = data.get("allowed_tools") or []
    if not isinstance(allowed, list):
        allowed = re.findall(r"[^\s,()]+(?:\([^()]*\))?", str(allowed))
    return Skill(
        id=skill_id,
        name=data.get("name") or path.parent.name,
        description=description,
        instructions=document.body,
        folder=path.parent.resolve(),
        version=_version(path, text),
        allowed_tools=tuple(map(str, allowed)),
        denied_tools=denied,
        for_models=for_models,
        owner=owner,
    )


def restrictions_of(document: Document) -> tuple[bool, tuple[str, ...]]:
    """Whether a model may load the skill, and the tools that it denies. Raises FileError."""
    for_models, denied = True, list[str]()
    for key, value in document.data.items():
        meant, line = nearest(key, [*RESTRICTING, "allowed-tools"]), document.lines.get((key,), 1)
        if meant not in RESTRICTING or value is None:
            continue
        if letters(key) != letters(meant):
            raise FileError(unknown_restriction(key, meant), line)
        if meant == "disable-model-invocation":
            if not isinstance(off := switch(value), bool):
                raise FileError(f"{key}: must be true or false.", line)
            for_models = for_models and not off
            continue
        try:
            denied += rules_in(value)
        except ValueError as error:
            raise FileError(f"{key}: {error}.", line) from None
    return for_models, tuple(denied)


def _version(skill_file: Path, text: str) -> str:
    """A digest of SKILL.md and of the files beside it that are small enough for a model to read."""
    version = hashlib.blake2b(text.encode(), digest_size=8)
    for folder, folders, names in os.walk(skill_file.parent):
        folders[:] = sorted(f for f in folders if not f.startswith((".", "__", "node_modules")))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path == skill_file or path.is_symlink() or not path.is_file():
                continue
            size = path.stat().st_size
            version.update(os.fsencode(f"\0{path.relative_to(skill_file.parent)}\0{size}\0"))
            if size <= MIB and os.access(path, os.R_OK):
                version.update(path.read_bytes())
    return version.hexdigest()
