"""Markdown with YAML frontmatter, read as people write it and with the line of every key.

Values are built from the parser's events, not by `yaml.safe_load`, to give plain JSON data by the
rules of YAML 1.2 (`off` and `2026-01-01` are text), to refuse repeated keys, and to bound nesting
and aliases before they cost anything.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from perdure.core.values import MAX_DEPTH, Json, well_formed
from perdure.project.problems import FileError

Location = tuple[str | int, ...]

MAX_ALIASED_SIZE = 1 << 20  # Characters that aliases may repeat, in all.
# Whatever these hold is text, even `1.10`, `[Beta] search` or `Posts to #general`.
TEXT_KEYS = ("name", "description", "argument-hint")

_OPENING = re.compile(r"\s*-{3,}[^\S\n]*(?:\n|\Z)")
_CLOSING = re.compile(r"^(?:-{3,}|\.\.\.)[^\S\n]*$", re.MULTILINE)
_ENTRY = re.compile(r"( *(?:- +)?)([\w.-]+):[ \t]+([^\s#].*)")
_PASTED_SPACE = re.compile(r"^( *(?:[\w.-]+:|-))\xa0", re.MULTILINE)
_FIRST_KEY = (
    r"(?:name|description|model|tools|permissions|limits|skills|readonly"
    r"|[a-z]{1,20}(?:[-_](?:tools|policy|mode)|Tools|Policy|Mode)):"
)
_LATE_OPENING = re.compile(r"(?:.*\n){1,10}?-{3,}[^\S\n]*\n" + _FIRST_KEY)
# Keys, then a closing line: the opening one is missing, or an editor has made it a dash.
_BAD_OPENING = re.compile(
    r"(?:[-\u2013\u2014]+ *\n)?" + _FIRST_KEY + r"(?:.*\n){1,50}?[-\u2013\u2014]+ *$",
    re.MULTILINE,
)
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})?(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_OPENS_BLOCK = re.compile(r"(?:( *)-|( *(?:- +)?)\S.*:) +[|>][-+0-9]* *")
_NO_COMMENT = re.compile(r"[ \t]+#\S.*?(?=[ \t]+#\s|\s*$)")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True, slots=True)
class Document:
    data: Json = field(default_factory=dict)
    body: str = ""
    lines: dict[Location, int] = field(default_factory=dict)
    # Each value without quotes, as it reads if it is text: `1.50`, or `order #17`.
    written: dict[Location, str] = field(default_factory=dict)


def parse_document(text: str, max_depth: int = MAX_DEPTH) -> Document:
    """Raises FileError."""
    text = re.sub(r"\r\n?", "\n", well_formed(text).removeprefix("\ufeff"))
    opening = _OPENING.match(text)
    if not opening:
        if late := _LATE_OPENING.match(text):  # Under a title, or pasted with its code fence.
            message = "The YAML frontmatter must come first. Remove what is above this line."
            raise FileError(message, late[0].count("\n"))
        if _BAD_OPENING.match(text.lstrip()):
            raise FileError("The YAML frontmatter must start with a line of three hyphens, ---.")
        return Document(body=text.strip())
    first_line = text.count("\n", 0, opening.end()) + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        message = "The YAML frontmatter never ends. Close it with a line of ---."
        raise FileError(message, max(first_line - 1, 1))
    source = _quote_text(_PASTED_SPACE.sub(r"\1 ", text[opening.end() : closing.start()]))
    builder = _Builder(source, first_line, max_depth, "frontmatter")
    data = builder.document()
    if not isinstance(data, dict | None):
        message = (
            "The YAML frontmatter must be lines of `key: value`, with a space after the colon."
        )
        raise FileError(message, first_line)
    return Document(data or {}, text[closing.end() :].strip(), builder.lines)


def parse_yaml(text: str, text_keys: Collection[str], max_depth: int = MAX_DEPTH) -> Document:
    """A whole file, read by the same rules. Raises FileError."""
    if text.lstrip().startswith("```"):
        raise FileError("This was pasted with its code fence. Remove the two lines of ```.")
    source = _quote_text(_PASTED_SPACE.sub(r"\1 ", text), text_keys)
    builder = _Builder(source, 1, max_depth, "file")
    if not isinstance(data := builder.document(), dict | None):
        raise FileError("The file must be lines of `key: value`, with a space after the colon.")
    return Document(data or {}, "", builder.lines, builder.written)


def _quote_text(source: str, text_keys: Collection[str] = TEXT_KEYS) -> str:
    """Quote the values that their author meant as text, but YAML would not."""
    lines = source.split("\n")
    filled = [(n, line) for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    depths = [len(line) - len(line.lstrip()) for _, line in filled] + [0]
    end = 0
    for index, (number, line) in enumerate(filled):
        if index < end:
            continue
        if not (entry := _ENTRY.fullmatch(line.rstrip())):
            if block := _OPENS_BLOCK.fullmatch(line):  # Its lines are text as they stand.
                depth = len(block[1] or block[2] or "")
                end = next(at for at in range(index + 1, len(depths)) if depths[at] <= depth)
            continue
        indent, key, value = entry.groups()
        prose = not indent and key.lower() in text_keys
        end = next(at for at in range(index + 1, len(depths)) if depths[at] <= len(indent))
        last = filled[end - 1][0]
        rest = lines[number + 1 : last + 1]
        if not rest:
            text = _as_text(value, prose=prose)
        elif prose and value[0].isalnum() and not any(map(_ENTRY.fullmatch, rest)):
            text = "\n".join([value, *rest]).rstrip()  # An entry there may be a misplaced key.
        else:
            text = None
        if text:
            quoted = text.replace("'", "''")
            lines[number : last + 1] = f"{indent}{key}: '{quoted}'".split("\n")
    return "\n".join(lines)


def _as_text(value: str, *, prose: bool) -> str | None:
    """The text that a value stands for, or None to leave it to YAML."""
    text = re.split(r"[ \t]#(?:\s|$)" if prose else r"[ \t]#", value, maxsplit=1)[0].rstrip()
    if prose:
        is_yaml = re.fullmatch(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(\s+#.*)?""", value)
        is_open = value[0] in "\"'" and value.count(value[0]) == 1
        return None if is_yaml or is_open or re.fullmatch(r"[|>][-+]?|~|null", text) else text
    if text[0] in "\"'[{&!|>":
        return None
    return text if re.search(r":(\s|$)|^[@`%]|^\*(\W|$)", text) else None


class _Builder:
    def __init__(self, source: str, first_line: int, max_depth: int, what: str) -> None:
        self.source = source
        self.what = what
        self.rows = source.split("\n")
        self.written: dict[Location, str] = {}
        self.first_line = first_line
        self.max_depth = max_depth
        self.events: Iterator[Any] = iter(())
        self.lines: dict[Location, int] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # Value, size and depth.
        self.size = 0
        self.aliased = 0
        self.deepest = 0

    def document(self) -> Any:
        try:
            self.events = yaml.parse(self.source, Loader=_LOADER)
            documents = [
                (self.line_of(event), self.value(next(self.events), ()))
                for event in self.events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except yaml.YAMLError as error:
            raise self.explain(error) from None
        if len(documents) > 1 and self.what == "frontmatter":
            raise FileError("A line of --- must hold nothing else.", self.first_line)
        filled = [(line, data) for line, data in documents if data is not None]
        if len(filled) > 1:
            raise FileError("A second document begins here. Give it its own file.", filled[1][0])
        return filled[0][1] if filled else None

    def value(self, event: Any, where: Location) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, where)
        if event.tag:
            raise self.fault(
                event, "YAML tags are not supported. Quote a value that starts with !."
            )
        size, outer, self.deepest = self.size, self.deepest, len(where)
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value)
            value = event.value if event.style else _plain(event.value)
            if event.value and not event.style and (end := event.end_mark):
                more = _NO_COMMENT.match("".join(self.rows[end.line : end.line + 1]), end.column)
                self.written[where] = event.value + (more[0] if more else "")
        else:
            self.descend(event, len(where) + 1)
            is_map = isinstance(event, yaml.MappingStartEvent)
            value = self.mapping(where) if is_map else self.sequence(where)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size, self.deepest - len(where)
        self.deepest = max(outer, self.deepest)
        return value

    def sequence(self, where: Location) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.lines[(*where, len(items))] = self.line_of(event)
            items.append(self.value(event, (*where, len(items))))
        return items

    def mapping(self, where: Location) -> Json:
        items: Json = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self.fault(
                    event, "A YAML key must be text. Quote a value that starts with {."
                )
            if (key := event.value) in items:
                raise self.fault(event, f"The YAML key {key!r} is given twice. Keep one.")
            self.size += len(key)
            self.lines[(*where, key)] = self.line_of(event)
            items[key] = self.value(next(self.events), (*where, key))
        return items.pop("<<") | items if isinstance(items.get("<<"), dict) else items

    def alias(self, event: Any, where: Location) -> Any:
        if event.anchor not in self.anchors:
            raise self.fault(event, f"The YAML alias *{event.anchor} has no anchor. Quote it.")
        value, size, depth = self.anchors[event.anchor]
        self.descend(event, len(where) + depth)
        self.size += size
        self.aliased += size
        if self.aliased > MAX_ALIASED_SIZE:
            raise self.fault(event, f"YAML aliases repeat over {MAX_ALIASED_SIZE:,} characters.")
        return value

    def descend(self, event: Any, depth: int) -> None:
        if depth > self.max_depth:
            raise self.fault(event, f"The YAML is nested more than {self.max_depth} levels deep.")
        self.deepest = max(self.deepest, depth)

    def fault(self, event: Any, message: str) -> FileError:
        return FileError(message, self.line_of(event))

    def line_of(self, event: Any) -> int:
        return self.first_line + int(event.start_mark.line)

    def explain(self, error: Any) -> FileError:
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            # What was left open is found out late, and is best shown where it began.
            is_open = re.search("flow|quoted|simple key", error.context or "")
            line = ((error.context_mark if is_open else None) or error.problem_mark).line
            reason = " ".join(filter(None, [error.problem, error.context]))
        else:
            line = self.source.count(
                "\n", 0, max(self.source.find(chr(max(error.character, 0))), 0)
            )
            reason = "it holds a control character"
        if re.match(r" *[^\S ]", "".join(self.source.split("\n")[line : line + 1])):
            reason = "indent with plain spaces, not tabs"
        return FileError(f"The {self.what} is not valid YAML: {reason}.", self.first_line + line)


def _plain(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if (number := _NUMBER.fullmatch(text)) and re.match(r"[-+]?\.?[0-9]", text):
        return float(text) if any(number.groups()) else int(text)
    return text
