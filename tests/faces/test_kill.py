"""One server is killed under the official clients of all four faces. Each write happens once."""

import asyncio

import httpx2
import openai
import pytest
from a2a.client import A2AClientError
from mcp import MCPError

from tests.faces import test_a2a as a2a
from tests.faces import test_mcp as mcp
from tests.faces import test_openai as chat
from tests.support import TIMEOUT, Hold, call
from tests.support import bank as banking

MOMENTS = ("writing", "answering")


class Outage:
    def __init__(self, server, pages):
        self.server, self.pages = server, pages
        self.is_over, self.returned = asyncio.Event(), set()

    async def over(self, name):
        await self.is_over.wait()
        self.returned.add(name)


async def with_openai(name, outage):
    def ask():
        completions = chat.sdk(outage.server, max_retries=0).chat.completions
        said, key = [{"role": "user", "content": name}], {"Idempotency-Key": name}
        chunks = completions.create(
            model="assistant", messages=said, stream=True, extra_headers=key
        )
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)

    with pytest.raises((openai.APIError, httpx2.TransportError)):
        await asyncio.to_thread(ask)
    await outage.over(name)
    return await asyncio.to_thread(ask)


async def with_mcp_2025(name, outage):
    class Balancer(httpx2.AsyncHTTPTransport):
        """The SDK resumes by itself, but gives up sooner than a busy machine starts a server."""

        async def handle_async_request(self, request):
            if "last-event-id" in request.headers:
                await outage.over(name)
            return await super().handle_async_request(request)

    async with mcp.connected(outage.server, "legacy", Balancer(verify=False)) as client:
        return mcp.text(await client.call_tool("assistant", {"input": name}))


async def with_mcp_2026(name, outage):
    given = {"arguments": {"input": name}, "meta": {"perdure/idempotencyKey": name}}
    assert isinstance(await mcp.ask(outage.server, **given), MCPError)
    await outage.over(name)
    return mcp.text(await mcp.ask(outage.server, **given))


async def with_a2a(name, outage):
    peer = a2a.Peer(outage.server)
    with pytest.raises(A2AClientError):
        await peer.send(name)
    await outage.is_over.wait()
    task, peer.task = peer.task, None
    following = asyncio.create_task(peer.subscribe(task))
    await peer.until(bool)
    await outage.over(name)
    return a2a.text(await following)


async def with_ai_sdk(name, outage):
    async def until(condition):
        while not condition(page.do()):
            await asyncio.sleep(0.1)

    page = outage.pages.open(outage.server).do("sendMessage", {"text": name})
    await outage.over(name)
    await until(lambda _: page.status == "error")
    page.do("resumeStream")
    await until(lambda _: page.finished == 2 and page.status == "ready")
    assert len(page.messages) == 2
    return page.text


CLIENTS = {
    f"{client.__name__}-{moment}": client
    for client in (with_openai, with_mcp_2025, with_mcp_2026, with_a2a, with_ai_sdk)
    for moment in MOMENTS
}


async def test_each_client_gets_the_right_answer_and_no_write_is_repeated(
    project, serve, model, pages
):
    server = serve(project(banking.FILES), lease_seconds=2)
    bank, outage = banking.Bank(server.folder), Outage(server, pages)
    before, after = {name: Hold() for name in CLIENTS if "answering" in name}, Hold()
    bank.hold(*(CLIENTS.keys() - before.keys()))
    # Node and the SDK load now. After a slow first answer, MCP's client takes the old version.
    pages.open(server)
    server.json("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"})

    def script(request):
        if not request.results:
            return call("pay", to=request.prompt)
        hold = before.get(request.prompt)
        return ["Wrong", hold] if hold and not hold.reached.is_set() else [after, "Paid."]

    def kill_and_start():
        for name in CLIENTS:
            bank.wait(name)
        for hold in before.values():
            hold.wait()
        server.kill()
        server.start()

    model.script = script
    async with asyncio.TaskGroup() as group:
        asked = {name: group.create_task(ask(name, outage)) for name, ask in CLIENTS.items()}
        await asyncio.to_thread(kill_and_start)
        outage.is_over.set()
        async with asyncio.timeout(TIMEOUT):
            while outage.returned != CLIENTS.keys():
                await asyncio.sleep(0.05)
        after.release()

    assert {name: task.result() for name, task in asked.items()} == dict.fromkeys(CLIENTS, "Paid.")
    assert bank.counts == {f"pay {name}": 1 for name in CLIENTS}
    assert len(server.json("GET", "/api/runs")["items"]) == len(CLIENTS)
