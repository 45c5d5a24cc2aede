"""A client as the manual has it: after a cut, it sends the same request to any replica."""

import asyncio
import json
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp

from benchmarks.proof.work import Json

Log = list[tuple[int, Json]]  # Events, with their ids.

CUT = (aiohttp.ClientError, TimeoutError)
PAUSE_SECONDS = 0.15


class Refused(Exception):
    def __init__(self, request: str, status: int, problem: Json) -> None:
        super().__init__(f"{request}: {status} {problem.get('detail')}")
        self.code = problem.get("code")


@dataclass
class Client:
    session: aiohttp.ClientSession
    urls: list[str]  # Of the replicas that are up. It changes.
    tenant: str
    chance: random.Random
    loses_answer: Callable[[], bool] = lambda: False

    async def get(self, path: str, user: str = "root") -> Any:
        return await self._send("GET", path, user, None)

    async def items(self, path: str, user: str = "root") -> list[Json]:
        found: list[Json] = (await self.get(path, user))["items"]
        return found

    async def post(self, path: str, body: object, user: str = "ann") -> Any:
        if self.loses_answer():
            await self._send("POST", path, user, body)
        return await self._send("POST", path, user, body)

    async def stream(self, run_id: str, seen: Log, start: Json | None) -> None:
        """Add each event and its id to `seen`, up to the run's end. `start` is an AG-UI request."""
        while True:
            posts, after = start is not None and not seen, seen[-1][0] if seen else 0
            path = "/agents/assistant/ag-ui" if posts else f"/runs/{run_id}/events?after={after}"
            try:
                method, body = ("POST", start) if posts else ("GET", None)
                await self._read(method, path, body, seen)
            except CUT:
                pass
            if seen and seen[-1][1]["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                return
            await asyncio.sleep(PAUSE_SECONDS)

    async def replay(self, run_id: str, log: Log) -> None:
        """Of a run that has ended. A stream stops at an ending, so it asks for more."""
        while True:
            count, after = len(log), log[-1][0] if log else 0
            with suppress(*CUT):
                await self._read("GET", f"/runs/{run_id}/events?after={after}", None, log)
                if len(log) == count:
                    return

    async def _read(self, method: str, path: str, body: object, log: Log) -> None:
        async with await self._open(method, path, "ann", body) as answer:
            number = 0  # A snapshot that is made for one reader has no id, and is no event.
            async for line in answer.content:
                if line.startswith(b"id:"):
                    number = int(line[3:])
                elif line.startswith(b"data:") and line.endswith(b"\n") and number:
                    log.append((number, json.loads(line[5:])))
                    number = 0

    async def _send(self, method: str, path: str, user: str, body: object) -> Any:
        while True:
            try:
                async with await self._open(method, path, user, body) as answer:
                    return await answer.json()
            except CUT:
                await asyncio.sleep(PAUSE_SECONDS)

    async def _open(
        self, method: str, path: str, user: str, body: object
    ) -> aiohttp.ClientResponse:
        while True:
            if self.urls:
                url, who = self.chance.choice(self.urls), {"x-user": f"{user}@{self.tenant}"}
                answer = await self.session.request(
                    method, f"{url}/api{path}", json=body, headers=who
                )
                if answer.ok:
                    return answer
                problem = await answer.json(content_type=None)
                if answer.status != 503:
                    raise Refused(f"{method} {path}", answer.status, problem)
            await asyncio.sleep(PAUSE_SECONDS)
