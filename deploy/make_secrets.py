"""Add to .env whichever of the secrets that docker-compose.yml needs are not there yet."""

import os
import re
import secrets

with open(os.open(".env", os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8") as file:
    text = file.read()
    if text and not text.endswith("\n"):
        file.write("\n")
    for name in ("POSTGRES_PASSWORD", "SANDBOX_TOKEN", "VAULT_KEY", "PERDURE_METRICS_TOKEN"):
        if not re.search(rf"^[^#=\n]*\b{name}\s*=", text, re.MULTILINE):
            file.write(f"{name}={secrets.token_urlsafe(32)}\n")
            print(f"Added {name} to .env")
