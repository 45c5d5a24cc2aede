"""Hiding secrets in what a tool gives back, in the forms in which programs usually echo them."""

import base64
import html
import json
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from perdure.core.messages import Content

SHORTEST_PART = 8  # Less than this of a secret would match text that has nothing to do with it.
LEFT_OUT = {"type": "text", "text": "[An attachment that held a secret is left out.]"}


class Mask:
    def __init__(self, secrets: Iterable[tuple[str, str]]) -> None:
        """Names with their values. Two agents may each have a secret of one name."""
        self._names = {form: name for name, value in secrets for form in _forms(value)}

    def text(self, text: str) -> str:
        pieces, done = [], 0
        for start, end, name in sorted(self._spans(text)):
            if start >= done:  # Secrets that overlap get one marker between them.
                pieces += [text[done:start], _marker(name)]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        for form, name in self._names.items():
            end = 0
            while (start := text.find(form, end)) >= 0:
                end = start + len(form)
                yield start, end, name

    def data(self, value: Any) -> Any:
        """JSON data."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.data(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        name = self._names.get(str(value))  # A secret of digits can come back as a number.
        return value if name is None else _marker(name)

    def content(self, content: Content) -> Content:
        if isinstance(content, str):
            return self.text(content)
        return [self._part(part) for part in content]

    def _part(self, part: dict[str, Any]) -> dict[str, Any]:
        if part.get("type") == "text":
            return {"type": "text", "text": self.text(part["text"])}
        return part if self.data(part) == part else LEFT_OUT  # A marker would corrupt its bytes.


def _marker(name: str) -> str:
    return f"[secret {name}]" if name else "[secret]"


def _forms(value: str) -> set[str]:
    value = value.strip()
    escaped = {json.dumps(value, ensure_ascii=only)[1:-1] for only in (True, False)}
    escaped |= {repr(value)[1:-1], html.escape(value)}
    escaped |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in escaped}  # JSON in JSON.
    quoted = {quote(value), quote(value, safe=""), quote_plus(value)}
    parts = {*map(str.strip, value.splitlines()), *_in_base64(value.encode())}
    return {value, *escaped, *quoted, *(part for part in parts if len(part) >= SHORTEST_PART)}


def _in_base64(value: bytes) -> Iterator[str]:
    """The characters that depend on `value` alone, wherever it starts, as in Basic credentials."""
    for shift in range(3):
        first, last = (shift * 8 + 5) // 6, (shift + len(value)) * 8 // 6
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(shift) + value)[first:last].decode()
