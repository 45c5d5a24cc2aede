"""Connections, waits and proxies, which all formats share."""

import asyncio
import json
import time
import zlib
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from perdure.core.errors import ModelError
from perdure.core.reply import Reply
from perdure.models import http
from tests.models.wire.dialects import error_event, refusal, stream
from tests.models.wire.provider import CUT, HANG, KEY, Answer, Provider, Result, result
from tests.support import free_port

CHAT = "openai-chat"
OK = stream(CHAT, "OK")


@pytest.fixture
def api():
    return CHAT


@pytest.fixture
def waits(provider, monkeypatch):
    """The pauses between attempts, which are recorded and not waited out."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(http, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    monkeypatch.setattr(http, "FIRST_BACKOFF_SECONDS", 0.5)
    return asked


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry_After": "7"}, 7),
        ({"Retry_After": "2", "Retry_After_Ms": "1500"}, 1.5),
        ({"Retry_After": "-3"}, 0),
        ({"Retry_After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
    ],
)
async def test_retry_after_is_honoured(provider, waits, headers, seconds):
    provider.play(refusal(CHAT, 429, **headers), OK)
    assert (await provider.ask()).message.text == "OK"
    assert waits == [seconds]


async def test_retry_after_may_be_a_date(provider, waits):
    provider.play(refusal(CHAT, 503, Retry_After=formatdate(time.time() + 50, usegmt=True)), OK)
    await provider.ask()
    assert 30 < waits[0] <= 50


async def test_gemini_names_its_wait_in_the_body(provider, waits):
    retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "12.5s"}
    body = {"error": {"code": 429, "message": "Quota exceeded.", "details": [retry]}}
    provider.play(Answer([json.dumps(body).encode()], 429, "application/json"), OK)
    await provider.ask()
    assert waits == [12.5]


async def test_without_a_usable_header_the_waits_double(provider, waits):
    provider.connect(retries=3)
    provider.play(*[refusal(CHAT, 500, Retry_After="soon")] * 3, OK)
    await provider.ask()
    assert [0.25 <= wait / 2**number <= 0.5 for number, wait in enumerate(waits)] == [True] * 3


async def test_a_very_long_wait_fails_at_once_and_says_so(provider, waits):
    provider.play(refusal(CHAT, 429, Retry_After="3600"))
    with pytest.raises(ModelError, match="a wait of 3600 seconds") as raised:
        await provider.ask()
    assert (raised.value.code, waits) == ("model_unavailable", [])


async def test_cancelling_ends_a_wait(provider):
    provider.play(refusal(CHAT, 429, Retry_After="50"))
    asking = asyncio.create_task(provider.ask())
    while not provider.requests:
        await asyncio.sleep(0.005)
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert len(provider.requests) == 1


async def test_silence_before_the_answer_is_retried(provider):
    provider.connect(idle_seconds=0.4)
    provider.play([HANG], OK)
    assert (await provider.ask()).message.text == "OK"
    await asyncio.wait_for(provider.hung_up.wait(), 10)


@pytest.mark.parametrize("streamed", [True, False])
async def test_an_answer_may_outlast_the_idle_timeout_while_it_keeps_coming(provider, streamed):
    provider.connect(retries=0, idle_seconds=0.6)
    whole = json.dumps({"choices": [{"message": {"content": "OK"}}]}).encode()
    if streamed:
        provider.play([b": thinking\n\n", 0.05] * 16 + OK)
    else:
        provider.play(Answer([b"\n", 0.05] * 16 + [whole], content_type="application/json"))
    assert (await provider.ask()).message.text == "OK"


@pytest.mark.parametrize("compressed", [False, True])
async def test_a_long_answer_that_follows_a_pause_arrives_whole(provider, compressed):
    deltas = [f"{number:0300}" for number in range(4000)]
    first, *rest = stream(CHAT, deltas)
    chunks, headers = [first, b"".join(rest)], {}
    if compressed:
        packer, headers = zlib.compressobj(wbits=31), {"Content-Encoding": "gzip"}
        chunks = [packer.compress(first) + packer.flush(zlib.Z_SYNC_FLUSH), chunks[1]]
        chunks[1] = packer.compress(chunks[1]) + packer.flush()
    provider.play(Answer([chunks[0], 0.02, chunks[1]], headers=headers))
    assert "".join((await provider.ask()).deltas()) == "".join(deltas)


async def test_a_late_error_is_not_hidden_by_the_hang_up_after_it(provider):
    provider.connect(retries=0)
    provider.play([OK[0], 0.02, error_event(CHAT, "Overloaded"), OK[1], CUT])
    got = result()
    with pytest.raises(ModelError, match="Overloaded"):
        await provider.ask(into=got)
    assert not got.events


async def test_nothing_is_read_after_a_cancel(provider):
    role, one, *rest = stream(CHAT, ["One", "Two"])
    provider.play([role, 0.02, one, 0.02, *rest])  # What arrives together is read together.
    got = Result(Reply(lambda event: (got.events.append(event), asking.cancel())), [])
    asking = asyncio.create_task(provider.ask(into=got))
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert got.deltas() == ["One"]
    assert not [task for task in asyncio.all_tasks() if "_read_events" in repr(task)]


async def test_steps_share_a_connection(provider):
    provider.play([OK[0], 0.02, *OK[1:]], refusal(CHAT, 500), OK)
    await provider.ask()
    await provider.ask()
    assert len({request.port for request in provider.requests}) == 1


async def test_a_body_that_never_ends_does_not_hold_up_a_finished_answer(provider):
    provider.play([*OK, HANG])
    assert (await provider.ask()).message.text == "OK"
    await asyncio.wait_for(provider.hung_up.wait(), 10)


async def test_a_dropped_connection_is_dialled_again_once_for_free(provider):
    provider.connect(retries=0)
    provider.play([CUT], OK, [CUT], [CUT])
    assert (await provider.ask()).message.text == "OK"
    with pytest.raises(ModelError, match="closed the connection"):
        await provider.ask()
    assert len(provider.requests) == 4


async def test_more_streams_than_a_usual_pool_holds_are_open_at_once(provider):
    provider.checked = False
    provider.play(*[[HANG]] * 120)
    asking = [asyncio.create_task(provider.ask()) for _ in range(120)]
    async with asyncio.timeout(30):
        while provider.answers:
            await asyncio.sleep(0.01)
    for task in asking:
        task.cancel()
    await asyncio.wait(asking)
    assert len({request.port for request in provider.requests}) == 120


async def test_a_closed_port_is_named_without_the_secrets_in_its_url(provider):
    address = f"127.0.0.1:{free_port()}"
    provider.connect(base_url=f"http://me:hunter2@{address}/v1?key=hunter3", api_key=None)
    with pytest.raises(ModelError, match=f"could not connect to {address}") as raised:
        await provider.ask()
    assert raised.value.code == "model_unavailable"
    assert "hunter" not in raised.value.message


async def test_https_to_a_plain_server_is_explained(provider):
    provider.connect(base_url=provider.url.replace("http:", "https:"), retries=0)
    with pytest.raises(ModelError, match=r"could not connect.*SSL"):
        await provider.ask()


@pytest.mark.parametrize("url", ["localhost:8080", "http://[", "ftp://127.0.0.1", ""])
async def test_a_bad_base_url_is_named(provider, url):
    provider.connect(base_url=url)
    with pytest.raises(ModelError, match="base URL of acme/"):
        await provider.ask()


async def test_a_pasted_key_is_trimmed_and_a_broken_one_is_not_shown(provider):
    provider.connect(api_key=f" {KEY}\r\n")
    provider.play(OK)
    await provider.ask()
    assert provider.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    provider.connect(api_key="first-half\nsecond-half")
    with pytest.raises(ModelError, match="cannot be sent over HTTP") as raised:
        await provider.ask()
    assert "half" not in raised.value.message


async def test_a_redirect_does_not_take_the_key_elsewhere(provider):
    async with Provider(CHAT) as elsewhere:
        provider.play(Answer([b""], 307, headers={"Location": elsewhere.url}))
        with pytest.raises(ModelError, match=r"HTTP 307.*base URL"):
            await provider.ask()
    assert not elsewhere.requests


async def test_an_error_page_is_not_quoted(provider):
    provider.connect(retries=0)
    provider.play(Answer([b"<html><h1>Oops</h1></html>"], 502, "text/html"))
    with pytest.raises(ModelError, match=r"is unavailable: Bad Gateway \(HTTP 502\)\.$"):
        await provider.ask()


async def test_an_endless_event_is_refused(provider, monkeypatch):
    monkeypatch.setattr("perdure.models.sse.MAX_EVENT_BYTES", 1 << 20)
    provider.play([b"data: ", *[b"x" * 65536] * 17, HANG])
    with pytest.raises(ModelError, match="over 1 MiB"):
        await provider.ask()


async def test_the_proxy_variables_are_followed_except_for_loopback(provider, monkeypatch):
    async with Provider(CHAT) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removeprefix("http://"))
        proxy.play(stream(CHAT, "Proxied"))
        provider.play(stream(CHAT, "Direct"))
        assert (await provider.ask()).message.text == "Direct"
        provider.connect(base_url="http://model.invalid/v1")
        assert (await provider.ask()).message.text == "Proxied"
    assert proxy.requests[0].headers["Host"] == "model.invalid"


async def test_no_proxy_is_followed(provider, monkeypatch):
    monkeypatch.setattr(http, "LOOPBACK", ())
    async with Provider(CHAT) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        provider.play(OK)
        await provider.ask()
    assert not proxy.requests
