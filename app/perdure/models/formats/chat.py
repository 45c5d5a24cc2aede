"""Chat Completions, as spoken by OpenAI, Ollama and every compatible server."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from perdure.core.messages import Content, Message
from perdure.core.model import Reasoning
from perdure.core.reply import Stop
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps
from perdure.models.endpoint import Endpoint
from perdure.models.failures import Failure
from perdure.models.formats.conversation import NO_ANSWER, notes_of
from perdure.models.formats.media import Media
from perdure.models.formats.openai import OpenAiWriter, file_fields
from perdure.models.formats.reader import Reader, count
from perdure.models.formats.writer import at_openai, wire_name

FILLER = Message("assistant", NO_ANSWER)
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}
# OpenAI's words, those of compatible servers, and those that gateways pass on from other providers.
STOPS: dict[str, Stop] = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "tool_call", "tool_use"), "end"),
    **dict.fromkeys(("eos", "eos_token", "end_turn", "stop_sequence", "complete"), "end"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "sensitive"), "refusal"),
}


@dataclass(slots=True, eq=False)
class _Call:
    id: str | None
    named: bool = False
    arguments: list[str] = field(default_factory=list)
    extra: Json | None = None  # Gemini's signature.

    def is_over(self, call_id: str | None, name: str | None) -> bool:
        """Some servers give all calls one index, and some repeat the name in every piece."""
        if not (name and self.named):
            return False
        if call_id and call_id != self.id:
            return True
        if not self.arguments or not self.arguments[-1].rstrip().endswith("}"):
            return False
        try:
            return isinstance(json.loads("".join(self.arguments)), dict)
        except ValueError:
            return False


class ChatReader(Reader):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._reasoning_field: str | None = None
        self._details: list[Json] = []
        self._extra: Json | None = None
        self._texts: list[str] = []  # Tokens that arrived together.

    def pass_on(self) -> None:
        if self._texts:
            text, self._texts = "".join(self._texts), []
            self.say(text)

    def event(self, event: Json) -> None:
        if counts := event.get("usage"):
            self.counts = counts
        for choice in event.get("choices") or ():
            if delta := choice.get("delta"):
                if len(delta) == 1 and type(text := delta.get("content")) is str:
                    self._texts.append(text)
                else:
                    self.pass_on()
                    self._delta(delta)
            if reason := choice.get("finish_reason"):
                self.answered_by(event.get("model"))
                self._stop(reason, choice)

    def whole(self, body: Json) -> None:
        choice = body["choices"][0]
        calls = choice["message"].get("tool_calls") or ()
        delta = choice["message"] | {"tool_calls": [c | {"index": i} for i, c in enumerate(calls)]}
        self.event(body | {"choices": [choice | {"delta": delta}]})
        self.complete = True

    def done(self) -> None:
        self.closed = self.complete = True

    def error(self, failure: Failure) -> None:
        """Groq rejects a call with bad arguments itself. As a call, the model can correct it."""
        self.pass_on()
        call = None
        with contextlib.suppress(ValueError, LookupError, TypeError):
            made = json.loads(json.loads(failure.detail)["failed_generation"])
            call = {"name": str(made["name"]), "arguments": made["arguments"]}
        if call is None:
            raise failure
        self._call_piece({"index": -1, "function": call})
        if len(self._calls) == 1:  # This one is whole, as the model wrote it. Others may not be.
            self.stopped("end")
        self.done()

    def _delta(self, delta: Json) -> None:
        for name in ("reasoning_content", "reasoning"):
            if thought := delta.get(name):
                self._reasoning_field = name
                self.reply.reasoning(thought)
                break
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail)
        self._content(delta.get("content"), self.say)
        if refusal := delta.get("refusal"):
            self.stopped("refusal")
            self.say(refusal)
        for piece in delta.get("tool_calls") or ():
            self._call_piece(piece)
        for note in delta.get("annotations") or ():
            cited = note.get("url_citation") or {}
            self.cite(cited.get("url"), cited.get("title"))
        self._extra = delta.get("extra_content") or self._extra

    def _content(self, content: str | list[Json] | None, write: Callable[[str], None]) -> None:
        if not isinstance(content, list):
            return write(content or "")
        for part in content:  # Mistral's reasoning models.
            self._content(part.get("thinking"), self.reply.reasoning)
            write(part.get("text") or "")
        return None

    def _detail(self, piece: Json) -> None:
        """OpenRouter streams each signed block in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
        if not last or not same or "data" in piece:
            self._details.append(piece)
            return
        for key, value in piece.items():
            if value and key in ("text", "summary"):
                last[key] = (last.get(key) or "") + value
            elif value:
                last[key] = value

    def _call_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments") or ""
        call = self._by_index.get(piece.get("index"))
        echo = call and not arguments and piece.get("id") == call.id
        if call is None or (not echo and call.is_over(piece.get("id"), name)):
            call = self._by_index[piece.get("index")] = _Call(piece.get("id"))
        call.extra = piece.get("extra_content") or call.extra
        if name and not call.named:
            call.named, call.id = True, call.id or piece.get("id")
            self._calls.append(call)
            self.call(call, call.id, name)
            self.reply.arguments(call, "".join(call.arguments))
        if arguments:
            call.arguments.append(arguments if isinstance(arguments, str) else dumps(arguments))
            if call.named:
                self.reply.arguments(call, call.arguments[-1])

    def _stop(self, reason: str, choice: Json) -> None:
        if reason in ("error", "insufficient_system_resource"):
            raise Failure.from_body(choice.get("error") or f"the answer stopped with {reason!r}")
        self.complete = True
        self.stopped(STOPS.get(reason.lower(), "unknown"))

    def keep_blocks(self) -> None:
        if any(call.arguments and not call.named for call in self._by_index.values()):
            raise Failure("it sent a tool call without a name", 0)
        fields = {"reasoning_details": self._details, "extra_content": self._extra}
        kept = {
            "fields": {name: value for name, value in fields.items() if value},
            "calls": [c.extra for c in self._calls] if any(c.extra for c in self._calls) else None,
            # DeepSeek and others need the reasoning that led to a call, under their own name.
            "reasoning_field": self._calls and not self._details and self._reasoning_field,
        }
        if any(kept.values()):
            self.keep(**{name: value for name, value in kept.items() if value})

    def usage(self, counts: Json) -> Usage:
        read, written = count(counts, "prompt_tokens"), count(counts, "completion_tokens")
        unlisted = max(0, count(counts, "total_tokens") - read - written)  # Gemini's thinking.
        return Usage(
            read,
            written + unlisted,
            count(counts, "completion_tokens_details", "reasoning_tokens") or unlisted,
            count(counts, "prompt_tokens_details", "cached_tokens"),
            count(counts, "prompt_tokens_details", "cache_write_tokens"),
        )


class ChatWriter(OpenAiWriter):
    reader_type = ChatReader

    @staticmethod
    def mixes_schema(endpoint: Endpoint) -> bool:
        return at_openai(endpoint)

    def _reasoning(self) -> Reasoning | None:
        if not self.request.tools or self.uses("reasoning beside tools"):
            return super()._reasoning()
        provider = self.endpoint.provider
        setting = f'set api = "openai-responses" under [providers.{provider}] in perdure.toml'
        if provider == "openai-chat":
            setting = f"name it openai-responses/{self.endpoint.model}"
        self.advice = f"To use tools while it reasons, {setting}."
        if self.request.reasoning != "off":
            self.warn(f"did not reason, since Chat Completions then takes no tools: {setting}")
        return "off"

    def path(self) -> str:
        return "/chat/completions"

    def body(self) -> Json:
        own = at_openai(self.endpoint)
        body = {"model": self.endpoint.model, "messages": self._messages(), "stream": True}
        body |= self.sampling() | self.cache_key()
        if self.uses("stream options"):
            body["stream_options"] = {"include_usage": True}
        if tools := self.tools(_function) + self.hosted_tools():
            body["tools"] = tools
        if effort := self.effort():
            body["reasoning_effort"] = effort
        if self.max_tokens:
            old_name = not own and self.uses("max_tokens")
            body["max_tokens" if old_name else "max_completion_tokens"] = self.max_tokens
        if (schema := self.request.output_schema) is not None:
            output = self.output_format(schema)
            body["response_format"] = {"type": "json_schema", "json_schema": output}
        return body

    def _messages(self) -> list[Json]:
        written: list[Json] = []
        attached: list[Json] = []  # A tool message holds only text, so a user message follows.
        messages = self.messages
        for message, following in zip(messages, [*messages[1:], None], strict=False):
            notes = [{"role": "system", "content": notes_of(message)}] if message.notes else []
            if message.role == "assistant":
                written.append(self._assistant(message))
            elif message.role == "user":
                written += [*notes, {"role": "user", "content": self._content(message.content)}]
            else:
                written.append(self._result(message, attached))
                if attached and not (following and following.role == "tool"):
                    written += [] if at_openai(self.endpoint) else [self._assistant(FILLER)]
                    written.append({"role": "user", "content": attached})
                    attached = []
                written += notes
        if (system := self.system_text()) and not self.uses("system role"):
            first = written.pop(0)["content"] if written else []
            if isinstance(first, str):
                return [{"role": "user", "content": f"{system}\n\n{first}"}, *written]
            return [{"role": "user", "content": [self.text_part(system), *first]}, *written]
        if "claude" in self.endpoint.model.lower() and self.uses("cache hints"):
            return self._with_cache_marks(written)
        return [{"role": "system", "content": system}, *written] if system else written

    def _with_cache_marks(self, written: list[Json]) -> list[Json]:
        """Claude caches only what it is asked to, and gateways pass these marks on."""
        stable = self.parts("\n\n".join(part.text for part in self.request.system))
        system = [part | CACHE_MARK for part in stable] + self.parts(self.first_notes)
        for message in written if self.request.cache_key else ():
            if message["role"] != "assistant" and isinstance(message["content"], str):
                message["content"] = self.parts(message["content"]) or message["content"]
        if self.request.cache_key and written and isinstance(last := written[-1]["content"], list):
            last[-1] |= CACHE_MARK
        return [{"role": "system", "content": system}, *written] if system else written

    def _content(self, content: Content) -> Content:
        """A server for text alone may take nothing but a string."""
        if isinstance(content, str):
            return content
        parts = self.parts(content)
        only_text = all(part["type"] == "text" for part in parts)
        return "\n\n".join(part["text"] for part in parts) if only_text else parts

    def _result(self, message: Message, attached: list[Json]) -> Json:
        text = message.content
        if not isinstance(text, str):
            parts = self.parts(text)
            text = "\n".join(part["text"] for part in parts if part["type"] == "text")
            if media := [part for part in parts if part["type"] != "text"]:
                attached += [self.text_part(f"From tool call {message.tool_call_id}:"), *media]
                text = text or "The result is attached to the next message."
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": text}

    def _assistant(self, message: Message) -> Json:
        written: Json = {"role": "assistant", "content": message.text or None}
        if message.text and message.tool_calls and not self.uses("text beside calls"):
            written["content"] = None
        if message.tool_calls:
            written["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": wire_name(call.name), "arguments": call.arguments},
                }
                for call in message.tool_calls
            ]
        if kept := self.kept(message):
            written |= kept.get("fields", {})
            if name := kept.get("reasoning_field"):
                written[name] = message.reasoning
            for call, extra in zip(
                written.get("tool_calls", ()), kept.get("calls", ()), strict=False
            ):
                if extra:
                    call["extra_content"] = extra
        # In thinking mode DeepSeek and Kimi want the field even on what another model wrote.
        if "reasoning_content" not in written and not self.uses("bare answers"):
            written["reasoning_content"] = message.reasoning
        return written

    def text_part(self, text: str) -> Json:
        return {"type": "text", "text": text}

    def media_part(self, media: Media) -> Json | None:
        if media.kind == "image" and media.source != "file":
            return {"type": "image_url", "image_url": {"url": media.url}}
        if media.source == "data" and (audio := AUDIO_FORMATS.get(media.mime_type)):
            return {"type": "input_audio", "input_audio": {"data": media.value, "format": audio}}
        if media.kind == "document" and media.source != "url":
            return {"type": "file", "file": file_fields(media)}
        return None


def _function(name: str, description: str, parameters: Json) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}
