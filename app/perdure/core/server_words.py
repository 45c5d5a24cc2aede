"""What the server tells the model, between tags that it escapes in everyone else's text."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from perdure.core.values import Json

Tag = Literal["runtime_context", "client_context", "host_context", "memories", "late_tool_result"]

_OPENS = r"[<\uff1c](?=[\s/\u200b-\u200f\u2060\ufeff]*+(?:{}))"
TAG = re.compile(_OPENS.format("|".join(get_args(Tag))), re.IGNORECASE)
UNFINISHED_TAG = re.compile(_OPENS.format(r"\w*\Z"))  # The next part of a message could finish it.


def escaped(text: str) -> str:
    return TAG.sub("&lt;", text)


def escaped_parts(parts: list[Json]) -> list[Json]:
    return [
        part | {"text": UNFINISHED_TAG.sub("&lt;", escaped(part["text"]))}
        if part["type"] == "text"
        else part
        for part in parts
    ]


def tagged(topic: str, text: str) -> str:
    """`topic` is a `Tag`, which a name may follow after a space."""
    return f"<{topic}>\n{escaped(text)}\n</{topic.partition(' ')[0]}>"


@dataclass(frozen=True, slots=True)
class Statement:
    """Something that holds for now. The model is told again only when it changes."""

    topic: str
    text: str
    personal: bool = True  # Other people's runs on the thread never see it.

    @property
    def block(self) -> str:
        return tagged(self.topic, self.text)


@dataclass(frozen=True, slots=True)
class Quotations:
    """Records of one person's. A thread keeps their ids, so one that is deleted is gone from it."""

    topic: Tag
    preamble: str
    lines: Mapping[str, str]  # By id: those that are due, and those that the thread has quoted.
    due: Collection[str]

    @property
    def block(self) -> str:
        return self.block_of(self.due)

    def block_of(self, ids: Collection[str]) -> str:
        lines = [self.lines[each] for each in ids if each in self.lines]
        return tagged(self.topic, "\n".join([self.preamble, *lines])) if lines else ""


Context = Statement | Quotations


@dataclass(frozen=True, slots=True)
class Note:
    """Context as the model was told it, at one place in the history."""

    topic: str
    text: str
    ids: tuple[str, ...] = ()  # Of what it quotes.
