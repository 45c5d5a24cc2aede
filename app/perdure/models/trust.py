"""The certificate authorities that calls to providers trust."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from perdure.core.errors import ModelError


@dataclass(frozen=True)
class Trust:
    """OpenSSL reads these variables itself, but not from `.env`, and for aiohttp only on import."""

    file: str | None = None
    folder: str | None = None

    @classmethod
    def of(cls, root: Path, environ: Mapping[str, str]) -> "Trust":
        named = (environ.get(name, "").strip() for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
        return cls(*(str(root / Path(path).expanduser()) if path else None for path in named))

    @property
    def verify(self) -> str | bool:
        """As `requests` takes it, which the vendors' credential libraries use."""
        return self.file or self.folder or True

    @cached_property
    def context(self) -> ssl.SSLContext | bool:
        """As aiohttp takes it."""
        if not (self.file or self.folder):
            return True
        try:
            return ssl.create_default_context(cafile=self.file, capath=self.folder)
        except OSError as error:
            why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else None
            message = f"Cannot use SSL_CERT_FILE, {self.file}: {why or error.strerror}."
            raise ModelError(message) from None
