"""Anthropic's Messages API, directly and through Vertex."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

from perdure.core.messages import Message
from perdure.core.reply import Reply, Stop
from perdure.core.usage import Usage
from perdure.core.values import Json, digest, dumps, well_formed
from perdure.models.failures import Failure
from perdure.models.formats.conversation import notes_of
from perdure.models.formats.media import COMMON_IMAGES, PDF, Media
from perdure.models.formats.reader import Reader, count
from perdure.models.formats.schemas import closed
from perdure.models.formats.writer import (
    THINKING_BUDGETS,
    Writer,
    arguments_of,
    model_version,
    wire_name,
)

DEFAULT_MAX_TOKENS = 32_000  # The API requires a limit. Every model since Claude 4 takes this one.
SMALL_MAX_TOKENS = 4096
MAX_PAUSES = 10
MAX_CACHE_MARKS = 4
THINKING = ("thinking", "redacted_thinking")
BINDING_BETA = "thinking-binding-controls-2026-08-01"
# The first version of each family that cannot stop thinking, and that heeds `role: system` in
# mid-conversation. Sonnet 5 accepts that role and ignores it, so no refusal would tell.
ALWAYS_THINKS_FROM = {"fable": 0, "mythos": 0, "opus": 5.5, "sonnet": 5.6}
SYSTEM_ROLE_FROM = {"fable": 5, "mythos": 5, "opus": 4.8, "sonnet": 5.5, "haiku": 5.5}
STOPS: dict[str, Stop] = {
    **dict.fromkeys(("end_turn", "tool_use", "stop_sequence"), "end"),
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), "length"),
    "refusal": "refusal",
}


class AnthropicReader(Reader):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.earlier: list[Json] = []  # The blocks from before a pause.
        self.blocks: dict[int, Json] = {}
        self.paused = False
        self._pieces: dict[int, list[str]] = {}

    def event(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._delta(event["index"], event["delta"])
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "message_start":
                self.counts = event["message"].get("usage") or {}
                self.answered_by(event["message"].get("model"))
            case "message_delta":
                self._stop(event["delta"].get("stop_reason"), event.get("usage") or {})
            case "message_stop":
                self.complete = self.closed = True

    def whole(self, body: Json) -> None:
        for index, block in enumerate(body["content"]):
            self._start(index, block)
        self.answered_by(body.get("model"))
        self._stop(body.get("stop_reason"), body.get("usage") or {})
        self.complete = True

    def _start(self, index: int, block: Json) -> None:
        self.blocks[index], self._pieces[index] = block, []
        match block["type"]:
            case "text":
                self.say(block["text"])
            case "thinking":
                self.reply.reasoning(block["thinking"])
            case "tool_use":
                key = len(self.earlier) + index
                self.call(key, block.get("id"), block["name"])
                self.reply.arguments(key, dumps(block["input"]) if block.get("input") else "")
            case "web_search_tool_result" if isinstance(block["content"], list):
                for result in block["content"]:
                    self.cite(result.get("url"), result.get("title"))

    def _delta(self, index: int, delta: Json) -> None:
        match delta["type"]:
            case "text_delta":
                self._pieces[index].append(delta["text"])
                self.say(delta["text"])
            case "thinking_delta":
                self._pieces[index].append(delta["thinking"])
                self.reply.reasoning(delta["thinking"])
            case "input_json_delta" if self.blocks[index]["type"] == "tool_use":
                self.reply.arguments(len(self.earlier) + index, delta["partial_json"])
            case "input_json_delta":
                self._pieces[index].append(delta["partial_json"])
            case "signature_delta":
                block = self.blocks[index]
                block["signature"] = (block.get("signature") or "") + delta["signature"]
            case "citations_delta":
                block = self.blocks[index]
                block["citations"] = [*(block.get("citations") or ()), delta["citation"]]

    def _stop(self, reason: str | None, counts: Json) -> None:
        self.counts |= {name: value for name, value in counts.items() if value is not None}
        if reason:
            self.complete, self.paused = True, reason == "pause_turn"
            self.stopped(STOPS.get(reason, "unknown"))

    def keep_blocks(self) -> None:
        intact = self.paused or self.reply.stop == "end"
        for index, block in self.blocks.items():
            streamed, kind = "".join(self._pieces[index]), block["type"]
            if kind in ("text", "thinking"):
                block[kind] = (block[kind] or "") + streamed
            elif kind == "tool_use":  # Written from the message, where its id is unique.
                self.blocks[index] = {"type": kind}
            elif streamed and intact:
                block["input"] = json.loads(streamed)
        blocks = self.all_blocks()
        if not intact:  # A search that was cut off has no result, and is refused.
            blocks = [b for b in blocks if b["type"] in ("text", "tool_use", *THINKING)]
        if any(block["type"] not in ("text", "tool_use") for block in blocks):
            self.keep(blocks=blocks)

    def all_blocks(self) -> list[Json]:
        return self.earlier + list(self.blocks.values())

    def usage(self, counts: Json) -> Usage:
        read = count(counts, "cache_read_input_tokens")
        written = count(counts, "cache_creation_input_tokens")
        return Usage(
            count(counts, "input_tokens") + read + written,
            count(counts, "output_tokens"),
            count(counts, "output_tokens_details", "thinking_tokens"),
            read,
            written,
            cache_write_1h_input_tokens=count(
                counts, "cache_creation", "ephemeral_1h_input_tokens"
            ),
        )


class AnthropicWriter(Writer):
    reader_type = AnthropicReader
    provider_tools: ClassVar = {"web_search": {"type": "web_search_20250305", "name": "web_search"}}

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._version = model_version(self.endpoint.model, "claude")
        self._vertex = self.endpoint.api == "anthropic-vertex"
        self._paused: list[Json] = []
        self._pauses = 0
        self._drops_thinking = False

    def can_stop_reasoning(self) -> bool:
        return not _is_from(self.endpoint.model, ALWAYS_THINKS_FROM)

    def takes_late_context(self) -> bool:
        return _is_from(self.endpoint.model, SYSTEM_ROLE_FROM)

    def path(self) -> str:
        if self._vertex:
            return f"/publishers/anthropic/models/{self.endpoint.model}:streamRawPredict"
        return "/messages" if self.endpoint.base_url.rstrip("/").endswith("/v1") else "/v1/messages"

    def headers(self, secret: str | None) -> dict[str, str]:
        beta = {"anthropic-beta": BINDING_BETA} if self._drops_thinking else {}
        if self._vertex:
            return super().headers(secret) | beta
        return (
            {"anthropic-version": "2023-06-01"} | ({"x-api-key": secret} if secret else {}) | beta
        )

    def reader(self, reply: Reply) -> Reader:
        reader = super().reader(reply)
        assert isinstance(reader, AnthropicReader)
        reader.earlier, self._reader = self._paused, reader
        return reader

    def continues(self) -> bool:
        if not self._reader.paused:
            return False
        self._paused, self._pauses = self._reader.all_blocks(), self._pauses + 1
        if self._pauses > MAX_PAUSES:
            raise Failure(f"it paused more than {MAX_PAUSES} times in one answer", 0)
        return True

    def body(self) -> Json:
        limit = self.max_tokens or (DEFAULT_MAX_TOKENS if self._version >= 4 else SMALL_MAX_TOKENS)
        body: Json = {"stream": True, "max_tokens": limit, **self._thinking(limit)}
        if self._vertex:
            body["anthropic_version"] = "vertex-2023-10-16"
        else:
            body["model"] = self.endpoint.model
        thinks = body.get("thinking", {}).get("type") in ("enabled", "adaptive")
        body |= self.temperature(not thinks and self._version < 4.7, highest=1)
        if tools := self.tools(_function) + self.hosted_tools():
            body["tools"] = tools
        if (schema := self.request.output_schema) is not None:
            exact = self.uses("exact schema", digest(dumps(schema)))
            output = {"type": "json_schema", "schema": schema if exact else closed(schema)}
            body.setdefault("output_config", {})["format"] = output
        return body | self._prompt()

    def _thinking(self, limit: int) -> Json:
        level, fields = self.reasoning, dict[str, Any]()
        if level == "off":
            between = "sonnet" in self.endpoint.model and self._version == 5.5
            return {"thinking": {"type": "between_tools" if between else "disabled"}}
        if level and self._version >= 4.6:
            top = "max" if self._version == 4.6 else "xhigh"
            fields["thinking"] = {"type": "adaptive", "display": "summarized"}
            fields["output_config"] = {"effort": {"minimal": "low", "xhigh": top}.get(level, level)}
        elif level and (budget := min(THINKING_BUDGETS[level], limit * 3 // 4)) >= 1024:
            fields["thinking"] = {"type": "enabled", "budget_tokens": budget}
        elif level:
            self.warn(f"has no room to reason within {limit} output tokens")
        # Newer models tie thinking to the exact prompt before it, which a compaction or a
        # loaded tool changes. Once one objects, it is asked to drop the blocks that no longer fit.
        self._drops_thinking = not self.uses("bound thinking")
        if self._drops_thinking:
            binding = {"prefix_mismatch_behavior": "drop_block"}
            fields.setdefault("thinking", {"type": "adaptive"})["block_binding"] = binding
        return fields

    def _prompt(self) -> Json:
        system = [
            block | part.metadata.get("anthropic", {})
            for part in self.request.system
            for block in self.parts(part.text)
        ]
        turns = self._turns()
        # The last turn is for the next request to read. The one before is where this one reads
        # from, which a step with many calls puts beyond the 20 blocks that the API looks back.
        asked = [turn["content"] for turn in turns if turn["role"] == "user"]
        stable = [*asked[-1:], system, *asked[-2:-1]] if self.request.cache_key else [system]
        room = max(0, MAX_CACHE_MARKS - sum("cache_control" in block for block in system))
        for blocks in [blocks for blocks in stable if blocks][:room]:
            if self.uses("cache hints"):
                blocks[-1] = {"cache_control": {"type": "ephemeral"}} | blocks[-1]
        if self._paused:
            turns.append({"role": "assistant", "content": _sendable(self._paused)})
        system += self.parts(self.first_notes)
        return {"messages": turns, "system": system} if system else {"messages": turns}

    def _turns(self) -> list[Json]:
        turns: list[Json] = []
        for message in self.messages:
            role = "assistant" if message.role == "assistant" else "user"
            blocks = self._assistant(message) if role == "assistant" else self._user(message)
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
            if message.notes:
                turns.append({"role": "system", "content": self.parts(notes_of(message))})
        return turns

    def _user(self, message: Message) -> list[Json]:
        content = self.parts(message.content)
        if message.role == "user":
            return content or [self.text_part("(empty)")]
        result = {"tool_use_id": message.tool_call_id, "is_error": message.failed}
        return [{"type": "tool_result", **result, "content": content or "(empty)"}]

    def _assistant(self, message: Message) -> list[Json]:
        calls = [
            {"type": "tool_use", "id": c.id, "name": wire_name(c.name), "input": arguments_of(c)}
            for c in message.tool_calls
        ]
        if not (kept := self.kept(message).get("blocks")):
            return self.parts(message.text) + calls
        text = "".join(block["text"] for block in kept if block["type"] == "text")
        slots = sum(block["type"] == "tool_use" for block in kept)
        if well_formed(text) == message.text and slots == len(calls):
            return _sendable([calls.pop(0) if b["type"] == "tool_use" else b for b in kept])
        thinking = [block for block in kept if block["type"] in THINKING]
        return _sendable(thinking) + self.parts(message.text) + calls

    def text_part(self, text: str) -> Json:
        return {"type": "text", "text": text}

    def media_part(self, media: Media) -> Json | None:
        if media.mime_type not in {"image": COMMON_IMAGES, "document": (PDF,)}.get(media.kind, ()):
            return None
        source = {
            "data": {"type": "base64", "media_type": media.mime_type, "data": media.value},
            "url": {"type": "url", "url": media.value},
            "file": {"type": "file", "file_id": media.value},
        }
        return {"type": media.kind, "source": source[media.source]}


def _is_from(model: str, first_versions: Mapping[str, float]) -> bool:
    version = model_version(model, "claude")
    return any(family in model and version >= first for family, first in first_versions.items())


def _sendable(blocks: list[Json]) -> list[Json]:
    """The API writes empty texts, yet refuses them."""
    return [block for block in blocks if block["type"] != "text" or block["text"]]


def _function(name: str, description: str, parameters: Json) -> Json:
    return {"name": name, "description": description, "input_schema": parameters}
