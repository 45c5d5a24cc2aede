"""JSON as editors save it, with comments and trailing commas, and with the line of every key."""

import json
import re
from pathlib import Path
from typing import Any

from perdure.core.settings import Settings
from perdure.project.files import read_text
from perdure.project.frontmatter import Location
from perdure.project.problems import FileError

STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENT = re.compile(rf"({STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
TRAILING_COMMA = re.compile(rf"({STRING})|,(?=\s*[}}\]])")
TOKEN = re.compile(rf"({STRING})(\s*:)?|[{{}}\[\]]")


def read_json(path: Path, settings: Settings) -> tuple[Any, dict[Location, int]]:
    """Raises FileError."""
    text = read_text(path, settings.max_definition_bytes)
    for noise in (COMMENT, TRAILING_COMMA):  # Blanked, so that lines and columns stay true.
        text = noise.sub(lambda match: match[1] or re.sub(r".", " ", match[0]), text)
    if not text.strip():
        return {}, {}
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        message = f"This is not JSON: {error.msg.removesuffix(' at')}, at column {error.colno}."
        if "escape" in error.msg:
            message += " Write each backslash twice."
        raise FileError(message, error.lineno) from None
    except (RecursionError, ValueError):
        raise FileError("The file is nested too deeply, or holds too long a number.") from None
    return data, _key_lines(text, settings.max_nesting)


def _key_lines(text: str, max_depth: int) -> dict[Location, int]:
    """Where each key of valid JSON stands."""
    lines: dict[Location, int] = {}
    where: list[str | int] = []
    line, counted = 1, 0
    for token in TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token[0] in "{[":
            if where and isinstance(where[-1], int):  # Tells a list's members apart.
                where[-1] += 1
            where.append(0)
            if len(where) > max_depth:
                raise FileError(f"The file is nested more than {max_depth} levels deep.", line)
        elif token[0] in "}]":
            where.pop()
        elif token[2]:
            where[-1] = json.loads(token[1])
            if tuple(where) in lines:
                raise FileError(f"The key {where[-1]!r} is given twice. Keep one.", line)
            lines[tuple(where)] = line
    return lines
