import asyncio
import logging
import sys
from contextlib import aclosing, suppress

import psutil
import pytest
from starlette.responses import RedirectResponse, Response

from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.features.mcp import pool as pool_module
from perdure.features.mcp.pool import Pool
from perdure.features.mcp.remote_tool import Listener, RemoteTool, Request
from perdure.features.mcp.target import ServerDown, Target
from tests.support import ROOT, wait_for
from tests.support.shop import Shop, remote_tool

READ, WRITE = RemoteTool("price", "", {}, "read"), RemoteTool("buy", "", {}, "write")
STDIO = Target(command=(sys.executable, str(ROOT / "tests/support/shop.py")))


def pooled(**settings):
    return aclosing(Pool(Settings(**settings), Chores()))


@pytest.fixture
async def pool(caplog):
    async with pooled() as pool:
        yield pool
    loud = [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR]
    assert not [record.getMessage() for record in loud if record.name == "asyncio"]


@pytest.fixture(params=["modern", "legacy"])
def shop(request):
    with Shop(legacy=request.param == "legacy") as shop:
        yield shop


async def use(pool, server, tool, item):
    target = server if isinstance(server, Target) else Target(server.url)
    return (
        await pool.call(target, Request(tool, {"item": item}), Listener(None, print, print, None))
    ).content


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


async def eventually_listed(pool, target):
    while True:
        with suppress(ServerDown):
            return await pool.list_tools(target)
        await asyncio.sleep(0.01)


def handshakes(shop):
    return sum(headers.get("mcp-method") == "server/discover" for headers in shop.requests)


async def test_every_page_is_listed_and_hints_give_the_effect(shop, pool):
    lists = await asyncio.gather(*(pool.list_tools(Target(shop.url)) for _ in range(20)))
    effects = {tool.name: tool.effect for tool in lists[0].tools}
    assert effects == {"price": "read", "reserve": "idempotent", "buy": "write"}
    assert await pool.list_tools(Target(shop.url)) is lists[-1]
    shop.tools[0] = remote_tool("quote")
    assert (await pool.list_tools(Target(shop.url))).tools[0].name == "quote"
    assert handshakes(shop) == 1


async def test_cancelling_the_first_caller_leaves_the_others_alone(shop, pool):
    first = asyncio.create_task(use(pool, shop, WRITE, "hold"))
    await until(lambda: shop.calls)
    second = asyncio.create_task(use(pool, shop, READ, "hold"))
    await until(lambda: len(shop.calls) == 2)
    first.cancel()
    await until(lambda: shop.cancelled == ["buy"])
    shop.release.set()
    assert await second == "shop: price hold"
    assert first.cancelled() and handshakes(shop) == 1


async def test_cancelling_during_the_handshake_leaves_the_others_alone(shop, pool):
    shop.frozen = True
    first, second = (asyncio.create_task(use(pool, shop, WRITE, item)) for item in "ab")
    await until(lambda: shop.requests)
    first.cancel()
    shop.frozen = False
    assert await second == "shop: buy b"
    assert shop.calls == [("buy", "b")]


async def test_the_first_call_after_a_restart_reconnects(shop, pool):
    await use(pool, shop, WRITE, "a")
    shop.stop()
    shop.start()
    assert await use(pool, shop, WRITE, "b") == "shop: buy b"
    shop.stop()
    with pytest.raises(ServerDown, match="cannot be reached") as down:
        await use(pool, shop, WRITE, "c")
    assert not down.value.sent
    shop.start()
    await use(pool, shop, WRITE, "d")
    assert [item for _, item in shop.calls] == ["a", "b", "d"]


async def test_only_a_harmless_call_is_repeated_after_a_cut(shop, pool):
    with pytest.raises(ServerDown) as down:
        await use(pool, shop, WRITE, "crash")
    assert down.value.sent
    assert await use(pool, shop, READ, "crash") == "shop: price crash"
    assert [name for name, _ in shop.calls] == ["buy", "price", "price"]


async def test_a_call_that_was_cut_counts_as_sent_though_its_repeat_is_refused(shop, pool):
    shop.intercept = lambda *_: shop.calls and Response(status_code=401)
    with pytest.raises(ServerDown, match="401") as down:
        await use(pool, shop, READ, "crash")
    assert down.value.sent


async def test_a_process_is_shared_started_again_and_ended():
    async with pooled() as pool:
        [pid] = set(await asyncio.gather(*(use(pool, STDIO, READ, "pid") for _ in range(5))))
        psutil.Process(int(pid)).kill()
        await until(lambda: not any(session.usable for session in pool._sessions))
        assert await use(pool, STDIO, WRITE, "pid") != pid
        with pytest.raises(ServerDown, match="closed the connection") as down:
            await use(pool, STDIO, WRITE, "crash")
        assert down.value.sent
        pid = await use(pool, STDIO, WRITE, "pid")
    assert not psutil.pid_exists(int(pid))


@pytest.mark.parametrize(
    ("command", "words"),
    [(["no-such-program"], "could not be started.*no-such-program"), (["false"], "exited")],
)
async def test_a_command_that_fails_is_explained(pool, command, words):
    with pytest.raises(ServerDown, match=words):
        await pool.list_tools(Target(command=tuple(command)))


BY_HAND = """
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
print("Starting up...", flush=True)
modern, tools, lists = sys.argv[1] == "modern", ["first"], 0
for line in sys.stdin:
    request, offer = json.loads(line), {"tools": {"listChanged": True}}
    method = request["method"]
    result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    if method == "initialize" and modern:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        continue
    if method == "initialize":
        info = {"name": "plain", "version": "1"}
        result = {"protocolVersion": "2025-03-26", "capabilities": offer, "serverInfo": info}
    elif method == "server/discover":
        assert modern
        result |= {"supportedVersions": ["2026-07-28"], "capabilities": offer}
    elif method == "tools/list":
        lists += 1
        result["tools"] = [{"name": name, "inputSchema": {"type": "object"}} for name in tools]
    elif method == "tools/call":
        tools = ["second"]
        send(method="notifications/tools/list_changed")
        result["content"] = [{"type": "text", "text": str(lists)}]
    if "id" in request:
        send(id=request["id"], result=result)
"""


@pytest.mark.parametrize(("era", "lists"), [("legacy", "1"), ("modern", "2")])
async def test_a_process_that_speaks_one_version_and_changes_its_tools(pool, era, lists):
    target = Target(command=(sys.executable, "-c", BY_HAND, era))
    for _ in range(2):
        assert [tool.name for tool in (await pool.list_tools(target)).tools] == ["first"]
    assert await use(pool, target, WRITE, "a") == lists
    assert [tool.name for tool in (await pool.list_tools(target)).tools] == ["second"]


async def test_a_process_that_never_answers_is_ended(tmp_path):
    target = Target(command=("sh", "-c", "echo $$ >pid; cat >/dev/null"), cwd=tmp_path)
    async with pooled(mcp_timeout_seconds=0.3) as pool:
        with pytest.raises(ServerDown, match=r"did not answer within 0\.3 s"):
            await pool.list_tools(target)
        await until(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())))


async def test_a_hung_server_is_given_up_on_and_taken_back(shop, monkeypatch):
    monkeypatch.setattr(pool_module, "SHORT_WAIT_SECONDS", 0)
    async with pooled(mcp_timeout_seconds=1) as pool:
        await use(pool, shop, READ, "a")
        shop.frozen = True
        with pytest.raises(ServerDown, match="did not answer"):
            await pool.list_tools(Target(shop.url))
        shop.frozen = False
        # Known to be hung, it is not waited for. The attempt goes on, and a later caller gains.
        with pytest.raises(ServerDown, match="did not answer"):
            await pool.list_tools(Target(shop.url))
        monkeypatch.undo()
        assert await eventually_listed(pool, Target(shop.url))


async def test_a_busy_server_keeps_its_tools_and_its_call(shop, pool, monkeypatch):
    monkeypatch.setattr(pool_module, "SHORT_WAIT_SECONDS", 0.01)
    tools = await pool.list_tools(Target(shop.url))
    call = asyncio.create_task(use(pool, shop, WRITE, "hold"))
    await until(lambda: shop.calls)
    shop.frozen = True
    assert await pool.list_tools(Target(shop.url)) is tools
    shop.release.set()
    shop.frozen = False
    assert await call == "shop: buy hold"


@pytest.mark.parametrize(("status", "sent"), [(401, False), (429, False), (502, True)])
async def test_an_http_error_is_named_and_not_retried(shop, pool, status, sent):
    await use(pool, shop, READ, "a")
    refused = []
    shop.intercept = lambda _, headers: (
        "content-length" in headers and not refused.append(1) and Response(status_code=status)
    )
    with pytest.raises(ServerDown, match=f"answered HTTP {status}") as down:
        await use(pool, shop, WRITE, "b")
    assert (down.value.sent, len(refused)) == (sent, 1)


async def test_a_page_that_is_no_mcp_server_is_explained(shop, pool):
    shop.intercept = lambda *_: Response("<html>", media_type="text/html")
    with pytest.raises(ServerDown, match="text/html"):
        await pool.list_tools(Target(shop.url))


async def test_an_adopted_server_s_compressed_answer_is_refused(shop, pool):
    shop.intercept = lambda *_: Response(b"", headers={"content-encoding": "gzip"})
    with pytest.raises(ServerDown, match="compressed"):
        await pool.list_tools(Target(shop.url, allowed_hosts=("127.0.0.1",)))


async def test_credentials_do_not_follow_a_redirect_to_another_origin(shop, pool):
    with Shop() as other:
        shop.intercept = lambda *_: RedirectResponse(other.url)
        with pytest.raises(ServerDown, match="not followed"):
            await pool.list_tools(Target(shop.url, headers=(("x-key", "k"),)))
        assert not other.requests


async def test_an_answer_past_the_limit_is_refused(shop):
    async with pooled(max_request_bytes=5000) as pool:
        with pytest.raises(ServerDown, match="over 5000 bytes"):
            await use(pool, shop, WRITE, "x" * 6000)
        assert await use(pool, shop, WRITE, "a") == "shop: buy a"


async def test_unused_connections_are_closed(monkeypatch):
    def ended():
        return [h.get("x-key") for h in shop.requests if h["method"] == "DELETE"]

    with Shop(legacy=True) as shop:
        async with pooled(mcp_idle_seconds=0.05) as pool:
            await use(pool, shop, READ, "a")
            await until(ended)
            assert await use(pool, shop, READ, "b") == "shop: price b"
        shop.requests.clear()
        monkeypatch.setattr(pool_module, "MAX_IDLE", 2)
        async with pooled() as pool:
            for key in "abac":
                await use(pool, Target(shop.url, headers=(("x-key", key),)), READ, key)
            await until(lambda: ended() == ["b"])
