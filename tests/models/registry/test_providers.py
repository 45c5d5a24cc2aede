"""Which provider a name leads to, and with what address and key."""

import json
import subprocess
import sys

import pytest
from pydantic import ValidationError

from perdure.core.errors import ConfigError, ModelError
from perdure.core.settings import Settings
from perdure.models.providers import find_providers
from tests.models.registry.helpers import ask, refusing, web_server
from tests.support import free_port

GATEWAY = '[providers.gateway]\nbase_url = "http://127.0.0.1:1/v1"\nmodel = "house"\n'
VERTEX = {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_CLOUD_PROJECT": "shop"}


def ollama(*names):
    return web_server(lambda request: (200, {"data": [{"id": name} for name in names] or None}))


async def test_auto_takes_the_first_configured_provider(models):
    with ollama("nomic-embed-text:latest", "qwen3:8b", "llama3.2:latest") as server:
        order = [
            ({"OPENAI_API_KEY": "k"}, "openai/gpt-6-luna"),
            (VERTEX, "google-vertex/gemini-3.5-flash-lite"),
            ({"GEMINI_API_KEY": "k"}, "google/gemini-3.5-flash-lite"),
            ({"GOOGLE_API_KEY": "k"}, "google/gemini-3.5-flash-lite"),
            ({"ANTHROPIC_API_KEY": "k"}, "anthropic/claude-haiku-5-5"),
            ({"OLLAMA_HOST": server.url}, "ollama/qwen3:8b"),
            ({}, "local/ibm-granite/granite-4.0-350m"),
        ]
        environ = {name: value for variables, _ in order for name, value in variables.items()}
        assert await models(GATEWAY, **environ).name() == "gateway/house"
        for variables, expected in order:
            assert await models(**environ).name() == expected
            environ |= dict.fromkeys(variables, " ")  # As an unfilled line in .env.
        assert [request.path for request in server.requests] == ["/v1/models"]


async def test_start_up_says_what_auto_is_and_what_it_passed_over(models):
    registry = models(GATEWAY + 'api_key_env = "GATEWAY_KEY"', ANTHROPIC_API_KEY="k")
    assert await registry.prepare(["auto", "auto", "anthropic/claude-x", "openai/gpt-5.4"]) == [
        "Model auto is anthropic/claude-haiku-5-5.",
        "Model auto passed over gateway: set GATEWAY_KEY.",
        "Cannot use the model openai/gpt-5.4: set OPENAI_API_KEY.",
    ]


def test_start_up_loads_no_heavy_library(tmp_path):
    script = """
import asyncio, pathlib, sys
from perdure.core.settings import Settings
from perdure.models.registry import Models
models = Models(Settings(), {"OPENAI_API_KEY": "k"}, pathlib.Path())
print(*asyncio.run(models.prepare(["auto", "smart"])))
print({"genai_prices", "google.auth", "numpy", "xllamacpp", "huggingface_hub"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() == [
        "Model auto is openai/gpt-6-luna. Model smart is openai/gpt-6.2-sol.",
        "set()",
    ]


async def test_anthropic_on_vertex_is_chosen_only_by_name(models):
    toml = '[providers.anthropic-vertex]\nmodel = "claude-sonnet-4-6"'
    registry = models(toml, ANTHROPIC_VERTEX_PROJECT_ID="shop", GOOGLE_CLOUD_PROJECT="shop")
    assert (await registry.name("auto")).startswith("local/")
    assert (await registry.name("smart")).startswith("local/")
    assert await registry.name("anthropic-vertex/claude-x") == "anthropic-vertex/claude-x"


async def test_auto_uses_the_fast_model_listed_for_its_provider(models):
    toml = '[models]\nfast = "anthropic/claude-x"\n"openai/gpt-x" = {roles = ["fast"]}'
    assert await models(toml, OPENAI_API_KEY="k", ANTHROPIC_API_KEY="k").name() == "openai/gpt-x"


async def test_without_the_local_extra_the_error_names_each_way(models, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ConfigError) as caught:
        await models().get()
    for way in (
        *("OPENAI_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
        *("OLLAMA_HOST", "[providers.NAME]", "pip install 'gguf>=", "'xllamacpp>="),
    ):
        assert way in caught.value.message
    assert await models().prepare(["auto"]) == [caught.value.message]
    with pytest.raises(ConfigError, match=r"pip install .*xllamacpp"):
        await models().get("local/owner/repository")


@pytest.mark.parametrize(
    ("name", "prefix", "path", "header"),
    [
        ("openai/m", "OPENAI", "/chat/completions", "authorization"),
        ("openai-chat/m", "OPENAI", "/chat/completions", "authorization"),
        ("openai-responses/m", "OPENAI", "/responses", "authorization"),
        ("anthropic/m", "ANTHROPIC", "/v1/messages", "x-api-key"),
        ("google/m", "GEMINI", "/v1beta/models/m:streamGenerateContent?alt=sse", "x-goog-api-key"),
    ],
)
async def test_a_prefix_reads_its_usual_variables(models, name, prefix, path, header):
    with web_server(refusing) as server:
        url_variable = f"{prefix}_BASE_URL".replace("GEMINI", "GOOGLE_GEMINI")
        registry = models(**{url_variable: f"{server.url}/", f"{prefix}_API_KEY": "secret\n"})
        with pytest.raises(ModelError, match="Seen"):
            await ask(await registry.get(name))
    assert server.requests[0].path == path
    assert server.requests[0].headers[header].removeprefix("Bearer ") == "secret"


def test_openai_itself_is_asked_over_responses():
    provider = find_providers(Settings(), {"OPENAI_API_KEY": "k"})["openai"]
    assert (provider.api, provider.base_url) == ("openai-responses", "https://api.openai.com/v1")


async def test_a_gateway_takes_nested_names_and_only_its_own_key(models, model):
    toml = f'[providers.gateway]\nbase_url = "{model.url}"\napi_key_env = "GATEWAY_KEY"\n'
    toml += f'[providers.open]\nbase_url = "{model.url}"'
    registry = models(toml, GATEWAY_KEY="own", OPENAI_API_KEY="other", ANTHROPIC_API_KEY="other")
    reply = await ask(await registry.get("gateway/anthropic/claude-sonnet-4-6"))
    assert (reply.model, reply.close().text) == ("gateway/anthropic/claude-sonnet-4-6", "OK")
    assert model.last.body["model"] == "anthropic/claude-sonnet-4-6"
    assert model.last.headers["authorization"] == "Bearer own"
    await ask(await registry.get("open/m"))
    assert "authorization" not in model.last.headers


async def test_a_gateway_speaks_the_format_that_it_states(models):
    with web_server(refusing) as server:
        toml = f'[providers.g]\napi = "anthropic"\nbase_url = "{server.url}"\n'
        with pytest.raises(ModelError, match="Seen"):
            await ask(await models(toml + "max_output_tokens = 777").get("g/claude-sonnet-4-6"))
    assert server.requests[0].path == "/v1/messages"
    assert json.loads(server.requests[0].body)["max_tokens"] == 777


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("box", "http://box:11434/v1"),
        ("box:80/ollama", "http://box:80/ollama/v1"),
        (":8080", "http://127.0.0.1:8080/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("http://0.0.0.0:8080", "http://127.0.0.1:8080/v1"),
        ("10.0.0.0", "http://10.0.0.0:11434/v1"),
        ("[::1]", "http://[::1]:11434/v1"),
        ("https://box/v1/", "https://box/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, url):
    assert find_providers(Settings(), {"OLLAMA_HOST": host})["ollama"].base_url == url


async def test_ollama_answers_for_free_within_a_small_window(models, model):
    chosen = await models(OLLAMA_HOST=model.url.removesuffix("/v1")).get("ollama/gpt-oss:20b")
    reply = await ask(chosen)
    assert (reply.close().text, model.last.body["model"]) == ("OK", "gpt-oss:20b")
    assert (reply.usage.cost_usd, chosen.info.context_window) == (0, 4096)


async def test_an_ollama_that_is_down_or_empty_is_an_error_until_it_is_not(models):
    with pytest.raises(ConfigError, match="ollama: it gave no list of models"):
        await models(OLLAMA_HOST=f"127.0.0.1:{free_port()}").get()
    held = []
    with web_server(lambda request: (200, {"data": held or None})) as server:
        registry = models(OLLAMA_HOST=server.url)
        with pytest.raises(ConfigError, match="ollama pull"):
            await registry.get()
        held.append({"id": "qwen3"})
        assert await registry.name() == "ollama/qwen3"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gpt-5.4", "not written as provider/model"),
        ("openai/", "not written as provider/model"),
        ("opnai/gpt-5.4", r"unknown provider. Add \[providers.opnai\]"),
        ("google/../files", "holds `..`"),
        ("google/m?key=1", "holds `..`"),
        ("google/m", "set GEMINI_API_KEY"),
        ("google-vertex/m", "set GOOGLE_CLOUD_PROJECT"),
        ("anthropic/m", "begin ANTHROPIC_BASE_URL with http"),
        ("local/missing.gguf", "there is no file .*missing.gguf"),
        ("local/a\0b", "there is no file"),
    ],
)
async def test_a_name_that_cannot_be_used_says_why(models, name, message):
    with pytest.raises(ConfigError, match=message):
        await models(ANTHROPIC_BASE_URL="proxy:8080").get(name)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('providers.g.model = "m"', "needs a base_url"),
        ('providers.g.base_url = "box:80"', "must start with http"),
        ('providers."a/b".base_url = "http://box"', "cannot hold a slash"),
        ('providers.openai.api_key_env = "sk-proj-123"', "not the key itself"),
        ('providers.google-vertex.api = "google"', "one format"),
        ('providers.local.api = "google"', "must be one of"),
        ('providers.google.model = "a?b"', "providers.google.model"),
        ('models.auto = "openai/m"', "the name is taken"),
        ('models.fast = "nobody/m"', "unknown provider"),
        ('models.mini.roles = ["fast"]', "not written as provider/model"),
        ('models."openai/m".roles = ["quick"]', "'fast' or 'smart'"),
    ],
)
async def test_a_table_that_could_never_be_used_is_refused(models, toml, message):
    with pytest.raises(ValidationError, match=message):
        models(toml)
