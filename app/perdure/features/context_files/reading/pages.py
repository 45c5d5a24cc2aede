"""HTML, and Word documents by way of HTML."""

import io
import re

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement, PreformattedString

from perdure.features.context_files.reading.sections import Outline, Reading, Section, Unreadable
from perdure.features.context_files.reading.text import decoded

UNSHOWN = {"title", "script", "style", "template", "noscript", "svg", "select", "nav"}
AROUND_THE_CONTENT = {"navigation", "banner", "contentinfo", "search"}
PARAGRAPHS = {"p", "div", "section", "article", "blockquote", "pre", "table", "ul", "ol", "dl"}
BREAKS = dict.fromkeys([*PARAGRAPHS, "details", "figure", "header", "footer", "hr"], "\n\n")
BREAKS |= dict.fromkeys(["br", "tr", "dt", "dd", "summary", "caption", "figcaption"], "\n")
BREAKS |= {"li": "\n- ", "td": " | ", "th": " | "}
# Stand-ins for the spaces of code while all others are tidied. No text has these noncharacters.
KEPT_SPACES, SPACES_BACK = (
    str.maketrans(" \t", "\ufdd0\ufdd1"),
    str.maketrans("\ufdd0\ufdd1", " \t"),
)
HEADINGS = {f"h{level}": level for level in range(1, 7)}


def read_html(data: bytes) -> Reading:
    original = decoded(data)
    if not (sections := _sections(original)) and "<script" in original.lower():
        raise Unreadable("It has no text until its scripts run. Save the page as it is shown.")
    return Reading(sections, original)


def read_docx(data: bytes) -> Reading:
    import mammoth

    html = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map="p[style-name='Title'] => h1:fresh\nr[style-name='Strong'] => strong",
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    if not (sections := _sections(html, own_anchors=False)) and "<img" in html:
        raise Unreadable("It holds only pictures. Run it through OCR first.")
    return Reading(sections)


def _sections(html: str, own_anchors: bool = True) -> list[Section]:
    page = BeautifulSoup(html, "html.parser")
    outline = Outline(page.title.get_text() if page.title and not page.h1 else "")
    waiting: list[PageElement | str] = [page]  # A stack, since tags that are never closed nest.
    while waiting:
        node = waiting.pop()
        if isinstance(node, NavigableString):
            if not isinstance(node, PreformattedString):  # Such as a comment.
                outline.add(re.sub(r"\s+", " ", node))
        elif isinstance(node, str):
            outline.add(node)
        elif not isinstance(node, Tag) or _is_unshown(node):
            continue
        elif node.name in HEADINGS and not node.find(list(PARAGRAPHS - {"div"})):
            anchor = str(node.get("id") or "") if own_anchors else ""
            outline.heading(HEADINGS[node.name], node.get_text().strip(" \n#¶"), anchor)
        elif node.name == "pre":
            outline.add(f"\n\n{node.get_text().translate(KEPT_SPACES)}\n\n")
        else:
            in_a_line = node.parent is not None and node.parent.name in ("td", "th", "li")
            before = " " if in_a_line and node.name in ("p", "div") else BREAKS.get(node.name, "")
            outline.add(before)
            waiting += [before if before.isspace() and node.name != "tr" else ""]
            waiting += reversed(node.contents)
    return [section._replace(text=_tidied(section.text)) for section in outline.sections()]


def _is_unshown(tag: Tag) -> bool:
    """`hidden` is no sign of it: a help page keeps its folded answers so."""
    if tag.name in UNSHOWN or tag.get("role") in AROUND_THE_CONTENT:
        return True
    return tag.name == "footer" and tag.parent is not None and tag.parent.name == "body"


def _tidied(text: str) -> str:
    lines = (" ".join(line.split()).removeprefix("| ") for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip().translate(SPACES_BACK)
