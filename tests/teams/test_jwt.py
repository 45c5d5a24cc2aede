import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from perdure.access import tokens
from perdure.project.settings import SettingsError, load_settings
from tests.support import perdure, wait_for

KEYS = {
    "rsa": (rsa.generate_private_key(65537, 2048), "RS256"),
    "ec": (ec.generate_private_key(ec.SECP256R1()), "ES256"),
    "ed": (ed25519.Ed25519PrivateKey.generate(), "EdDSA"),
    "next": (ec.generate_private_key(ec.SECP256R1()), "ES256"),
}
SHARED_SECRET = "c2hhcmVkLXNlY3JldC1vZi10aGlydHktdHdvLWJ5dGVz"


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetches += 1
        published = [{"kty": "oct", "kid": "oct", "k": SHARED_SECRET}, {"kty": "new"}, None]
        for name in self.server.names:
            key, algorithm = KEYS[name]
            public = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
            published.append({**public, "kid": name})
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"keys": published}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.names, server.status, server.fetches = ["rsa", "ec", "ed"], 200, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(project, host, provider, monkeypatch):
    monkeypatch.setattr(tokens, "PAUSE_SECONDS", 0.1)
    url = f"http://127.0.0.1:{provider.server_port}/keys"
    table = {"jwks_url": url, "issuer": "https://id.test", "audience": "perdure"}
    return lambda **more: host(project(), auth="jwt", jwt=table | more)


def token(name="ec", *, key=None, algorithm=None, **changes):
    claims = {"iss": "https://id.test", "aud": "perdure", "exp": time.time() + 600, "sub": "ann"}
    claims = {claim: value for claim, value in (claims | changes).items() if value is not None}
    signer, usual = KEYS.get(name, KEYS["ec"])
    return jwt.encode(claims, key or signer, algorithm or usual, {"kid": name} if name else None)


def me(server, bearer):
    return server.get("/api/me", headers={"authorization": f"Bearer {bearer}"})


def test_tokens_work_beside_keys(start, provider):
    server = start()
    good = [token("rsa"), token("rsa", algorithm="PS384"), token("ec"), token("ed"), token(None)]
    good += [token(aud=["other", "perdure"]), token(admin=True, tenant="acme", roles=["admin"])]

    for bearer in good:
        expected = {"id": "ann", "tenant": "default", "admin": False, "auth": "jwt", "dev": False}
        assert me(server, bearer).json() == expected | {"roles": [], "maxRequestBytes": 2**25}
    assert provider.fetches == 1
    assert server.as_user(token()).generate()["text"] == "OK"
    key = perdure("keys", "create", "robot", cwd=server.folder).stdout.strip()
    assert me(server, key).json()["id"] == "robot"


def test_every_kind_of_bad_token_is_refused(start):
    server = start(tenant_claim="org")
    bad = {
        "expired": token(org="a", exp=time.time() - 60),
        "no expiry": token(org="a", exp=None),
        "not yet valid": token(org="a", nbf=time.time() + 60),
        "other issuer": token(org="a", iss="https://id.te"),
        "no issuer": token(org="a", iss=None),
        "other audience": token(org="a", aud="billing"),
        "no audience": token(org="a", aud=None),
        "no user": token(org="a", sub=None),
        "empty user": token(org="a", sub=""),
        "long user": token(org="a", sub="x" * 300),
        "no tenant": token(),
        "several tenants": token(org=["a", "b"]),
        "other signer": token(org="a", key=KEYS["next"][0]),
        "unknown key": token("next", org="a"),
        "other algorithm": token("rsa", org="a", key=KEYS["ec"][0], algorithm="ES256"),
        "published secret": token(
            "oct", org="a", key=b"shared-secret-of-thirty-two-bytes", algorithm="HS256"
        ),
        "unsigned": jwt.encode({"sub": "ann", "org": "a"}, None, "none"),
        "not a token": "a.b.c",
        "unknown API key": "pdk_00000000_00",
    }

    assert me(server, token(org="a")).status_code == 200
    answers = {why: me(server, bearer).status_code for why, bearer in bad.items()}
    assert answers == dict.fromkeys(bad, 401)


def test_claims_name_the_user_the_tenant_and_the_admin(start):
    claims = {"tenant_claim": "https://id.test/org", "admin_claim": "realm_access.roles"}
    server = start(user_claim="email", admin_value="boss", **claims)

    def holder(roles):
        given = {"email": "ann@a.test", "https://id.test/org": 7, "realm_access": {"roles": roles}}
        return me(server, token(**given)).json()

    assert holder(["a", "boss"]) == {
        "id": "ann@a.test",
        "tenant": "7",
        "admin": True,
        "roles": [],
        "auth": "jwt",
        "dev": False,
        "maxRequestBytes": 2**25,
    }
    others = ("boss", "bossy", ["admin"], True, None)
    assert [holder(roles)["admin"] for roles in others] == [True, False, False, False, False]


def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(start, provider):
    server = start(refresh_seconds=1)
    assert me(server, token("ec")).status_code == 200

    provider.names = ["ec", "next"]
    assert me(server, token("next")).status_code == 200

    provider.names = ["next"]
    wait_for(lambda: me(server, token("ec")).status_code == 401)


def test_unknown_keys_do_not_flood_the_provider(start, provider, monkeypatch):
    server = start()
    monkeypatch.setattr(tokens, "PAUSE_SECONDS", 0.5)

    with ThreadPoolExecutor(20) as pool:
        answers = pool.map(lambda number: me(server, token(f"made-up-{number}")), range(20))

    assert {answer.status_code for answer in answers} == {401}
    assert provider.fetches < 10


def test_known_keys_outlast_an_outage_of_the_provider_for_a_while(start, provider, monkeypatch):
    server = start(refresh_seconds=1)
    provider.status = 500
    assert me(server, token()).json()["code"] == "identity_provider_unavailable"
    provider.status = 200
    assert me(server, token()).status_code == 200

    provider.status, before = 500, provider.fetches
    wait_for(lambda: me(server, token()).raise_for_status() and provider.fetches > before)

    monkeypatch.setattr(tokens, "OUTAGE_SECONDS", 0)
    assert me(server, token()).status_code == 503


def test_jwt_without_its_table_says_what_to_add(project):
    with pytest.raises(SettingsError, match="jwks_url, issuer and audience"):
        load_settings(project({"perdure.toml": 'auth = "jwt"\n'}))


def test_tokens_as_providers_hand_them_out(start):
    server = start(audience=["api", "web"], admin_claim="scope", admin_value="agents:admin")
    good = [{"aud": "api"}, {"aud": ["other", "web"]}, {"aud": None, "client_id": "web"}]
    good += [{"aud": None, "azp": "web"}, {"aud": "account", "azp": "web"}]
    bad = [{"aud": None}, {"aud": "other", "azp": "web"}, {"aud": None, "azp": "other"}]
    bad += [{"aud": "account"}, {"aud": {"api": 1}}, {"aud": None, "client_id": ["web"]}]
    statuses = [me(server, token(**claims)).status_code for claims in good + bad]
    assert statuses == [200] * len(good) + [401] * len(bad)
    for scope, admin in (("openid agents:admin", True), ("openid agents:admins", False)):
        assert me(server, token(aud="api", scope=scope)).json()["admin"] is admin
