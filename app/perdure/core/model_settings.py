"""The `providers` and `models` tables of the settings."""

from pydantic import BaseModel, ConfigDict


class ProviderSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    api: str = "openai-chat"
    base_url: str
    api_key_env: str | None = None
    model: str | None = None


class ModelEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
