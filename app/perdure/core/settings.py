"""Every setting, with its default. `project/settings.py` reads them from files and variables."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, model_validator

from perdure.core.identity import LOCAL_USER, User
from perdure.core.mcp import Url
from perdure.core.model_settings import (
    ModelEntry,
    ProviderSettings,
    TenantPolicy,
    check_model_tables,
    embedding_model_problem,
)
from perdure.core.values import MAX_DEPTH
from perdure.core.webhooks import Webhook, distinct_urls

MIB = 1 << 20
SHORTEST_VAULT_KEY = 16


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Paths(Table):
    agents: list[Path] = [Path("agents")]
    tools: list[Path] = [Path("tools")]
    skills: list[Path] = [Path("skills"), Path(".agents/skills")]


class SandboxLimits(Table):
    """What `perdure sandbox` gives each job, and how many it runs at once."""

    memory_mib: int = Field(default=1024, ge=32)
    processes: int = Field(default=128, ge=4)
    file_mib: int = Field(default=256, gt=0)
    jobs: int = Field(default=8, gt=0)


Name = Annotated[str, Field(min_length=1)]


class Jwt(Table):
    """An identity provider, and where its tokens say who their holder is."""

    jwks_url: Url
    issuer: str = Field(min_length=1)
    audience: Name | Annotated[list[Name], Field(min_length=1)]  # Any one of them will do.
    user_claim: str = "sub"
    tenant_claim: str | None = None
    admin_claim: str | None = None
    admin_value: str = "admin"
    roles_claim: str | None = None
    refresh_seconds: float = Field(default=300, ge=1)


Days = Annotated[float, Field(gt=0, le=36_500)]


class Retention(Table):
    """How long each kind of thing is kept. Without a value, for ever."""

    events_days: Days | None = None
    threads_days: Days | None = None
    audit_days: Days | None = None


Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Budget(Table):
    """What a tenant may spend on models in a month, and each of its users in a day, in UTC."""

    monthly_usd: Dollars | None = None
    user_daily_usd: Dollars | None = None


class StoredAgents(Table):
    """What of the project's a stored agent may use when sign-in is on: names or globs."""

    tools: list[str] = []
    skills: list[str] = []
    mcp_servers: list[str] = []
    fetch_allowed_hosts: list[str] = []  # In place of the server's own.


class AgentCard(Table):
    agent: str = "assistant"
    name: str | None = None
    description: str | None = None
    url: Url | None = None  # The service's public address.


def _origin(text: str) -> str:
    """As a browser sends it, since origins are compared as text."""
    origin = text.strip().lower().removesuffix("/")
    if not re.fullmatch(r"\*|[a-z][a-z\d+.-]*://[^/?#*\s]+", origin):
        raise ValueError("an origin is a scheme and a host, like https://app.example:8443, or *")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)


class Settings(Table):
    # Models
    model: str = "auto"
    providers: dict[str, ProviderSettings] = {}
    models: dict[str, ModelEntry] = {}
    model_policies: dict[str, TenantPolicy] = {}
    budgets: dict[str, Budget] = {}  # By tenant. `*` is for those that have none.
    embedding_model: str | None = None  # `local`, or provider/model.
    model_retries: int = Field(default=3, ge=0)
    model_outage_seconds: float = Field(default=600, ge=0)
    model_idle_seconds: float = Field(default=600, gt=0)

    # The project
    paths: Paths = Paths()
    max_steps: int = Field(default=25, gt=0)  # For an agent that does not say.
    output_retries: int = Field(default=2, ge=0)  # Likewise.
    tool_timeout_seconds: float = Field(default=300, gt=0)
    max_parallel_reads: int = Field(default=8, gt=0)  # Of one step's calls.
    disabled_tools: list[str] = []
    disabled_features: list[str] = []
    stored_agents: StoredAgents = StoredAgents()

    # MCP
    mcp_url: Url | None = None
    mcp_token: SecretStr | None = None
    project_slug: str | None = Field(default=None, pattern=r"^[\w.-]+$")
    mcp_timeout_seconds: float = Field(default=20, gt=0)
    mcp_idle_seconds: float = Field(default=300, gt=0)
    mcp_sign_in_page: Url | None = None  # In place of the console's, it finishes a sign-in.
    mcp_client_metadata_url: str | None = Field(default=None, pattern=r"^https://[^/\s]+/\S+$")

    # Scripts and built-in tools
    script_execution: bool = True
    workspace_dir: Path = Path(".perdure/workspaces")
    context_dirs: list[str] = []  # With `auth` on, what an admin may link. Takes `{tenant}`.
    fetch_allowed_hosts: list[str] = []
    sandbox_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    sandbox_auth_token: SecretStr | None = None
    sandbox_limits: SandboxLimits = SandboxLimits()

    # Memories and automations
    remember_tokens: int = Field(default=1500, ge=0)
    automation_min_seconds: float = Field(default=60, ge=1)
    max_automations: int = Field(default=50, ge=0)

    # Storage and replicas
    database_url: SecretStr | None = None
    database_direct_url: SecretStr | None = None  # Past a pooler that `database_url` leads to.
    database_pool_size: int = Field(default=10, gt=0)
    database_timeout_seconds: float = Field(default=5, gt=0)
    lease_seconds: float = Field(default=5, ge=1)
    shutdown_grace_seconds: float = Field(default=8, ge=0)
    background_concurrency: int = Field(default=32, gt=0)
    agent_wait_seconds: float = Field(default=600, ge=0)
    approval_expiry_seconds: float = Field(default=24 * 3600, gt=0)
    signal_expiry_seconds: float = Field(default=7 * 24 * 3600, gt=0, le=10**9)
    retention: Retention = Retention()

    # Callers
    auth: Literal["none", "keys", "jwt"] = "none"
    jwt: Jwt | None = None
    vault_key: SecretStr | None = None  # Several, between commas, during a rotation.
    public_url: Url | None = None  # Where browsers reach the service, with any prefix.
    root_path: str = Field(default="", pattern=r"^(/[\w.~-]+)*/?$")  # The prefix a proxy removes.
    cors_origins: list[Annotated[str, AfterValidator(_origin)]] = []
    ping_seconds: float = Field(default=15, gt=0)

    # Operations
    log_format: Literal["text", "json"] = "text"
    metrics_token: SecretStr | None = Field(default=None, min_length=16)
    agent_card: AgentCard | None = None
    webhooks: Annotated[list[Webhook], AfterValidator(distinct_urls)] = []

    # Limits on load, in each server process
    max_concurrent_runs: int = Field(default=2000, gt=0)
    max_runs_per_minute: int = Field(default=6000, gt=0)  # For each user.
    max_followers: int = Field(default=5000, gt=0)

    # Limits on waiting work, over all replicas
    max_queued_runs: int = Field(default=10_000, gt=0)  # For each tenant.
    max_inbox_messages: int = Field(default=1000, gt=0)  # For each thread.

    # Limits on input
    max_request_bytes: int = Field(default=32 * MIB, gt=0)
    max_nesting: int = Field(default=MAX_DEPTH, gt=0, le=200)
    max_request_messages: int = Field(default=10_000, gt=0)
    max_id_length: int = Field(default=256, gt=0, le=512)
    max_definition_bytes: int = Field(default=MIB, gt=0)

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        check_model_tables(self)
        if (name := self.embedding_model) and (problem := embedding_model_problem(name, self)):
            raise ValueError(f"embedding_model: {problem}")
        return self

    @model_validator(mode="after")
    def _check_jwt(self) -> Self:
        if self.auth == "jwt" and self.jwt is None:
            raise ValueError('auth = "jwt" needs a table [jwt] with jwks_url, issuer and audience')
        if self.jwt and "auth" not in self.model_fields_set:
            raise ValueError('the table [jwt] signs nobody in until you set auth = "jwt"')
        return self

    def sign_in_is_on(self, user: User) -> bool:
        """A host can name the user itself, whatever `auth` says."""
        return self.auth != "none" or user != LOCAL_USER

    @property
    def vault_keys(self) -> list[str]:
        text = self.vault_key.get_secret_value() if self.vault_key else ""
        return [key.strip() for key in text.split(",") if key.strip()]

    @model_validator(mode="after")
    def _check_vault_keys(self) -> Self:
        if any(len(key) < SHORTEST_VAULT_KEY for key in self.vault_keys):
            raise ValueError(
                f"each vault_key needs {SHORTEST_VAULT_KEY} characters or more. "
                "Make one with `openssl rand -hex 32`"
            )
        return self

    @model_validator(mode="after")
    def _check_direct_url(self) -> Self:
        if self.database_direct_url and not self.database_url:
            raise ValueError("database_direct_url goes with a database_url")
        return self

    @model_validator(mode="after")
    def _check_sandbox(self) -> Self:
        if bool(self.sandbox_url) != bool(self.sandbox_auth_token):
            missing = "SANDBOX_AUTH_TOKEN" if self.sandbox_url else "SANDBOX_URL"
            raise ValueError(f"{missing} is not set: the sandbox needs both its URL and its token")
        return self
