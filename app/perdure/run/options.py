"""The options that the engine reads, or that several faces and features share."""

from typing import TypedDict

from perdure.core.slots import Option
from perdure.core.values import Json


class ContextEntry(TypedDict):
    description: str
    value: str


class ClientTool(TypedDict):
    name: str
    description: str
    parameters: Json


MODEL = Option[str]("model")
PROJECT = Option[str]("project")
TIME_ZONE = Option[str]("time_zone")
OUTPUT_SCHEMA = Option[Json]("output_schema")
CONTEXT = Option[list[ContextEntry]]("context")
CLIENT_TOOLS = Option[list[ClientTool]]("client_tools")
CLIENT_MESSAGES = Option[list[Json]]("client_messages")  # Its system and developer messages.
STATE = Option[Json]("state")  # Unlike the others, it does not pass to a resuming run.
UNATTENDED = Option[bool]("unattended")  # No person can answer a question.
INLINE = Option[bool]("inline")  # Its agent was built in Python, and lives in one process.
NO_CONTEXT_PROVIDERS = Option[bool]("no_context_providers")
DENIED_TOOLS = Option[list[str]]("denied_tools")  # By its callers: names and globs.
METADATA = Option[Json]("metadata")  # The host's own, for its tools and its webhooks.
TRACEPARENT = Option[str]("traceparent")
