"""The local model: finding, downloading, serving and ending it."""

import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress

import httpx
import psutil
import pytest

from perdure.core.errors import ConfigError, ModelError
from perdure.core.messages import Message
from perdure.core.model import SystemPart
from perdure.core.tools import Tool
from perdure.models.local.server import local_server, stop_all
from perdure.models.local.source import DEFAULT_MODEL
from perdure.models.local.weights import choose_files, fetch
from tests.models.registry.helpers import ask, web_server
from tests.support import wait_for

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = Tool("get_weather", "Get the current weather for a city.", CITY)
FILES = ["README.md", "m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf"]
PARTS = ["q6/m-Q6_K-00001-of-00002.gguf", "q6/m-Q6_K-00002-of-00002.gguf"]


@pytest.fixture(scope="module", autouse=True)
def _end_children():
    yield
    stop_all()


@pytest.fixture(scope="module")
def gguf():
    return fetch(DEFAULT_MODEL)


@pytest.fixture
def hub(tmp_path):
    """Stands in for Hugging Face. Each file of `owner/tiny` holds its own name."""

    def answer(request):
        if request.path.startswith("/api/models/owner/tiny/tree/"):
            return 200, [{"type": "file", "path": n, "size": 1, "oid": "1"} for n in FILES + PARTS]
        name = request.path.partition("/owner/tiny/resolve/main/")[2]
        if not name or name in server.broken:
            return 404, b"", {"x-error-code": "EntryNotFound" if name else "RepoNotFound"}
        return 200, name.encode(), {"etag": "1" * 40, "x-repo-commit": "2" * 40}

    with web_server(answer) as server:
        server.broken = []
        server.environ = {"HF_ENDPOINT": server.url, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        server.environ |= {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        yield server


def fetch_in_a_terminal(source, environ):
    """Returns the path, which is empty after a failure, and what the terminal showed."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    script = f"from perdure.models.local.weights import fetch; print(fetch({source!r}))"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | environ,
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as output:
            while chunk := output.read(4096):
                shown += chunk
        return process.stdout.read().strip(), shown.decode()


def test_a_repository_is_downloaded_once_with_progress_and_only_used_whole(hub):
    hub.broken = PARTS[1:]
    path, shown = fetch_in_a_terminal("owner/tiny:Q6_K", hub.environ)
    assert (path, "100%" in shown, "This happens once" in shown) == ("", True, True)

    hub.broken = []
    path, _ = fetch_in_a_terminal("owner/tiny:Q6_K", hub.environ)
    assert path.endswith(PARTS[0])
    assert os.path.exists(path.replace(PARTS[0], PARTS[1]))
    downloads = [r.path for r in hub.requests if r.method == "GET" and "/resolve/" in r.path]
    assert downloads == [f"/owner/tiny/resolve/main/{part}" for part in PARTS]

    hub.requests.clear()
    assert fetch_in_a_terminal("owner/tiny:Q6_K", hub.environ) == (path, "")
    assert not hub.requests


@pytest.mark.parametrize(
    ("names", "wanted", "expected"),
    [
        (FILES, "", ["m-Q4_K_M.gguf"]),
        (FILES, "f16", ["m-F16.gguf"]),
        (FILES, "m-Q8_0.gguf", ["m-Q8_0.gguf"]),
        (["m-BF16.gguf", "m-F16.gguf"], "F16", ["m-F16.gguf"]),
        (PARTS, "", PARTS),
    ],
)
def test_the_file_of_a_repository_is_chosen_by_name(names, wanted, expected):
    assert choose_files(names, wanted) == expected


def test_a_repository_without_the_file_says_what_it_has():
    with pytest.raises(ValueError, match=r"no file matches 'Q2'.*m-Q8_0"):
        choose_files(FILES, "Q2")
    with pytest.raises(ValueError, match="no GGUF file"):
        choose_files(["model.safetensors"], "")


async def test_a_model_that_cannot_start_says_why(models, hub, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    registry = models(**hub.environ)
    absent, other, cut = await registry.prepare(
        ["local/owner/absent", "local/owner/tiny", "local/cut.gguf"]
    )
    assert "owner/absent could not start" in absent and "Not Found" in absent
    assert other.endswith("m-Q4_K_M.gguf is not a GGUF file")
    assert "cut.gguf could not start" in cut and "damaged" in cut


async def test_a_shared_server_loads_only_the_models_that_its_operator_named(models):
    registry = models('auth = "keys"\nmodels.mine = "local/owner/listed"')
    assert await registry.name("local/owner/listed") == "local/owner/listed"
    assert await registry.name("auto") == f"local/{DEFAULT_MODEL}"
    for name in ("local/owner/other", f"local/{__file__}"):
        with pytest.raises(ConfigError, match=r"list it under \[models\]"):
            await registry.get(name)


async def test_so_does_a_host_that_names_its_users(models):
    registry = models()
    assert await registry.name("local/owner/other") == "local/owner/other"
    with pytest.raises(ConfigError, match=r"list it under \[models\]"):
        await registry.get("local/owner/other", "acme")


@pytest.mark.local_model
@pytest.mark.usefixtures("gguf")
class TestTheDefaultModel:
    async def test_start_up_names_it_and_its_limits(self, models):
        named, warning = await models().prepare(["auto"])
        assert named == f"Model auto is local/{DEFAULT_MODEL}."
        assert "not fit for production" in warning and "OPENAI_API_KEY" in warning

    @pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
    async def test_it_calls_a_tool_and_uses_the_result(self, models, api):
        model = await models(f'providers.local.api = "{api}"').get()
        fields = {"tools": [WEATHER], "system": [SystemPart("Be brief.")]}
        fields |= {"max_output_tokens": 60}
        question = Message("user", "What is the weather in Oslo?")
        reply = await ask(model, question, **fields)
        [call] = reply.close().tool_calls
        assert (call.name, json.loads(call.arguments)) == ("get_weather", {"city": "Oslo"})
        assert reply.usage.output_tokens and (reply.usage.cost_usd, reply.warnings) == (0, [])
        result = Message("tool", "17 degrees", tool_call_id=call.id)
        assert "17" in (await ask(model, question, reply.close(), result, **fields)).close().text

    @pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
    async def test_it_follows_a_schema_or_does_not_claim_to(self, models, api):
        model = await models(f'providers.local.api = "{api}"').get()
        question = Message("user", "What is the capital of France?")
        system = [SystemPart("Be brief.")]
        reply = await ask(model, question, system=system, output_schema=CITY, max_output_tokens=20)
        assert "Paris" in reply.close().text
        assert reply.close().text.startswith("{") == model.info.structured_output

    async def test_a_prompt_beyond_its_window_is_an_overflow(self, models):
        model = await models().get()
        with pytest.raises(ModelError) as caught:
            await ask(model, Message("user", "word " * model.info.context_window))
        assert caught.value.code == "context_overflow"

    async def test_it_wants_its_key_and_comes_back_after_a_crash(self, models):
        model = await models().get()
        child = local_server(DEFAULT_MODEL, model.info.context_window, {})
        url = await child.url()
        assert httpx.post(f"{url}/v1/chat/completions", json={}).status_code == 401
        assert (await ask(model, max_output_tokens=1)).usage.output_tokens == 1
        child.process.kill()
        child.process.wait()
        assert (await ask(model, max_output_tokens=1)).usage.output_tokens == 1


@pytest.mark.local_model
def test_any_gguf_is_served_by_a_child_that_dies_with_its_parent(gguf, tmp_path):
    (tmp_path / "my model.gguf").symlink_to(gguf)
    script = """
import asyncio, pathlib
from perdure.core.agent import ModelPolicy
from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.reply import Reply
from perdure.core.settings import Settings
from perdure.models.registry import Models

async def main():
    models = Models(Settings(providers={"local": {"context_window": 512}}), {}, pathlib.Path.cwd())
    model = await models.resolve("local/my model.gguf", policy=ModelPolicy(), user=LOCAL_USER)
    question = Message("user", "What is the capital of France?")
    await model.stream(ModelRequest([question], max_output_tokens=12), reply := Reply())
    print(repr(reply.close().text), flush=True)
    await asyncio.Future()

asyncio.run(main())
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as parent:
        try:
            assert "Paris" in parent.stdout.readline()
            [child] = psutil.Process(parent.pid).children()
        finally:
            parent.send_signal(signal.SIGKILL)

    def ended():
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(ended)
