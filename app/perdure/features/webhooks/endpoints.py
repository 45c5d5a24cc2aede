"""The operator's URLs, and how a request to one is signed. See standardwebhooks.com."""

import base64
import binascii
import hmac
import time
from dataclasses import dataclass, field

from yarl import URL

from perdure.core.errors import ConfigError
from perdure.core.host import Environ
from perdure.core.values import digest
from perdure.core.webhooks import NOTICE_TYPES, Webhook

SHORTEST_KEY = 24


@dataclass(frozen=True, slots=True)
class Endpoint:
    id: str
    host: str  # All that is shown of its URL, whose path may be a secret.
    kinds: frozenset[str]
    url: str = field(repr=False)
    keys: list[bytes] = field(repr=False)

    @classmethod
    def of(cls, webhook: Webhook, environ: Environ) -> "Endpoint":
        host = URL(webhook.url).host_port_subcomponent or ""
        kinds = frozenset(filter(webhook.takes, NOTICE_TYPES))
        return cls(digest(webhook.url), host, kinds, webhook.url, _keys(webhook, environ))

    def headers(self, event_id: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        signed = b".".join([event_id.encode(), now.encode(), body])
        signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")) for key in self.keys)
        return {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{each.decode()}" for each in signatures),
        }


def _keys(webhook: Webhook, environ: Environ) -> list[bytes]:
    """Several, between commas, during a rotation."""
    name = webhook.secret_env
    secrets = environ.get(name, "").replace(",", " ").split()
    try:
        keys = [base64.b64decode(each.removeprefix("whsec_"), validate=True) for each in secrets]
    except (binascii.Error, ValueError):
        keys = []
    if keys and min(map(len, keys)) >= SHORTEST_KEY:
        return keys
    fault = (
        f"must be whsec_ and at least {SHORTEST_KEY} bytes in base64" if secrets else "is not set"
    )
    raise ConfigError(
        f"webhooks: {name} {fault}. Make one with `echo whsec_$(openssl rand -base64 32)`."
    )
