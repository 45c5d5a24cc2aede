"""An OAuth authorization server in front of a Shop. It takes each refresh token only once."""

import asyncio
import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlencode

import httpx
from starlette.applications import Starlette
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route


class Issuer:
    """`people` gives the account of each access token that holds. `needs` a tool's scope."""

    def __init__(self, shop, *, registers=True):
        self.shop, self.registers, self.lifetime = shop, registers, 3600
        self.people, self.needs, self.refreshes, self.revoked = {}, {}, [], []
        self.clients, self._codes, self._refresh_tokens, self._scopes = {}, {}, {}, {}
        self._app = Starlette(
            routes=[
                Route("/.well-known/oauth-protected-resource/mcp", self._resource),
                Route("/.well-known/oauth-authorization-server", self._metadata),
                Route("/authorize", self._authorize),
                Route("/register", self._register, methods=["POST"]),
                Route("/token", self._token, methods=["POST"]),
                Route("/revoke", self._revoke, methods=["POST"]),
            ]
        )
        shop.intercept = self._guard

    @property
    def url(self):
        return self.shop.url.removesuffix("/mcp")

    @property
    def callers(self):
        """The account behind each call to a tool."""
        tokens = [headers["authorization"].split()[1] for headers in self.shop.call_headers]
        return [token.partition(".")[0] for token in tokens]

    def consent(self, link, account):
        """Follow a link as that account, or refuse with None. Returns the callback's URL."""
        return httpx.get(f"{link}&account={account or ''}", verify=False).headers["location"]

    def forget_everyone(self):
        self.people.clear()
        self._refresh_tokens.clear()

    def _guard(self, path, headers):
        if path not in ("/mcp", "/messages"):
            return self._app
        token = headers.get("authorization", "").removeprefix("Bearer ")
        challenge = (
            f'Bearer resource_metadata="{self.url}/.well-known/oauth-protected-resource/mcp"'
        )
        if token not in self.people:
            return Response(status_code=401, headers={"www-authenticate": challenge})
        if (scope := self.needs.get(headers.get("mcp-name"))) and scope not in self._scopes[token]:
            challenge += f', error="insufficient_scope", scope="{scope}"'
            return Response(status_code=403, headers={"www-authenticate": challenge})
        return None

    async def _resource(self, request):
        about = {"resource": self.shop.url, "authorization_servers": [self.url]}
        return JSONResponse(about | {"scopes_supported": ["read"]})

    async def _metadata(self, request):
        paths = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
        paths |= {"registration": "register"} if self.registers else {}
        endpoints = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}
        about = {"issuer": self.url, "code_challenge_methods_supported": ["S256"]}
        return JSONResponse(about | endpoints)

    async def _register(self, request):
        self.clients[client_id := secrets.token_hex(8)] = None
        asked = await request.json()
        return JSONResponse(asked | {"client_id": client_id, "token_endpoint_auth_method": "none"})

    async def _authorize(self, request):
        asked = dict(request.query_params)
        self._codes[code := secrets.token_hex(8)] = asked
        answer = {"code": code} if asked["account"] else {"error": "access_denied"}
        query = urlencode(answer | {"state": asked["state"]})
        return RedirectResponse(f"{asked['redirect_uri']}?{query}")

    async def _token(self, request):
        form = dict(parse_qsl((await request.body()).decode()))
        if self.clients.get(form.get("client_id"), "unknown") != form.get("client_secret"):
            return JSONResponse({"error": "invalid_client"}, 401)
        if form["grant_type"] == "refresh_token":
            self.refreshes.append(form["refresh_token"])
            grant = self._refresh_tokens.pop(form["refresh_token"], None)
            await asyncio.sleep(0.3)  # Time for a rival to send the same one.
        elif grant := self._codes.pop(form["code"], None):
            proof = hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(proof).decode().rstrip("=") == grant["code_challenge"]
        if grant is None:
            return JSONResponse({"error": "invalid_grant"}, 400)
        access, refresh = (f"{grant['account']}.{secrets.token_hex(8)}" for _ in range(2))
        self.people[access], self._scopes[access] = grant["account"], grant["scope"].split()
        self._refresh_tokens[refresh] = grant
        tokens = {"access_token": access, "refresh_token": refresh, "token_type": "Bearer"}
        return JSONResponse(tokens | {"expires_in": self.lifetime, "scope": grant["scope"]})

    async def _revoke(self, request):
        self.revoked.append(dict(parse_qsl((await request.body()).decode()))["token"])
        return Response()
