"""What reading an answer takes in every format."""

import contextlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping

import orjson

from perdure.core.reply import Reply, Stop
from perdure.core.usage import Usage
from perdure.core.values import Json, well_formed
from perdure.models.failures import Failure
from perdure.models.formats.think_tags import ThinkTags

# A comment or a ping that a gateway has wrapped as data.
KEEP_ALIVE = re.compile(rb"^\s*(:.*|ping|keep.?alive|heartbeat)\s*$", re.IGNORECASE | re.MULTILINE)


class Reader(ABC):
    """Writes one attempt's answer into `reply`."""

    def __init__(self, reply: Reply, origin: str, tool_names: Mapping[str, str]) -> None:
        self.reply = reply
        self.complete = False  # The provider has said why the answer stops.
        self.closed = False  # It has also said that nothing follows.
        self.counts: Json = {}  # Its latest usage figures, in its own words.
        self._origin, self._tool_names = origin, tool_names
        self._stopped_early = False
        self._tags = ThinkTags(reply)
        self.say = self._tags.add  # Takes the answer's text.
        reply.stop = "unknown"  # Until the provider says, and whatever an earlier attempt heard.

    @abstractmethod
    def event(self, event: Json) -> None: ...

    @abstractmethod
    def whole(self, body: Json) -> None:
        """Read an answer that was not streamed."""

    def pass_on(self) -> None:  # noqa: B027
        """No more has arrived for now, so write whatever was held back to go in one piece."""

    def finish(self) -> None:
        self.pass_on()
        self._tags.flush()
        self.keep_blocks()

    @abstractmethod
    def keep_blocks(self) -> None:
        """Keep what must go back. An answer that was cut off keeps nothing."""

    @abstractmethod
    def usage(self, counts: Json) -> Usage: ...

    def data(self, data: bytes) -> None:
        if self.closed:
            return None
        try:
            event = orjson.loads(data)
        except ValueError:
            data = KEEP_ALIVE.sub(b"", data)
            if data.strip() == b"[DONE]":
                return self.done()
            if not data.strip():
                return None
            event = json.loads(data.decode(errors="replace"))  # It takes half a surrogate pair.
        if event is None or type(event) is str:
            return None
        if event.get("error"):
            return self.error(Failure.from_body(event))
        return self.event(event)

    def error(self, failure: Failure) -> None:
        raise failure

    def done(self) -> None:
        self.closed = True

    def stopped(self, stop: Stop) -> None:
        """An early stop stands, since a gateway may add its usual ending to any answer."""
        if not self._stopped_early:
            self.reply.stop, self._stopped_early = stop, stop != "end"

    def answered_by(self, model: object) -> None:
        if model and isinstance(model, str):
            self.reply.response_model = well_formed(model[:200])

    def add_usage(self) -> None:
        if self.counts:
            # Odd figures spoil no answer.
            with contextlib.suppress(TypeError, ValueError, AttributeError, OverflowError):
                self.reply.usage += self.usage(self.counts)

    def call(self, key: Hashable, call_id: str | None, name: str) -> None:
        if self.reply.stop == "end":  # Some servers end each call, which says nothing of the next.
            self.reply.stop = "unknown"
        self._tags.flush()
        self.reply.call(key, call_id, self._tool_names.get(name, name))

    def keep(self, **blocks: object) -> None:
        self.reply.opaque = {"origin": self._origin, **blocks}

    def cite(self, url: str | None, title: str | None) -> None:
        if not url:
            return
        url = well_formed(url)
        source = next((known for known in self.reply.sources if known["url"] == url), None)
        if source is None:
            source = {"url": url}
            self.reply.sources.append(source)
        if title:
            source.setdefault("title", well_formed(title))


def count(counts: Json, *path: str) -> int:
    """A figure that the provider may have left out or sent as null."""
    for key in path[:-1]:
        counts = counts.get(key) or {}
    return max(0, int(counts.get(path[-1]) or 0))
