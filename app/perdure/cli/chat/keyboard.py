"""What the person types, or what a pipe brings, as a queue."""

import asyncio
import signal
from collections.abc import Callable
from enum import Enum

from prompt_toolkit import PromptSession

from perdure.cli.chat.screen import Screen
from perdure.cli.stdin import read_lines

LIVE_LINES = 12


class Key(Enum):
    INTERRUPT = "Ctrl-C"
    END = "Ctrl-D"


class Interrupted(Exception):
    """In place of KeyboardInterrupt, which would stop the event loop."""


async def read_terminal(screen: Screen, typed: Callable[[str | Key], None]) -> None:
    def prompt() -> str:
        live = screen.unfinished.splitlines()[-LIVE_LINES:]
        return "".join(f"{line}\n" for line in live) + "> "

    session: PromptSession[str] = PromptSession(
        prompt, refresh_interval=0.05, erase_when_done=True, interrupt_exception=Interrupted
    )
    while True:
        try:
            line = await session.prompt_async()
        except Interrupted:
            typed(Key.INTERRUPT)
        except EOFError:
            return typed(Key.END)
        else:
            screen.note(f"> {line}", "bold")
            typed(line)


def read_pipe(typed: Callable[[str | Key], None], interrupted: Callable[[], None]) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupted)
    read_lines(typed, lambda: typed(Key.END))
