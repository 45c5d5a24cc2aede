"""Shell commands that no setting or approval lets run. It stops accidents, and is no boundary."""

import posixpath
import re

from perdure.toolkit.shell import commands_in

VITAL = re.compile(
    r"/|/(bin|boot|dev|etc|home|lib(32|64)?|opt|proc|root|sbin|srv|sys|usr|var)"
    r"|/usr/(bin|lib|local)|/(Applications|Library|System|Users)|/(home|Users)/[^/]+"
)
HOME = re.compile(r"\A(~\w*|\$HOME|\$\{HOME\})(?=/|\Z)")
DISK = re.compile(r"(of=)?/dev/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/|md\d|dm-|k?mem$).*")
FORK_BOMB = re.compile(r"(?<![\w:])([\w:]++)\s*+\(\s*+\)\s*+\{\s*+\1\s*+\|\s*+\1\s*+&")
RECURSIVE = re.compile(r"-(?=[a-zA-Z]*[rR])[a-zA-Z]+|--recursive")
POWER = frozenset({"shutdown", "reboot", "halt", "poweroff"})
FIND_FILTERS = ("name", "path", "regex")


def harm_in(script: str) -> str | None:
    """What the script would do, if that is on the list."""
    if FORK_BOMB.search(script):
        return "start processes without end"
    folder = "."
    for program, *arguments in commands_in(script):
        operands = [word for word in arguments if not word.startswith("-")]
        if program == "cd":
            folder = _place(folder, operands[0] if operands else "~")[-200:]
        vital = any(VITAL.fullmatch(_place(folder, word)) for word in operands if word)
        if vital and _wrecks(program, arguments):
            return "wreck a system folder or a home folder"
        if program.startswith("mkfs") or _overwrites_disk(program, arguments):
            return "overwrite a disk"
        if program in POWER or (program == "systemctl" and not POWER.isdisjoint(arguments)):
            return "stop the machine"
        if program == "kill" and "-1" in arguments[1:]:
            return "end every process"
    return None


def _place(folder: str, path: str) -> str:
    """Where a path leads. All that a folder holds counts as the folder."""
    path = posixpath.join(folder, HOME.sub("/home/user", path))
    return posixpath.normpath(re.sub(r"/+", "/", re.sub(r"(?<=/)\.?\*+/?\Z", "", path)))


def _wrecks(program: str, arguments: list[str]) -> bool:
    if program == "find":
        filtered = any(word.startswith("-") and word.endswith(FIND_FILTERS) for word in arguments)
        return not filtered and not {"-delete", "rm"}.isdisjoint(arguments)
    return program in ("rm", "chmod", "chown", "chgrp") and any(map(RECURSIVE.fullmatch, arguments))


def _overwrites_disk(program: str, arguments: list[str]) -> bool:
    writes = program in (">", "dd", "tee", "shred", "wipefs", "blkdiscard", "mkswap", "mke2fs")
    targets = arguments if writes else arguments[-1:] if program == "cp" else []
    return any(map(DISK.fullmatch, targets))
