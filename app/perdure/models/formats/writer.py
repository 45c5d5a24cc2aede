"""What writing a request takes in every format."""

import functools
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import ClassVar

from perdure.core.errors import ModelError
from perdure.core.messages import Content, Message, ToolCall
from perdure.core.model import ModelRequest, Reasoning
from perdure.core.reply import Reply
from perdure.core.server_words import escaped_parts
from perdure.core.tools import Tool
from perdure.core.values import Json, digest, dumps, well_formed
from perdure.models.endpoint import Endpoint, is_openai_host
from perdure.models.failures import Failure
from perdure.models.formats import conversation
from perdure.models.formats.media import COMMON_IMAGES, PDF, Media
from perdure.models.formats.reader import Reader
from perdure.models.formats.schemas import UNIONS, merged, portable

# A part of a request that can be left out, and the case in which it was refused.
Feature = tuple[str, str]

# How servers object to each feature. The first that a request used and its error matches is blamed.
OBJECTIONS = {
    "reasoning beside tools": r"tools with reasoning|reasoning.{0,200}/v1/responses",
    "bound thinking": r"bound to a different conversation",
    "encrypted reasoning": r"encrypted content is not supported",
    "bare answers": r"(?=.*reasoning_content).*(missing|must be passed back)",
    "signed blocks": r"signature|encrypted.content|of type 'reasoning'|reasoning_(content|details)"
    r"|messages.{0,80}reasoning|extra_content|thinking`? blocks?",
    "output limit": r"max.{0,12}tokens.{0,60}(too large|> \d|above max|supported range|at most)",
    "temperature": r"(?=.*temperature).*(support|deprecated|only|allowed|permitted|unknown|unrec)",
    "reasoning summary": r"summar",
    "reasoning level": r"reasoning|thinking|effort",
    "reasoning": r"reasoning|thinking|effort",
    "stream options": r"stream_options|include_usage",
    "max_tokens": r"max_completion_tokens",
    "cache hints": r"prompt_cache|cache_control",
    "long call ids": r"(call|tool.use|function).{0,40}(\b|_)ids?\b|\bids?\b.{0,20}tool.call",
    "text beside calls": r"content or tool_calls",
    "late context": r"role.{0,40}system|system.{0,40}(role|message)|alternate|developer",
    "system role": r"role.{0,40}system|system.{0,40}role|developer instruction",
    "search beside tools": r"function.calling|multiple tools|tool call context",
    "unions": r"(one|any|all)Of.{0,80}top.level",
    "references": r"\$ref|\$defs|recursi|circular",
    "exact schema": r"schema",
}
ALWAYS_LASTING = ("reasoning beside tools", "bound thinking", "encrypted reasoning", "bare answers")
NEAREST_LEVEL: dict[Reasoning, Reasoning] = {"off": "low", "minimal": "low", "xhigh": "high"}
THINKING_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576}

PORTABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
# These take only call ids of nine letters and digits, wherever they are served.
MISTRAL = re.compile(r"(mi|mini|magi|code|dev)stral|(mi|pi|vo)xtral", re.IGNORECASE)


class Writer(ABC):
    """Writes one request, leaving out the features in `refused`."""

    reader_type: ClassVar[type[Reader]]
    provider_tools: ClassVar[dict[str, Json]] = {}

    def __init__(
        self, endpoint: Endpoint, request: ModelRequest, refused: Collection[Feature] = ()
    ) -> None:
        self.endpoint, self.request, self._refused = endpoint, request, refused
        # Behind a gateway, the start of a model's name tells who signs its blocks.
        self.origin = f"{endpoint.api}:{endpoint.name.rpartition('/')[0]}"
        self.warnings: dict[str, None] = {}
        self.advice = ""  # For the error, if this request is refused too.
        self._used: dict[str, Feature] = {}
        self._tool_names: dict[str, str] = {}
        self.reasoning = self._reasoning()
        # A run's budget can be more than the model writes at once, and then needs no limit.
        asked = request.max_output_tokens
        asked = asked if asked and self.uses("output limit") else None
        self.max_tokens = min(filter(None, (asked, endpoint.max_output_tokens)), default=None)
        # Each attachment that is sent, with a key that sorts those most often refused first.
        self.attachments: dict[Feature, tuple[bool, bool, int, int]] = {}
        self.messages = self._conversation()
        self.first_notes = conversation.notes_of(request.messages[0]) if request.messages else ""

    @staticmethod
    def mixes_schema(endpoint: Endpoint) -> bool:
        """Whether the model still calls tools when it is given a response format."""
        return True

    def can_stop_reasoning(self) -> bool:
        """False where that is known. A refusal tells of the rest."""
        return True

    def takes_late_context(self) -> bool:
        """Whether the model heeds a system message in mid-conversation."""
        return False

    @abstractmethod
    def path(self) -> str: ...

    @abstractmethod
    def body(self) -> Json: ...

    @abstractmethod
    def text_part(self, text: str) -> Json: ...

    @abstractmethod
    def media_part(self, media: Media) -> Json | None:
        """None for what the format cannot carry."""

    def headers(self, secret: str | None) -> dict[str, str]:
        return {"Authorization": f"Bearer {secret}"} if secret else {}

    def reader(self, reply: Reply) -> Reader:
        return self.reader_type(reply, self.origin, self._tool_names)

    def continues(self) -> bool:
        """Whether the provider paused its answer, so that `body` now asks for the rest."""
        return False

    def uses(self, name: str, case: str = "") -> bool:
        """Whether to send a feature. If so, it can be blamed for a refusal."""
        if (name, case) in self._refused:
            return False
        self._used[name] = name, case
        return True

    def blamed_for(self, failure: Failure) -> Feature | None:
        if failure.objects:
            for name, objection in OBJECTIONS.items():
                if name in self._used and re.search(objection, failure.cause[:500], re.I | re.S):
                    return self._used[name]
        return None

    def suspect(self) -> Feature | None:
        """What a server that only imitates a provider most often refuses, in words of its own."""
        return None if at_openai(self.endpoint) else self._used.get("late context")

    @staticmethod
    def lasts(feature: Feature, failure: Failure) -> bool:
        """Whether a refusal is about the model, and not about one conversation's signed blocks."""
        if feature[0] in ALWAYS_LASTING:
            return True
        if feature[0] == "output limit":
            return False
        return not re.search(OBJECTIONS["signed blocks"], failure.cause[:500], re.I | re.S)

    def warn(self, problem: str) -> None:
        self.warnings[f"The model {self.endpoint.name} {problem}."] = None

    def temperature(self, accepted: bool, highest: float = 2) -> Json:
        wanted = self.request.temperature
        if accepted and self.uses("temperature", self.reasoning or ""):
            if wanted and wanted > highest:
                self.warn(f"takes a temperature of at most {highest}, which was used")
            return {"temperature": min(wanted or 0, highest)}
        if wanted is not None:
            self.warn(f"does not take a temperature here, so {wanted:g} was left out")
        return {}

    def _reasoning(self) -> Reasoning | None:
        wanted = self.request.reasoning
        if wanted is None:
            return None
        possible = wanted != "off" or self.can_stop_reasoning()
        if wanted in NEAREST_LEVEL and possible and self.uses("reasoning level", wanted):
            return wanted
        level = NEAREST_LEVEL.get(wanted, wanted)
        if not self.uses("reasoning", level):
            self.warn(f"does not take `reasoning: {wanted}`, so its own default was used")
            return None
        if level != wanted:
            self.warn(f"does not take `reasoning: {wanted}`, so `{level}` was used")
        return level

    def system_text(self) -> str:
        texts = [part.text for part in self.request.system]
        return "\n\n".join(filter(None, [*texts, self.first_notes]))

    def _conversation(self) -> list[Message]:
        """Notes stay on a message only if they are to be a system message of their own."""
        messages = [
            each if isinstance(each.content, str) else self._with_attachments(each, index)
            for index, each in enumerate(self.request.messages)
        ]
        if messages and messages[0].notes:  # Their place is next to the system prompt.
            messages[0] = replace(messages[0], notes=())
        if any(message.notes for message in messages) and not (
            self.takes_late_context() and self.uses("late context")
        ):
            messages = list(map(conversation.with_notes_inside, messages))
        if any(message.tool_calls for message in messages):
            short = bool(MISTRAL.search(self.endpoint.model)) or not self.uses("long call ids")
            messages = conversation.with_fitting_ids(messages, short=short)
        return conversation.alternating(messages)

    def _with_attachments(self, message: Message, index: int) -> Message:
        parts: list[Json] = []
        for part in message.content:
            assert isinstance(part, dict)
            if part["type"] == "text":
                parts.append(part)
                continue
            media = Media.of(part)
            text = self._in_words(media, message, index)
            label = f"[Attached file: {media.name}]" if media.name else ""
            if words := "\n".join(filter(None, [label, text])):
                parts += escaped_parts([{"type": "text", "text": words}])
            parts += [part] if text is None else []
        return replace(message, content=parts)

    def _in_words(self, media: Media, message: Message, index: int) -> str | None:
        """Its text, or why it is left out. None if it is to be sent as it is."""
        feature = ("attachment", f"{message.id} {hash(media.value)}")
        if media.is_text:
            if (text := media.text()) is not None:
                return well_formed(text)
            why = "its text is in an encoding that cannot be told. Save it as UTF-8"
            self.warn(f"was not sent the attached {media}: {why}")
            return f"[An attached {media} was left out: {why}.]"
        if not self.media_part(media):
            self.warn(f"cannot be sent an attached {media}, which was left out")
        elif feature in self._refused:
            self.warn(f"refused an attached {media}, which was left out")
        else:
            common = media.mime_type in (*COMMON_IMAGES, PDF)
            self.attachments[feature] = common, media.source == "data", -index, -len(media.value)
            return None
        return f"[An attached {media} was left out: you cannot read it.]"

    def kept(self, message: Message) -> Json:
        """What this provider, and no other, asked to have back with a message."""
        if not message.opaque or message.opaque.get("origin") != self.origin:
            return {}
        if self.uses("signed blocks"):
            return message.opaque
        self.warn("refused its own earlier reasoning, which was left out")
        return {}

    def parts(self, content: Content) -> list[Json]:
        """The content without empty texts, which providers refuse."""
        if isinstance(content, str):
            return [self.text_part(content)] if content.strip() else []
        return [written for part in content for written in self._part(part)]

    def _part(self, part: Json) -> list[Json]:
        if part["type"] == "text":
            return self.parts(part["text"])
        return [written] if (written := self.media_part(Media.of(part))) else []

    def tools(self, declare: Callable[[str, str, Json], Json]) -> list[Json]:
        return [
            declare(self._declared_name(tool), tool.description, self._parameters(tool))
            for tool in self.request.tools
        ]

    def hosted_tools(self) -> list[Json]:
        for name in self.request.provider_tools:
            if name not in self.provider_tools:
                raise ModelError(f"The model {self.endpoint.name} has no provider tool {name!r}.")
        return [self.provider_tools[name] for name in self.request.provider_tools]

    def _declared_name(self, tool: Tool) -> str:
        name = wire_name(tool.name)
        self._tool_names[name] = tool.name
        return name

    def _parameters(self, tool: Tool) -> Json:
        schema, exact = portable(dumps(tool.parameters))
        if not exact and self.uses("references"):
            schema = {"type": "object", **tool.parameters}
        elif not exact:
            self.warn(f"takes no $ref, so part of the schema of {tool.name} was left open")
        if not schema.keys().isdisjoint(UNIONS) and not self.uses("unions"):
            self.warn(f"takes no choice between schemas, so those of {tool.name} were merged")
            schema = merged(portable(dumps(tool.parameters))[0])
        return schema


@functools.lru_cache(maxsize=16384)
def wire_name(name: str) -> str:
    """A name that every provider accepts, and that is the same in every request."""
    if PORTABLE_NAME.fullmatch(name):
        return name
    plain = re.sub(r"^(?=[0-9-])|[^A-Za-z0-9_-]", "_", name)
    return f"{plain[:51]}_{digest(name)[:12]}"


def arguments_of(call: ToolCall) -> Json:
    arguments = json.loads(call.arguments)
    return arguments if isinstance(arguments, dict) else {}


def at_openai(endpoint: Endpoint) -> bool:
    """Whether this is OpenAI's own service, rather than a server that imitates it."""
    return endpoint.provider == "azure" or is_openai_host(endpoint.base_url)


@functools.lru_cache(maxsize=1024)
def model_version(model: str, family: str) -> float:
    """4.6 for claude-opus-4-6, 2.5 for gemini-2.5-pro, and 0 for a name without a version."""
    found = re.search(rf"{family}-(?:[a-z]+-)?(\d)(?:[.-](\d)(?!\d))?", model)
    return float(f"{found[1]}.{found[2] or 0}") if found else 0
