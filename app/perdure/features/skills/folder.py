"""The files of a skill that a model may reach. These functions block: run them in a thread."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from perdure.core.errors import ToolError
from perdure.core.settings import MIB
from perdure.core.skills import Skill
from perdure.project.files import read_text
from perdure.project.problems import FileError, did_you_mean
from perdure.toolkit.execution.job import MAX_UPLOAD_BYTES

USUAL_FOLDERS = ("references", "resources", "assets", "scripts")
# In an agent's own folder, what is the agent's and not its skill's.
AGENTS_OWN = ("agent.md", "agents.md", "agent.py", "tools", "skills")
INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}
MAX_LISTED = 200


class SkillFolder:
    """A path is only ever looked up in `files`, which holds no link, so none can lead outside."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.files: dict[str, Path] = {}
        if skill.folder is None:
            return
        self._text = unquote(skill.instructions).lower()
        left_out = AGENTS_OWN if skill.id == skill.owner else ()
        for parent, folders, names in os.walk(skill.folder):
            folders[:] = sorted(f for f in folders if not f.startswith((".", "__", "node_modules")))
            for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
                name = path.relative_to(skill.folder).as_posix()
                is_its = name.lower().partition("/")[0] not in left_out or self._is_core(name)
                if is_its and path.is_file() and not path.is_symlink():
                    self.files[name] = path

    def listing(self) -> dict[str, object]:
        names = [name for name in self.files if name.lower() != "skill.md"]
        scripts = dict.fromkeys(name for name in names if self._is_script(name))
        references = [name for name in names if name not in scripts]
        unlisted = len(references[MAX_LISTED:]) + max(len(scripts) - MAX_LISTED, 0)
        listed = {"references": references[:MAX_LISTED], "scripts": list(scripts)[:MAX_LISTED]}
        return {**listed, "unlisted": unlisted} if unlisted else {**listed}

    def read(self, asked: str) -> dict[str, object]:
        name = self._find(asked, USUAL_FOLDERS)
        if self.files[name].stat().st_size > MIB:
            raise ToolError(f"{name} is over the limit of 1 MiB.")
        try:
            return {"path": name, "content": read_text(self.files[name], MIB)}
        except FileError as error:
            raise ToolError(f"{name}: {error.message}") from None

    def package(self, script: str) -> tuple[list[str], dict[str, bytes]]:
        """The command that runs a script, and the files that go with it."""
        name = self._find(script, ("scripts",))
        if not self._is_script(name):
            raise ToolError(
                f"{name} is not a script: one ends in .py, .sh or .js or starts with #!. "
                "In references/, resources/ or assets/, SKILL.md must name it."
            )
        paths = self.files
        if _is_too_large(paths):  # Such as for a video that only its README shows.
            paths = {
                each: path for each, path in paths.items() if each == name or self._is_core(each)
            }
        if _is_too_large(paths):
            limit = MAX_UPLOAD_BYTES // MIB
            raise ToolError(f"A skill that runs scripts is limited to {limit} MiB of files.")
        files = {other: path.read_bytes() for other, path in paths.items()}
        for other, data in files.items():
            # Neither a shell nor the kernel can read a script as Windows saves it.
            if other.endswith(".sh") or data.startswith((b"#!", BOM_UTF8 + b"#!")):
                files[other] = data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        interpreter = INTERPRETERS.get(PurePosixPath(name).suffix.lower())
        return [interpreter, f"./{name}"] if interpreter else [f"./{name}"], files

    def _is_core(self, name: str) -> bool:
        name = name.lower()
        return name.partition("/")[0] in (*USUAL_FOLDERS, "skill.md") or _names(self._text, name)

    def _is_script(self, name: str) -> bool:
        is_material = name.lower().startswith(("references/", "resources/", "assets/"))
        if is_material and not _names(self.skill.instructions.lower(), name.lower()):
            return False
        if PurePosixPath(name).suffix.lower() in INTERPRETERS:
            return True
        with self.files[name].open("rb") as file:
            return file.read(5).removeprefix(BOM_UTF8).startswith(b"#!")

    def _find(self, asked: str, usual_folders: tuple[str, ...]) -> str:
        path = PurePosixPath(asked.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise ToolError("A path must be relative to the skill's folder, and hold no `..`.")
        # Authors whose disks ignore case write FORMS.md for forms.md.
        by_lower_case = {name.lower(): name for name in self.files}
        for name in (str(path), *(f"{folder}/{path}" for folder in usual_folders)):
            if found := name if name in self.files else by_lower_case.get(name.lower()):
                return found
        ending = did_you_mean(str(path), self.files)
        raise ToolError(f"The skill {self.skill.id!r} offers no file {asked[:200]!r}{ending}")


def _is_too_large(paths: dict[str, Path]) -> bool:
    return sum(path.stat().st_size for path in paths.values()) > MAX_UPLOAD_BYTES


def _names(text: str, name: str) -> bool:
    """As a whole path, bare or after `./` or a placeholder such as `{baseDir}/`."""
    if name not in text:
        return False
    start = r"(?:(?<![\w./-])(?:\./)?|[}>]/|\$\w+/)"
    return bool(re.search(rf"{start}{re.escape(name)}(?![\w/-]|\.\w)", text))
