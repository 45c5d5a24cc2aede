"""The one definition of an agent, whether it was written in markdown or Python, or stored."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from perdure.core.model import Reasoning
from perdure.core.values import Json, digest


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


class ModelPolicy(Section):
    required_capabilities: list[str] = []
    residency: str | None = None
    max_price: float | None = Field(None, ge=0)  # US dollars for a million output tokens.


class ToolPolicy(Section):
    preloaded: list[str] = []
    categories: list[str] = []
    excluded: list[str] = []
    budget: int | None = Field(None, gt=0)


class Limits(Section):
    tool_calls: int | None = Field(None, ge=0)
    cost_usd: float | None = Field(None, gt=0)
    seconds: float | None = Field(None, gt=0)
    output_tokens: int | None = Field(None, gt=0)


class Memory(Section):
    type: Literal["conversation", "buffer", "summary"] = "conversation"
    max_messages: int | None = Field(None, gt=0)
    max_tokens: int | None = Field(None, gt=0)


class Permissions(Section):
    mode: Literal["ask", "allow", "yolo"] = "ask"
    allow: list[str] = []
    deny: list[str] = []


class SelfImprovement(Section):
    writable: bool = True
    write_approval: bool = False
    external_dirs: list[str] = []


class DynamicAutomations(Section):
    dynamic: bool = True
    approval: bool = False


class DynamicConnections(Section):
    dynamic: bool = False
    approval: bool = True
    allowed_hosts: list[str] = []


class AgentDefinition(Section):
    id: str = ""
    name: str | None = None
    description: str = ""
    metadata: Json = {}
    system: str | list[Any] | Callable[..., Any] = ""

    model: str | None = None
    model_policy: ModelPolicy = ModelPolicy()
    allowed_models: list[str] = []
    temperature: float | None = Field(None, ge=0, le=2)
    reasoning: Reasoning | None = None

    tools: Any = []
    denied_tools: list[str] = []
    tool_policy: ToolPolicy = ToolPolicy()
    provider_tools: list[str] = []
    delegates: list[str] = []
    mcp_servers: list[Any] | None = None
    projects: list[str] = ["*"]
    skills: bool | list[str] | None = None

    output_schema: Json | type[Any] | None = None
    output_mode: Literal["native", "prompted"] = "native"
    output_retries: int = Field(2, ge=0)
    max_steps: int = Field(25, gt=0)
    on_step_limit: Literal["partial", "fail"] = "partial"
    limits: Limits = Limits()
    memory: Memory | Literal[False] = Memory()

    context_providers: list[str] = []
    authorization_policy: str | None = None
    permissions: Permissions | None = None
    streaming: bool = True
    on_busy: Literal["interrupt", "queue", "reject"] | None = None
    on_disconnect: Literal["continue", "cancel"] = "continue"

    remember: bool = False
    self_improvement: SelfImprovement | None = None
    dynamic_automations: DynamicAutomations | None = None
    dynamic_connections: DynamicConnections | None = None

    resolve_runtime_state: Callable[..., Any] | None = None
    middleware: list[Callable[..., Any]] = []

    @cached_property
    def version(self) -> str:
        """From the content, so every replica agrees on it."""
        return digest(self.model_dump_json(fallback=lambda value: value.__qualname__))
