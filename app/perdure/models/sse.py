"""Server-sent events, cut down to their `data`. This runs once for every token of every run."""

from collections.abc import Callable

MAX_EVENT_BYTES = 64 << 20


class EventSplitter:
    """Calls `on_data` with each event's data, untrimmed, however the bytes were cut up."""

    def __init__(
        self, on_data: Callable[[bytes], None], after_chunk: Callable[[], None] = lambda: None
    ) -> None:
        self._on_data, self._after_chunk = on_data, after_chunk
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> None:
        try:
            self._split(chunk)
        finally:
            self._after_chunk()

    def _split(self, chunk: bytes) -> None:
        whole = chunk.find(b"\n") == len(chunk) - 2 and chunk[-1:] == b"\n"
        if whole and not (self._line or self._data) and chunk[:5] == b"data:":
            return self._on_data(chunk[5:])  # The usual case: one event of one line.
        self._size += len(chunk)
        if self._size > MAX_EVENT_BYTES:
            raise ValueError(f"an event is over {MAX_EVENT_BYTES >> 20} MiB")
        lines = chunk.split(b"\n")
        rest = lines.pop()
        if self._line and lines:
            lines[0] = b"".join([*self._line, lines[0]])
            self._line.clear()
        if rest:
            self._line.append(rest)
        data = self._data
        for line in lines:
            if not line or line == b"\r":
                self._size = 0
                if data:
                    self._on_data(b"\n".join(data))
                    data.clear()
            elif line[:5] == b"data:":
                data.append(line[5:])
        return None

    def close(self) -> None:
        """Some servers leave out the blank line after the last event."""
        self.feed(b"\n\n")
