"""Standard input, for a command whose event loop must not wait on it."""

import asyncio
import sys
import threading
from collections.abc import Callable


def read_lines(on_line: Callable[[str], None], on_end: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()

    def read() -> None:
        with open(sys.stdin.fileno(), errors="replace", closefd=False) as lines:
            for line in lines:
                loop.call_soon_threadsafe(on_line, line.rstrip("\n"))
        loop.call_soon_threadsafe(on_end)

    threading.Thread(target=read, daemon=True).start()
