"""An account's tokens, through the SDK, which locks each refresh in the store that it is given."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from mcp.client.oauth import (
    AuthorizationRequest,
    AuthorizationRequiredError,
    AuthStatus,
    Challenge,
    Discovery,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    StoreKey,
)

from perdure.core.errors import InvalidRequest
from perdure.core.settings import Settings
from perdure.core.values import digest, dumps
from perdure.features.mcp.accounts import Account, Shelf
from perdure.features.mcp.target import ServerDown
from perdure.net.client import AllowedHosts, OutboundClient

CALLBACK = "/oauth/{issuer_hash}/callback"
# The SDK would bind a flow to a browser's session. Here the person's own credentials finish it.
SESSION = "credentials"


class Tokens:
    """Its methods raise ServerDown, but for `finish`."""

    def __init__(self, account: Account, shelf: Shelf, settings: Settings) -> None:
        self._url, client, hosts = account.url, account.client, account.allowed_hosts
        allowed = None if hosts is None else AllowedHosts(hosts, "the allowed hosts")
        registered = None
        if client.client_id and client.issuer:
            registered = RegisteredClient(
                issuer=client.issuer, client_id=client.client_id, client_secret=client.client_secret
            )
        its_own = ServerSettings(
            client=registered,
            issuer=client.issuer,
            scopes=client.scopes or None,
            allow_insecure_http=allowed is None,  # As for any credential that the operator sends.
        )
        self._app = OAuthApp(
            "Perdure",
            store=_Store(account, shelf),
            client_metadata_url=settings.mcp_client_metadata_url,
            server_settings={account.url: its_own},
            steps=_Steps(account),
            http_client_factory=lambda: OutboundClient(
                allowed, timeout=settings.mcp_timeout_seconds
            ),
        )
        self._user_id = digest(dumps([account.user.tenant, account.user.id]))
        self._auth = self._app.auth(account.url, user_id=self._user_id)

    async def current(self) -> str | None:
        """Refreshed if it is about to expire. None if the person must sign in."""
        with _explained():
            tokens = await self._auth.get_tokens()
        if tokens is None or not tokens.expires_soon:
            return tokens.access_token if tokens else None
        return await self.renewed(None, None)

    async def renewed(
        self, rejected: str | None, challenge: Mapping[str, str] | None
    ) -> str | None:
        with _explained():
            try:
                return await self._auth.get_access_token(
                    rejected_token=rejected, challenge=self._challenge(challenge)
                )
            except AuthorizationRequiredError:
                return None

    async def start(self, challenge: Mapping[str, str], base_url: str) -> AuthorizationRequest:
        with _explained():
            return await self._auth.start_authorization(
                self._challenge(challenge), session_id=SESSION, redirect_uri=base_url + CALLBACK
            )

    async def finish(self, callback_url: str) -> None:
        try:
            await self._app.finish_authorization(
                callback_url, user_id=self._user_id, session_id=SESSION
            )
        except OAuthError as error:
            code = "sign_in_denied" if error.reason == "access_denied" else "sign_in_failed"
            raise InvalidRequest(f"You were not signed in. {error}.", code=code) from None

    async def status(self) -> AuthStatus:
        with _explained():
            return await self._auth.status()

    async def revoke(self) -> None:
        """They are deleted even if the authorization server cannot be told."""
        with _explained():
            await self._auth.delete_tokens()

    def _challenge(self, params: Mapping[str, str] | None) -> Challenge | None:
        return None if params is None else Challenge(server_url=self._url, params=dict(params))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        raise ServerDown(
            f"needs Perdure registered with {error.issuer}, with the redirect URI "
            f"{error.redirect_uri}. Then give client-id, client-secret and issuer in its auth"
        ) from None
    except (OAuthError, ValueError) as error:
        raise ServerDown(f"could not be signed in to: {error}") from None


class _Store:
    def __init__(self, account: Account, shelf: Shelf) -> None:
        self._account, self._shelf = account, shelf

    async def get(self, key: StoreKey, /) -> str | None:
        return await self._shelf.get(self._account.user, self._account.agent, f"mcp/sdk/{key}")

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await self._shelf.swap(self._account, f"mcp/sdk/{key}", expected, value, ttl)


class _Steps(OAuthSteps):
    """Other programs' files give a client's id without its issuer."""

    def __init__(self, account: Account) -> None:
        self._client = account.client

    async def get_client(
        self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /
    ) -> RegisteredClient:
        client, issuer = self._client, discovery.authorization_server.issuer
        if client.issuer or not client.client_id:
            return await super().get_client(ctx, discovery, scopes)
        if client.client_secret:  # Or a server could have the secret sent wherever it liked.
            raise OAuthError(
                f"its auth needs an issuer beside the client-secret. It names {issuer}"
            )
        return RegisteredClient(issuer=issuer, client_id=client.client_id)
