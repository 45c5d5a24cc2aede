"""What a long response needs of its connection, and ASGI has no message for."""

import asyncio
import socket
import struct
from contextlib import suppress

from starlette.types import Receive

UNSENT_BYTES = 128 << 10
CHUNK = 32 << 10  # The server copies what it is sent, and holds it until the client reads.
STALLED_PINGS = 4  # A client that takes nothing for this many is dropped.


class Connection:
    """Uvicorn's, which its `receive` leads to. Other servers look after their own."""

    def __init__(self, receive: Receive) -> None:
        exchange = getattr(receive, "__self__", None)
        self._transport: asyncio.Transport | None = getattr(exchange, "transport", None)

    def limit_unsent(self) -> None:
        """Or the kernel takes megabytes, behind which a slow reader looks like a stopped one."""
        if hasattr(socket, "TCP_NOTSENT_LOWAT"):
            self._set(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, struct.pack("i", UNSENT_BYTES))

    def reset(self) -> None:
        """A close would keep the socket and its buffers until the client had read them."""
        self._set(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if self._transport:
            self._transport.abort()

    def _set(self, level: int, option: int, value: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            with suppress(OSError):  # A Unix socket has no options of TCP's.
                self._transport.get_extra_info("socket").setsockopt(level, option, value)
