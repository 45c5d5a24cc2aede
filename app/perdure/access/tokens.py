"""Tokens signed by an identity provider, whose keys it publishes and may rotate."""

import asyncio
import json
import logging
import math
import time
from contextlib import suppress
from typing import Any

import aiohttp
import jwt

from perdure.core.errors import Unauthenticated, Unavailable
from perdure.core.identity import DEFAULT_TENANT, User
from perdure.core.settings import MIB, Jwt
from perdure.core.values import Json, well_formed

logger = logging.getLogger("perdure")

# Never HMAC: a key that is published would then let anyone sign.
RSA = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
ALGORITHMS = (*RSA, "ES256", "ES384", "ES512", "EdDSA")
SCOPE_CLAIMS = ("scope", "scp", "scopes")  # Any other text is one value, spaces and all.
CLOCK_SKEW_SECONDS = 5
FETCH_SECONDS = 5
PAUSE_SECONDS = 1  # Between fetches, however many tokens name an unknown key.
RETRY_SECONDS = 30
OUTAGE_SECONDS = 3600  # For so long past their refresh, keys that cannot be fetched again serve.

Keys = dict[tuple[str | None, str], jwt.PyJWK]  # By id and algorithm.


class Tokens:
    def __init__(self, settings: Jwt, max_id_length: int) -> None:
        self._settings, self._max_id_length = settings, max_id_length
        self._keys: Keys = {}
        self._fetched = self._tried = self._due = -math.inf
        self._fetching = asyncio.Lock()

    async def holder(self, token: str) -> tuple[User, float]:
        """The person, and the time at which the token ends."""
        settings = self._settings
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in ALGORITHMS:
                raise jwt.InvalidAlgorithmError("it is not signed with a public-key algorithm")
            claims = jwt.decode(
                token,
                await self._key(header.get("kid"), header["alg"]),
                algorithms=[header["alg"]],
                issuer=settings.issuer,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp"], "verify_iat": False, "verify_aud": False},
            )
        except (jwt.PyJWTError, RecursionError) as error:
            raise Unauthenticated(f"This token is refused: {str(error)[:200]}.") from None
        if _texts(settings.audience).isdisjoint(_audiences(claims)):
            raise Unauthenticated("This token is refused: it is for another audience.")
        tenant = self._name(claims, settings.tenant_claim) if settings.tenant_claim else None
        marks = _claim(claims, settings.admin_claim) if settings.admin_claim else None
        if isinstance(marks, str) and settings.admin_claim in SCOPE_CLAIMS:
            marks = marks.split()
        admin = any(
            mark == settings.admin_value or (mark is True and settings.admin_value == "true")
            for mark in (marks if isinstance(marks, list) else [marks])
        )
        roles = _roles(_claim(claims, settings.roles_claim)) if settings.roles_claim else ()
        user = User(self._name(claims, settings.user_claim), tenant or DEFAULT_TENANT, admin, roles)
        end = int(claims["exp"])
        # One that was let in past its time, since clocks differ, lasts as long as it is let in.
        return user, end if end > time.time() else end + CLOCK_SKEW_SECONDS

    def _name(self, claims: Json, claim: str) -> str:
        value = _claim(claims, claim)
        name = str(value) if type(value) in (str, int) else ""
        if not 0 < len(name) <= self._max_id_length or well_formed(name) != name:
            raise Unauthenticated(f"This token is refused: its claim {claim!r} holds no one id.")
        return name

    async def _key(self, key_id: str | None, algorithm: str) -> jwt.PyJWK:
        asked, wanted = time.monotonic(), (key_id, algorithm)
        if asked >= self._due or wanted not in self._keys:
            async with self._fetching:
                if self._tried < asked:  # Or another request's fetch has answered this one too.
                    await self._refresh()
        age, key = time.monotonic() - self._fetched, self._keys.get(wanted)
        if key and age < self._settings.refresh_seconds + OUTAGE_SECONDS:
            return key
        if self._fetched < self._tried:
            message = "The identity provider's keys cannot be fetched, so no token can be checked."
            raise Unavailable(message, code="identity_provider_unavailable")
        raise jwt.InvalidKeyError("the identity provider has no key by that id and algorithm")

    async def _refresh(self) -> None:
        await asyncio.sleep(max(self._tried + PAUSE_SECONDS - time.monotonic(), 0))
        started, lifetime = time.monotonic(), self._settings.refresh_seconds
        try:
            self._keys = _read_keys(await _download(self._settings.jwks_url))
        except (aiohttp.ClientError, TimeoutError, ValueError, RecursionError) as error:
            logger.warning("jwt.jwks_url gave no keys: %s", str(error) or "it timed out")
            self._tried = time.monotonic()  # So that all who waited for this fetch give up.
            self._due = self._tried + min(RETRY_SECONDS, lifetime)
        else:
            self._fetched = self._tried = started
            self._due = started + lifetime


async def _download(url: str) -> Any:
    timeout = aiohttp.ClientTimeout(total=FETCH_SECONDS)
    async with (
        aiohttp.ClientSession(timeout=timeout, trust_env=True, raise_for_status=True) as session,
        session.get(url) as response,
    ):
        try:
            await response.content.readexactly(MIB)
        except asyncio.IncompleteReadError as whole:
            return json.loads(whole.partial)
    raise ValueError("the answer is over 1 MiB")


def _read_keys(document: Any) -> Keys:
    entries = document.get("keys") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise ValueError("the answer is not a JSON Web Key Set")
    keys: Keys = {}
    for entry in entries:
        if not isinstance(entry, dict) or entry.get("use", "sig") != "sig":
            continue
        for algorithm in RSA if entry.get("kty") == "RSA" and "alg" not in entry else [None]:
            with suppress(jwt.PyJWTError, ValueError, TypeError):  # A kind that is not ours to use.
                key = jwt.PyJWK(entry, algorithm)
                keys[key.key_id, key.algorithm_name] = key
                keys.setdefault((None, key.algorithm_name), key)  # For a token that names none.
    return keys


def _audiences(claims: Json) -> set[str]:
    """Cognito and Clerk name only the client, and Keycloak only itself besides."""
    if claims.get("aud") in (None, [], "account", ["account"]):
        return _texts([claims.get("azp"), claims.get("client_id")]) | _texts(claims.get("aud"))
    return _texts(claims["aud"])


def _texts(value: object) -> set[str]:
    return {
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    }


def _roles(claim: object) -> list[str]:
    """A list, or names between spaces as in OAuth's `scope`. Anything else grants nothing."""
    named = claim.split() if isinstance(claim, str) else claim if isinstance(claim, list) else []
    return [role for role in named if isinstance(role, str) and role and well_formed(role) == role]


def _claim(claims: Json, name: str) -> Any:
    """By its whole name, which may be a URL, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    value: Any = claims
    for step in name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value
