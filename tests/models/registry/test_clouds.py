"""Azure, Bedrock, extra headers and private certificate authorities, against local servers."""

import hashlib
import hmac
import ipaddress
import re
import ssl
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from perdure.core.errors import ConfigError, ModelError
from perdure.models.embeddings import embedder
from tests.models.registry.helpers import ask, web_server
from tests.models.wire.dialects import stream

PRINCIPAL = {"AZURE_TENANT_ID": "t1", "AZURE_CLIENT_ID": "c1", "AZURE_CLIENT_SECRET": "hush-hush"}
IAM = {"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "wJalr"}
APIS = {"responses": "openai-responses", "messages": "anthropic", "completions": "openai-chat"}


def answering(request):
    api = APIS[request.path.rpartition("/")[2]]
    return 200, b"".join(stream(api, "Hello.")), {"content-type": "text/event-stream"}


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose certificate is in the project's ca.pem."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    return context


async def test_a_private_authority_is_trusted_from_the_projects_variables(models, tls):
    with web_server(answering, tls) as server:
        toml = f'model_retries = 0\nproviders.g.base_url = "{server.url}"'
        with pytest.raises(ModelError, match=r"is not trusted.*SSL_CERT_FILE"):
            await ask(await models(toml).get("g/m"))
        with pytest.raises(ModelError, match=r"Cannot use SSL_CERT_FILE.*No such file"):
            await ask(await models(toml, SSL_CERT_FILE="lost.pem").get("g/m"))
        reply = await ask(await models(toml, SSL_CERT_FILE="ca.pem").get("g/m"))
    assert reply.close().text == "Hello."


async def test_headers_are_sent_filled_in_and_kept_out_of_errors(models):
    with web_server(lambda request: (401, {"error": request.headers["X-Key"]})) as server:
        toml = f"""[providers.anthropic]
            base_url = "{server.url}"
            headers = {{ X-Team = "support", X-Key = "v1 ${{GATE}}", Anthropic-Version = "2030" }}
        """
        with pytest.raises(ConfigError, match="set GATE"):
            await models(toml).get("anthropic/m")
        with pytest.raises(ModelError, match=r"v1 \[key]"):
            await ask(await models(toml, GATE="open-sesame").get("anthropic/m"))
    headers = server.requests[0].headers
    assert (headers["X-Team"], headers["X-Key"]) == ("support", "v1 open-sesame")
    assert headers.get_all("anthropic-version") == ["2030"]


@pytest.mark.parametrize("header", ['"a b" = "c"', 'a = "b\\nc"', 'Content-Length = "1"'])
async def test_a_header_that_cannot_be_sent_is_refused(models, header):
    with pytest.raises(ValidationError, match="headers"):
        models(f"providers.openai.headers = {{ {header} }}")


@pytest.mark.parametrize(
    "path",
    ["", "/", "/openai/v1/", "/openai/deployments/d/chat/completions?api-version=2025-01-01"],
)
async def test_azure_takes_a_key_and_any_address_that_its_portal_shows(models, path):
    with web_server(answering) as server:
        registry = models(AZURE_OPENAI_ENDPOINT=server.url + path, AZURE_OPENAI_API_KEY="a-key")
        reply = await ask(await registry.get("azure/gpt-6-luna"))
    [request] = server.requests
    assert (request.path, request.headers["api-key"]) == ("/openai/v1/responses", "a-key")
    assert "Authorization" not in request.headers
    assert reply.usage.cost_usd > 0


async def test_azure_signs_in_with_entra_once_for_many_calls(models, tls):
    def entra(request):
        if request.method == "GET":
            base = f"{authority.url}/t1"
            return 200, {
                "issuer": f"{base}/v2.0",
                "authorization_endpoint": f"{base}/authorize",
                "token_endpoint": f"{base}/token",
            }
        form = parse_qs(request.body.decode())
        if form["client_secret"] != ["hush-hush"]:
            return 401, {"error": "invalid_client", "error_description": "Wrong secret."}
        return 200, {"access_token": f"for {form['scope'][0]}", "expires_in": 3600}

    with web_server(entra, tls) as authority, web_server(answering) as server:
        places = {"AZURE_AUTHORITY_HOST": authority.url, "AZURE_OPENAI_ENDPOINT": server.url}
        environ = PRINCIPAL | places | {"SSL_CERT_FILE": "ca.pem"}
        model = await models(**environ).get("azure/mine")
        await ask(model)
        await ask(model)
        assert [request.method for request in authority.requests].count("POST") == 1
        with pytest.raises(ModelError, match=r"Wrong secret.*AZURE_CLIENT_SECRET") as refused:
            await ask(await models(**environ | {"AZURE_CLIENT_SECRET": "x"}).get("azure/mine"))
    assert refused.value.code == "model_auth"
    tokens = [request.headers["Authorization"] for request in server.requests]
    assert tokens == ["Bearer for https://cognitiveservices.azure.com/.default"] * 2


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("auto", "/anthropic/v1/messages"),
        ("bedrock/openai.gpt-6-luna", "/openai/v1/responses"),
        ("bedrock/openai.gpt-oss-120b", "/v1/chat/completions"),
    ],
)
async def test_bedrock_takes_a_key_and_speaks_each_makers_format(models, name, path):
    with web_server(answering) as server:
        registry = models(AWS_BEDROCK_BASE_URL=server.url, AWS_BEARER_TOKEN_BEDROCK="a-key")
        reply = await ask(await registry.get(name))
    [request] = server.requests
    assert (request.path, request.headers["Authorization"]) == (path, "Bearer a-key")
    assert reply.usage.cost_usd > 0


@pytest.mark.parametrize(
    ("credentials", "start"),
    [({"AWS_BEARER_TOKEN_BEDROCK": "a-key"}, "Bearer a-key"), (IAM, "AWS4-HMAC-SHA256 ")],
)
async def test_an_embedding_model_is_let_in_as_any_other(models, credentials, start):
    with web_server(lambda request: (200, {"data": [{"embedding": [1.0]}]})) as server:
        registry = models(AWS_BEDROCK_BASE_URL=server.url, AWS_REGION="eu-west-1", **credentials)
        await embedder("bedrock/vectors", registry).embed(["Tea."], query=False)
    assert server.requests[0].headers["Authorization"].startswith(start)


def signature_of(request, scope, names, secret):
    """Signature Version 4, from what arrived."""
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    body = hashlib.sha256(request.body).hexdigest()
    canonical = hashlib.sha256(f"POST\n{request.path}\n\n{headers}\n{names}\n{body}".encode())
    text = f"AWS4-HMAC-SHA256\n{request.headers['X-Amz-Date']}\n{scope}\n{canonical.hexdigest()}"
    key = f"AWS4{secret}".encode()
    for piece in (*scope.split("/"), text):
        key = hmac.digest(key, piece.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("source", ["variables", "profile"])
async def test_bedrock_signs_with_iam(models, tmp_path, monkeypatch, source):
    file = tmp_path / "credentials"
    file.write_text("[work]\n" + "\n".join(f"{k.lower()}={v}" for k, v in IAM.items()))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    given = IAM | {"AWS_SESSION_TOKEN": "s"} if source == "variables" else {"AWS_PROFILE": "work"}
    with web_server(answering) as server:
        place = {"AWS_BEDROCK_BASE_URL": server.url, "AWS_REGION": "eu-west-1"}
        await ask(await models(**place, **given).get("bedrock/anthropic.claude-haiku-5-5"))
        with pytest.raises(ModelError, match=r"AWS gave no credentials.*nobody"):
            await ask(await models(**place, AWS_PROFILE="nobody").get("bedrock/m"))
    [request] = server.requests
    form = r"AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/(.*), SignedHeaders=(.*), Signature=(.*)"
    scope, names, signature = re.fullmatch(form, request.headers["Authorization"]).groups()
    assert scope.endswith("/eu-west-1/bedrock-mantle/aws4_request")
    assert signature == signature_of(request, scope, names, "wJalr")
    assert request.headers["X-Amz-Security-Token"] == given.get("AWS_SESSION_TOKEN")


async def test_what_a_cloud_lacks_is_named(models, monkeypatch):
    for name, advice in {"azure/d": "AZURE_OPENAI_ENDPOINT", "bedrock/m": "AWS_REGION"}.items():
        with pytest.raises(ConfigError, match=f"set {advice}"):
            await models().get(name)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    registry = models(AZURE_OPENAI_ENDPOINT="https://127.0.0.1", AWS_REGION="us-east-1")
    for extra, package in {"azure": "azure-identity", "bedrock": "botocore"}.items():
        with pytest.raises(ConfigError, match=f"pip install '{package}>="):
            await registry.get(f"{extra}/m")


async def test_a_gateway_that_was_given_a_clouds_name_stays_a_gateway(models):
    with web_server(answering) as server:
        toml = f'providers.azure = {{ base_url = "{server.url}/x", api_key_env = "K" }}'
        await ask(await models(toml, K="k").get("azure/m"))
    assert server.requests[0].path == "/x/chat/completions"
