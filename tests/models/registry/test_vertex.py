"""Vertex AI with a service account whose token endpoint is ours."""

import asyncio
import json
from urllib.parse import parse_qs

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from perdure.core.errors import ModelError
from perdure.core.settings import Settings
from perdure.models.providers import find_providers
from perdure.models.vertex import VertexTokens
from tests.models.registry.helpers import ask, web_server
from tests.models.wire.dialects import stream
from tests.support import free_port

pytestmark = pytest.mark.filterwarnings("error:.*load_credentials_from")

GEMINI = "google-vertex/gemini-3.8-flash"
PLACE = "/v1/projects/shop/locations/europe-west4/publishers"


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def tokens():
    def answer(request):
        token = {"access_token": f"token-{len(server.requests)}", "expires_in": server.lifetime}
        return server.refusal or (200, token)

    with web_server(answer) as server:
        server.lifetime, server.refusal = 3600, None
        yield server


@pytest.fixture
def api():
    def answer(request):
        frames = stream("anthropic" if "/anthropic/" in request.path else "google", "Hi")
        return 200, b"".join(frames), {"content-type": "text/event-stream"}

    with web_server(answer) as server:
        yield server


@pytest.fixture
def account(key, tokens):
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        "type": "service_account",
        "project_id": "shop",
        "client_email": "agent@shop.example",
        "private_key": pem.decode(),
        "token_uri": f"{tokens.url}/token",
    }


@pytest.fixture
def vertex(models, tmp_path, account, api):
    (tmp_path / "key.json").write_text(json.dumps(account))
    environ = {
        "GOOGLE_APPLICATION_CREDENTIALS": "key.json",  # As in .env: relative to the project.
        "GOOGLE_CLOUD_PROJECT": "shop",
        "GOOGLE_CLOUD_LOCATION": "europe-west4",
        "GOOGLE_VERTEX_BASE_URL": api.url,
        "ANTHROPIC_VERTEX_BASE_URL": f"{api.url}/v1",
    }
    return lambda toml="", **changes: models(toml, **environ | changes)


async def test_both_publishers_answer_on_one_token(vertex, tokens, api, key):
    registry = vertex()
    names = [GEMINI, "anthropic-vertex/claude-sonnet-4-5@20250929"]
    chosen = [await registry.get(name, residency="europe") for name in names]
    replies = await asyncio.gather(*map(ask, chosen * 2))
    assert all(reply.close().text == "Hi" and reply.usage.cost_usd for reply in replies)
    assert {request.path for request in api.requests} == {
        f"{PLACE}/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
        f"{PLACE}/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict",
    }
    assert {request.headers["authorization"] for request in api.requests} == {"Bearer token-1"}
    [grant] = tokens.requests
    assertion = parse_qs(grant.body.decode())["assertion"][0]
    claims = jwt.decode(assertion, key.public_key(), ["RS256"], options={"verify_aud": False})
    assert claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"


async def test_a_token_is_renewed_before_it_expires(vertex, tokens, api):
    model = await vertex().get(GEMINI)
    for tokens.lifetime in (60, 3600, 3600):
        await ask(model)
    sent = [request.headers["authorization"] for request in api.requests]
    assert sent == ["Bearer token-1", "Bearer token-2", "Bearer token-2"]


async def test_the_credentials_that_gcloud_saved_are_used(vertex, account, tmp_path, monkeypatch):
    (tmp_path / "application_default_credentials.json").write_text(json.dumps(account))
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    model = await vertex(GOOGLE_APPLICATION_CREDENTIALS="").get(GEMINI)
    assert (await ask(model)).close().text == "Hi"


async def test_a_refused_grant_gives_its_cause_and_is_tried_again(vertex, tokens):
    model = await vertex().get(GEMINI)
    tokens.refusal = 400, {"error": "invalid_grant", "error_description": "Account disabled"}
    with pytest.raises(ModelError, match=r"Account disabled.*GOOGLE_APPLICATION") as caught:
        await ask(model)
    assert caught.value.code == "model_auth"
    tokens.refusal = None
    assert (await ask(model)).close().text == "Hi"


async def test_a_role_falls_back_while_no_token_can_be_had(vertex, account, tmp_path, model):
    account["token_uri"] = f"http://127.0.0.1:{free_port()}/token"
    (tmp_path / "key.json").write_text(json.dumps(account))
    toml = f'[providers]\ngoogle-vertex = {{}}\nb = {{base_url = "{model.url}", model = "m"}}'
    role = await vertex(toml).get("smart")
    assert (role.info.name, (await ask(role)).model) == (GEMINI, "b/m")


@pytest.mark.parametrize("spoilt", ["missing", "folder", "text", "list", "no key", "bad key"])
async def test_a_bad_key_file_is_named(vertex, account, tmp_path, tokens, spoilt):
    path = tmp_path / "other.json"
    texts = {
        "text": "{not JSON",
        "list": "[]",
        "no key": '{"type": "service_account"}',
        "bad key": json.dumps(account | {"private_key": "cut short"}),
    }
    if spoilt in texts:
        path.write_text(texts[spoilt])
    elif spoilt == "folder":
        path.mkdir()
    with pytest.raises(ModelError, match=r"other\.json") as caught:
        await ask(await vertex(GOOGLE_APPLICATION_CREDENTIALS=str(path)).get(GEMINI))
    assert (caught.value.code, tokens.requests) == ("model_auth", [])


async def test_a_federated_identity_is_exchanged_for_a_token(vertex, tokens, api, tmp_path):
    (tmp_path / "identity").write_text("from-the-cluster")
    federated = {
        "type": "external_account",
        "audience": "pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{tokens.url}/token",
        "credential_source": {"file": str(tmp_path / "identity")},
    }
    (tmp_path / "key.json").write_text(json.dumps(federated))
    await ask(await vertex().get(GEMINI))
    assert parse_qs(tokens.requests[0].body.decode())["subject_token"] == ["from-the-cluster"]
    assert api.requests[0].headers["authorization"] == "Bearer token-1"


def test_every_other_kind_of_key_file_is_read(account, tmp_path):
    person = {"client_id": "c", "client_secret": "s", "refresh_token": "r", "token_url": "t"}
    outside = {"type": "external_account", "audience": "a", "subject_token_type": "t"}
    url = f"https://127.0.0.1:{free_port()}/serviceAccounts/b@shop.example:generateAccessToken"
    as_another = {"source_credentials": account, "service_account_impersonation_url": url}
    amazon = {"environment_id": "aws1", "regional_cred_verification_url": "u"}
    kinds = {
        "oauth2.credentials": {"type": "authorized_user"},
        "auth.external_account_authorized_user": {"type": "external_account_authorized_user"},
        "auth.impersonated_credentials": {"type": "impersonated_service_account", **as_another},
        "auth.aws": outside | {"credential_source": amazon},
        "auth.pluggable": outside | {"credential_source": {"executable": {"command": "true"}}},
    }
    for module, info in kinds.items():
        (tmp_path / "key.json").write_text(json.dumps(person | info))
        # Only read, since some of these would ask Google or Amazon for their token.
        read = VertexTokens(tmp_path, {"GOOGLE_APPLICATION_CREDENTIALS": "key.json"})._load()
        assert type(read).__module__ == f"google.{module}"


async def test_a_key_file_with_a_byte_order_mark_works(vertex, account, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(account), encoding="utf-8-sig")
    assert (await ask(await vertex().get(GEMINI))).close().text == "Hi"


@pytest.mark.parametrize("region", ["global", "us", "eu", "europe-west4"])
def test_the_address_is_the_one_that_the_official_client_uses(region):
    from anthropic import AnthropicVertex

    environ = {"ANTHROPIC_VERTEX_PROJECT_ID": "own", "GOOGLE_CLOUD_PROJECT": "shop"}
    provider = find_providers(Settings(), environ | {"CLOUD_ML_REGION": region})["anthropic-vertex"]
    with AnthropicVertex(region=region, project_id="own", access_token="t") as official:
        assert provider.base_url == f"{official.base_url}projects/own/locations/{region}"
