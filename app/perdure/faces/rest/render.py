"""Markdown as HTML that runs nothing and loads nothing."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from perdure.core.errors import TooLarge
from perdure.web.routing import Body, Resource, api

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

router = api("render")

MAX_CHARACTERS = 100_000
# Short text can expand: a table pads its rows, and each use of a reference repeats its address.
MAX_BLOCK_TOKENS, MAX_LINK_CHARACTERS = 60_000, 1_000_000
TOO_MUCH = "markdown: has too many blocks, table cells or links to render."
BLOCKS = "blockquote h1 h2 h3 h4 h5 h6 hr li ol p pre table tbody td th thead tr ul"
TAGS = {*BLOCKS.split(), "a", "br", "code", "em", "s", "strong"}
ATTRIBUTES = {"a": {"href", "title"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}}

# One thread, so that slow text delays only other text, and the parser is never shared.
_worker = ThreadPoolExecutor(1, "render")


class Text(Body):
    markdown: str


class Rendered(Resource):
    html: str


@router.post("/render")
async def render(body: Text) -> Rendered:
    """HTML in the text is shown as text, and an image becomes a link to it."""
    if len(body.markdown) > MAX_CHARACTERS:
        raise TooLarge(f"markdown: may hold {MAX_CHARACTERS:,} characters at most.")
    html = await asyncio.get_running_loop().run_in_executor(_worker, to_html, body.markdown)
    return Rendered(html=html)


def to_html(markdown: str) -> str:
    import nh3

    return nh3.clean(
        _parser().render(markdown),
        tags=TAGS,
        attributes=ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",  # It would lead to this server's own routes.
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True, "linkify": True, "maxNesting": 20})
    # Or a file name such as setup.py would be a link.
    parser.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
    parser.block.ruler.before("table", "limit", _limit_blocks)
    parser.core.ruler.push("inert", _make_inert)
    return parser


def _limit_blocks(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    if len(state.tokens) > MAX_BLOCK_TOKENS:
        raise TooLarge(TOO_MUCH)
    return False


def _make_inert(state: "StateCore") -> None:
    inline = (child for token in state.tokens for child in token.children or ())
    linked = sum(len(str(value)) for child in inline for value in child.attrs.values())
    if linked > MAX_LINK_CHARACTERS or len(state.tokens) > MAX_BLOCK_TOKENS:
        raise TooLarge(TOO_MUCH)
    for token in state.tokens:
        if style := token.attrs.pop("style", None):  # The console's policy forbids inline styles.
            token.attrs["align"] = str(style).removeprefix("text-align:")
        if token.children:
            token.children = [part for child in token.children for part in _without_image(child)]


def _without_image(token: "Token") -> list["Token"]:
    """Loading an image would send whatever a model put in its address."""
    if token.type != "image":
        return [token]
    make = type(token)
    return [
        make("link_open", "a", 1, {"href": token.attrs["src"]}),
        make("text", "", 0, content=f"Image: {token.content or token.attrs['src']}"),
        make("link_close", "a", -1),
    ]
