"""The keys under which secrets are stored. The first seals, and any of them opens."""

import base64
import hashlib
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from perdure.core.values import dumps

NONCE_BYTES = 12


class Keyring:
    def __init__(self, texts: Sequence[str]) -> None:
        """Slow on purpose, since a person may have chosen the texts."""
        self._ciphers: dict[str, AESGCM] = {}
        for text in texts:
            derived = hashlib.scrypt(text.encode(), salt=b"perdure vault", n=1 << 14, r=8, p=1)
            self._ciphers[derived[32:40].hex()] = AESGCM(derived[:32])
        self.ids = list(self._ciphers)

    def seal(self, value: str, place: Sequence[str]) -> tuple[str, str]:
        """The key's id and the ciphertext, which opens only for the same `place`."""
        key_id, nonce = self.ids[0], os.urandom(NONCE_BYTES)
        sealed = self._ciphers[key_id].encrypt(nonce, value.encode(), dumps(place).encode())
        return key_id, base64.b64encode(nonce + sealed).decode()

    def open(self, key_id: str, sealed: str, place: Sequence[str]) -> str | None:
        """None if its key is not here, or it has been altered or moved."""
        try:
            data = base64.b64decode(sealed)
            nonce, body = data[:NONCE_BYTES], data[NONCE_BYTES:]
            return self._ciphers[key_id].decrypt(nonce, body, dumps(place).encode()).decode()
        except (KeyError, ValueError, InvalidTag):
            return None


def make_key_file(path: Path) -> None:
    """Whole and on disk before anything is sealed with it."""
    draft = path.with_suffix(".new")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(secrets.token_hex(32) + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
