"""Reasoning that a server leaves at the start of the answer's text, between tags."""

from perdure.core.reply import Reply

TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "[THINK]": "[/THINK]",
}


class ThinkTags:
    """Sorts deltas into reasoning and text, however they cut the tags. A later tag is text."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._in_answer = reply.has_text
        self._closing: str | None = None
        self._thought = False
        self._held = ""  # What may be the start of a tag.

    def add(self, delta: str) -> None:
        if self._in_answer:
            return self._reply.text(delta)
        text, self._held = self._held + (delta or ""), ""
        while text:
            text = self._inside(text, self._closing) if self._closing else self._outside(text)
        return None

    def flush(self) -> None:
        held, self._held = self._held, ""
        if self._closing:
            self._reply.reasoning(held)
        else:
            self._reply.text(held.lstrip() if self._thought else held)

    def _outside(self, text: str) -> str:
        start = text.lstrip()
        for opening, closing in TAGS.items():
            if start.startswith(opening):
                self._closing, self._thought = closing, True
                return start.removeprefix(opening)
        if any(opening.startswith(start) for opening in TAGS):
            self._held = text
        else:
            self._in_answer = True
            self._reply.text(start if self._thought else text)
        return ""

    def _inside(self, text: str, closing: str) -> str:
        thought, closed, rest = text.partition(closing)
        if closed:
            self._closing = None
        elif (at := text.rfind(closing[0])) >= 0 and closing.startswith(text[at:]):
            thought, self._held = text[:at], text[at:]
        if self._reply.started or thought.strip():  # With thinking off, some send empty tags.
            self._reply.reasoning(thought)
        return rest
