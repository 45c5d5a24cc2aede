"""A TCP proxy on loopback, in front of a test's Postgres, whose connections can go silent."""

import asyncio
import random
import threading
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.support.system import TIMEOUT


@dataclass(eq=False)
class Link:
    """While silent it still takes bytes, and passes on neither them nor a hang-up."""

    client: asyncio.StreamWriter
    server: asyncio.StreamWriter
    silent: bool
    sent: bytes = b""  # The start of what the client has sent, by which a test can tell it.
    held: list[bytes] = field(default_factory=list)  # On their way to the server.
    server_left: asyncio.Event = field(default_factory=asyncio.Event)


class Proxy:
    """A context manager. `url` is `target` with the proxy in its place."""

    def __init__(self, target):
        self._target, self.links = urlsplit(target), []
        self._swallowing, self._trap = False, None
        self.sprung = threading.Event()
        self.seconds_per_piece = 0  # Slows what the client sends.
        self.loss = 0  # The share of packets that are lost, in both directions.
        self.target_port = self._target.port
        self._chance = random.Random(0)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._listener = self._do(asyncio.start_server(self._accept, "127.0.0.1", 0))
        port = self._listener.sockets[0].getsockname()[1]
        self.url = self._target.geturl().replace(f":{self._target.port}/", f":{port}/")
        return self

    def __exit__(self, *_):
        self._do(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(TIMEOUT)
        self._loop.close()

    def silence(self, which=lambda link: True):
        """Open connections go silent for good, and new ones work. Returns them."""
        chosen = [link for link in list(self.links) if which(link)]
        for link in chosen:
            link.silent = True
        return chosen

    def black_hole(self, which=lambda link: True):
        """New ones are silent too, until `restore`."""
        self._swallowing = True
        self.silence(which)

    def restore(self):
        """New connections work from here on."""
        self._swallowing, self._trap = False, None

    def silence_at(self, text, *, delivered, hang_up=False, every_time=False):
        """The next connection to send `text` goes silent, after or before Postgres gets it."""
        self.sprung.clear()
        self._trap = text, delivered, hang_up, every_time

    def deliver_late(self):
        """Give Postgres all that was held back, and wait until it has dealt with it."""
        self._do(self._deliver_late())

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(TIMEOUT)

    async def _accept(self, from_client, client):
        try:
            from_server, server = await asyncio.open_connection("127.0.0.1", self.target_port)
        except ConnectionError:
            client.close()
            return
        link = Link(client, server, self._swallowing)
        self.links.append(link)
        await asyncio.wait(
            [
                asyncio.create_task(self._requests(link, from_client)),
                asyncio.create_task(self._answers(link, from_server)),
            ]
        )
        self.links.remove(link)
        client.close()
        server.close()

    async def _requests(self, link, reader):
        while data := await _read(reader):
            link.sent = (link.sent + data)[:4096]
            passes = not link.silent
            if passes and self._trap and self._trap[0] in data:
                (_, passes, hang_up, every_time), link.silent = self._trap, True
                self._trap = self._trap if every_time else None
                self.sprung.set()
                if hang_up:
                    link.client.close()
            if not passes:
                link.held.append(data)
            elif not link.server_left.is_set():
                await asyncio.sleep(self.seconds_per_piece + self._resending_seconds())
                link.server.write(data)
        if not link.silent:
            link.server.close()

    async def _answers(self, link, reader):
        while data := await _read(reader):
            if self.loss:
                await asyncio.sleep(self._resending_seconds())
            if not link.silent and not link.client.is_closing():
                link.client.write(data)
        link.server_left.set()
        if not link.silent:
            link.client.close()

    def _resending_seconds(self):
        """TCP sends a lost packet again after 0.2 s, and then after twice as long each time."""
        seconds = 0
        while self._chance.random() < self.loss:
            seconds += seconds + 0.2
        return seconds

    async def _deliver_late(self):
        for link in [link for link in self.links if link.held and not link.server_left.is_set()]:
            link.server.writelines(link.held)
            link.server.write_eof()
            await link.server_left.wait()

    async def _close(self):
        self._listener.close()
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for link in self.links:
                link.client.transport.abort()
                link.server.transport.abort()
            await asyncio.wait(others, timeout=0.1)


async def _read(reader):
    try:
        return await reader.read(1 << 16)
    except ConnectionError:
        return b""
