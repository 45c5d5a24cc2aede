"""Reading settings: `perdure.toml`, overridden by `.env`, overridden by the environment."""

import difflib
import io
import json
import logging
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from perdure.core.errors import ConfigError
from perdure.core.model_settings import model_problem
from perdure.core.section import split_names
from perdure.core.settings import MIB, Settings
from perdure.core.values import Json
from perdure.project.files import read_text
from perdure.project.frontmatter import Location
from perdure.project.near_misses import nearest
from perdure.project.problems import FileError, Problem, did_you_mean

log = logging.getLogger("perdure")

SETTINGS_FILE = "perdure.toml"
MISNAMED = re.compile(r"\.?perdure\.toml(\.txt|\.toml)?", re.IGNORECASE)
PREFIX = "PERDURE_"
UNPREFIXED = ("SANDBOX_URL", "SANDBOX_AUTH_TOKEN")
CHAT_KEY = "PERDURE_API_KEY"  # An option of `perdure chat`.
# Were one of these misspelt and ignored, the server would be more open, or keep its data elsewhere.
CRITICAL = (
    *("auth", "jwt", "disabled_tools", "disabled_features", "script_execution", "sandbox_url"),
    *("sandbox_limits", "model_policies", "budgets", "retention", "database_url", "vault_key"),
)
OTHER_NAMES = {
    **dict.fromkeys(["authentication", "authorization", "sign_in", "login"], "auth"),
    **dict.fromkeys(["database", "db", "db_url", "postgres_url"], "database_url"),
}
# Kubernetes sets PERDURE_PORT, PERDURE_SANDBOX_SERVICE_HOST and more for services of those names.
SERVICE_VARIABLE = re.compile(r"_(PORT|SERVICE)(_|$)")
COLLECTIONS = ("list_type", "tuple_type", "dict_type", "model_type")


class SettingsError(ConfigError):
    """Holds each problem with its place, for `perdure check`."""

    def __init__(self, *problems: Problem) -> None:
        places = (f"{p.file}:{p.line}: " if p.line else "" for p in problems)
        super().__init__("\n".join(at + p.message for at, p in zip(places, problems, strict=True)))
        self.problems = problems


def load_environ(root: Path) -> dict[str, str]:
    """The project's `.env` under the real environment. `os.environ` is not changed."""
    text = _read(root / ".env")
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            source = binding.original.string
            line = binding.original.line + source.count("\n", 0, len(source) - len(source.lstrip()))
            message = "This line is not NAME=value, or a quote on it is never closed."
            raise SettingsError(Problem(".env", line, "error", message))
    values = dotenv_values(stream=io.StringIO(text))
    # Compose passes an unset variable on as an empty one, which should not undo a line here.
    given = {name: value for name, value in os.environ.items() if value or name not in values}
    return {name: value or "" for name, value in values.items()} | given


def export_dotenv(root: Path) -> None:
    """For a process that is Perdure's own, so that the project's code sees what `.env` holds."""
    for name, value in load_environ(root).items():
        if not _is_setting(name):
            os.environ[name] = value


def load_settings(root: Path) -> Settings:
    """Raises SettingsError, which never quotes a value, since it may be a secret."""
    _check_file_name(root)
    text = _read(root / SETTINGS_FILE)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else 1
        message = f"The file is not valid TOML: {error}."
        raise SettingsError(Problem(SETTINGS_FILE, line, "error", message)) from None
    variables = _apply_variables(root, data)
    while True:
        try:
            return Settings.model_validate(data)
        except ValidationError as error:
            faults = error.errors()
        if not [fault for fault in faults if _decode(data, fault)]:
            raise SettingsError(*(_problem(root, fault, variables) for fault in faults))


def model_warnings(root: Path, settings: Settings) -> list[Problem]:
    """A `model` that names nothing stops only the agents that have none of their own."""
    if not (message := model_problem(settings.model, settings)):
        return []
    return [replace(about_setting(root, "model", message), level="warning")]


def about_setting(root: Path, setting: str, message: str) -> Problem:
    """An error at the place where the setting was given."""
    given = (name for name, value in load_environ(root).items() if value.strip())
    behind: dict[Location, str] = {where: name for name in given if (where := _place(name))}
    return _placed(root, (setting,), message.removeprefix(f"{setting}: "), behind)


def _is_setting(variable: str) -> bool:
    return variable.upper().startswith(PREFIX) or variable in UNPREFIXED


def _place(variable: str) -> tuple[str, ...] | None:
    """`PERDURE_PATHS__TOOLS` sets `paths.tools`."""
    if not _is_setting(variable):
        return None
    return tuple(variable.upper().removeprefix(PREFIX).lower().split("__"))


def _read(path: Path) -> str:
    try:
        return read_text(path, MIB) if path.is_file() else ""  # A virtualenv may be named .env.
    except FileError as error:
        raise SettingsError(Problem(path.name, error.line, "error", error.message)) from None


def _apply_variables(root: Path, data: Json) -> dict[Location, str]:
    """Returns the variable behind each setting."""
    environ = load_environ(root)
    applied: dict[Location, str] = {}
    for name in sorted(environ, key=lambda n: (n in os.environ, n not in UNPREFIXED, n)):
        value, where = environ[name].strip(), _place(name)
        if not value:
            continue
        if where and where[0] in Settings.model_fields:
            _put(data, where, value)
            applied[where] = name
        elif meant := _critical_one_meant(name):
            meant = f"{PREFIX}{meant}".upper()
            message = f"This is no setting, and is too like a critical one. Did you mean {meant!r}?"
            raise SettingsError(_placed(root, (name,), message, {(name,): name}))
        elif not where:
            continue
        elif name != CHAT_KEY or name not in os.environ:
            ending = did_you_mean(where[0].upper(), map(str.upper, Settings.model_fields))
            if ending != "." or name not in os.environ:
                log.warning("%s is not a setting and is ignored%s", name, ending)
    return applied


def _critical_one_meant(variable: str) -> str | None:
    """For a variable that is no setting: a slip in its prefix, its name or its separators."""
    prefix, rest = [*re.split(r"[_.-]+", variable.lower(), maxsplit=1), ""][:2]
    if not _is_setting(variable):
        ours = difflib.get_close_matches(prefix, [PREFIX.lower().rstrip("_")], cutoff=0.8)
        return rest if ours and rest in CRITICAL else None
    if SERVICE_VARIABLE.search(variable):
        return None
    name = rest.partition("__")[0]
    if (meant := OTHER_NAMES.get(name) or nearest(name, Settings.model_fields)) is None:
        meant = next((each for each in CRITICAL if name.startswith(f"{each}_")), None)
    return meant if meant in CRITICAL else None


def _check_file_name(root: Path) -> None:
    """With its settings unread, a server that was meant to have sign-in would have none."""
    if (root / SETTINGS_FILE).is_file():
        return
    for path in root.iterdir() if root.is_dir() else ():
        if MISNAMED.fullmatch(path.name) or _is_slip(path.name.lower(), SETTINGS_FILE):
            message = f"This file is not read: the settings must be in a file {SETTINGS_FILE}."
            raise SettingsError(Problem(path.name, 1, "error", message))


def _is_slip(name: str, meant: str) -> bool:
    return bool(difflib.get_close_matches(name, [meant], cutoff=0.9))


def _put(data: Any, where: Location, value: object) -> None:
    for step in where[:-1]:
        if isinstance(data, dict) and not isinstance(data.get(step), dict | list):
            data[step] = {}
        data = data[step]
    data[where[-1]] = value


def _decode(data: Json, fault: ErrorDetails) -> bool:
    """Where text stands for a list or a table, read it as JSON or as `a, b`."""
    text = fault["input"]
    if fault["type"] not in COLLECTIONS or not isinstance(text, str):
        return False
    if text.startswith(("[", "{")):
        try:
            _put(data, fault["loc"], json.loads(text))
        except (ValueError, RecursionError):
            return False
    else:
        _put(data, fault["loc"], split_names(text))
    return True


def _problem(root: Path, fault: ErrorDetails, variables: dict[Location, str]) -> Problem:
    where = fault["loc"]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if fault["type"] == "extra_forbidden":
        known = Settings.model_fields if len(where) == 1 else ()
        message = f"There is no such setting{did_you_mean(str(where[-1]), known)}"
    elif fault["type"] in ("dict_type", "model_type"):
        message = "Input should be a table."
    return _placed(root, where, message, variables)


def _placed(root: Path, where: Location, message: str, variables: dict[Location, str]) -> Problem:
    for place, variable in variables.items():
        if where[: len(place)] == place:
            if variable in os.environ:
                return Problem("environment", 0, "error", f"{variable}: {message}")
            return Problem(
                ".env", _line(root / ".env", [variable]), "error", f"{variable}: {message}"
            )
    name, line = ".".join(map(str, where)), _line(root / SETTINGS_FILE, where)
    return Problem(SETTINGS_FILE, line, "error", f"{name}: {message}" if name else message)


def _line(path: Path, keys: Sequence[str | int]) -> int:
    """Where the keys appear, one after another. Neither file's parser keeps positions."""
    text, start = _read(path), 0
    for key in keys:
        pattern = re.compile(rf"^[^#=\n]*?(?<![\w-]){re.escape(str(key))}[\"' \t]*[=.\]]", re.M)
        if found := pattern.search(text, start):
            start = found.start()
    return text.count("\n", 0, start) + 1
