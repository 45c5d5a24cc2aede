"""Plain text and Markdown."""

import re
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from perdure.core import decoding
from perdure.features.context_files.reading.sections import Outline, Reading, Section, Unreadable

FRONTMATTER = re.compile(r"\A---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
TITLE = re.compile(r"""^title:[ \t]*["']?(.*?)["']?[ \t]*$""", re.MULTILINE)
OWN_ANCHOR = re.compile(r"\s*\{#([\w-]+)\}$")
HEADING_MARK = re.compile("^(#{1,6})\u00a0", re.MULTILINE)  # Typed with the Option key still down.
NOT_TEXT = "It is not text, Markdown, HTML, PDF, DOCX, XLSX or CSV. Save it as one of those."


def decoded(data: bytes) -> str:
    if (text := decoding.decoded(data)) is None:
        if b"\0" not in data:
            raise Unreadable("Its encoding cannot be told, or is mixed. Save it as UTF-8.")
        is_text = decoding.decoded(data.replace(b"\0", b""), "utf-8") is not None
        raise Unreadable("It holds NUL characters. Remove them." if is_text else NOT_TEXT)
    return text


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(data: bytes) -> Reading:
    original = decoded(data)
    return Reading([Section("", "", with_plain_line_ends(original).strip())], original)


def read_markdown(data: bytes) -> Reading:
    original = decoded(data)
    text, title = HEADING_MARK.sub(r"\1 ", with_plain_line_ends(original)).lstrip("\n"), None
    if frontmatter := FRONTMATTER.match(text):
        text, title = text[frontmatter.end() :], TITLE.search(frontmatter[1])
    outline, lines, done = Outline(title[1] if title else ""), text.split("\n"), 0
    tokens = _parser().parse(text)
    for token, inside in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            outline.add("\n".join(lines[done : token.map[0]]))
            own = OWN_ANCHOR.search(inside.content)
            heading = _without_markup(OWN_ANCHOR.sub("", inside.content))
            outline.heading(int(token.tag[1]), heading, own[1] if own else "")
            done = token.map[1]
    outline.add("\n".join(lines[done:]))
    return Reading(outline.sections(), original)


def _without_markup(heading: str) -> str:
    parts = _parser(inline=True).parseInline(heading)[0].children or ()
    return "".join(part.content or " " * (part.type == "softbreak") for part in parts)


@cache
def _parser(inline: bool = False) -> MarkdownIt:
    return MarkdownIt() if inline else MarkdownIt().disable("inline")
