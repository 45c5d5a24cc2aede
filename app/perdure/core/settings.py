"""Every setting, with its default. `project/settings.py` reads them from files and variables."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from perdure.core.model_settings import (
    ModelEntry,
    ProviderSettings,
    TenantPolicy,
    check_model_tables,
)
from perdure.core.values import MAX_DEPTH

MIB = 1 << 20


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Paths(Table):
    agents: list[Path] = [Path("agents")]
    tools: list[Path] = [Path("tools")]
    skills: list[Path] = [Path("skills"), Path(".agents/skills")]


class Settings(Table):
    # Models
    model: str = "auto"
    providers: dict[str, ProviderSettings] = {}
    models: dict[str, ModelEntry] = {}
    model_policies: dict[str, TenantPolicy] = {}
    model_retries: int = Field(3, ge=0)
    model_idle_seconds: float = Field(120, gt=0)

    # The project
    paths: Paths = Paths()
    tool_timeout_seconds: float = Field(300, gt=0)
    disabled_tools: list[str] = []

    # Storage and replicas
    database_url: SecretStr | None = None
    database_pool_size: int = Field(10, gt=0)
    lease_seconds: float = Field(5, ge=1)
    shutdown_grace_seconds: float = Field(8, ge=0)
    background_concurrency: int = Field(32, gt=0)
    approval_expiry_seconds: float = Field(24 * 3600, gt=0)

    # Callers
    auth: Literal["none", "keys", "jwt"] = "none"
    cors_origins: list[str] = []
    ping_seconds: float = Field(15, gt=0)

    # Limits on input
    max_request_bytes: int = Field(32 * MIB, gt=0)
    max_nesting: int = Field(MAX_DEPTH, gt=0, le=200)
    max_request_messages: int = Field(10_000, gt=0)
    max_id_length: int = Field(256, gt=0, le=512)
    max_definition_bytes: int = Field(MIB, gt=0)

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        check_model_tables(self)
        return self
