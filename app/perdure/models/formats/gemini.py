"""Google's Gemini API, directly and through Vertex."""

import json
import re
from typing import Any, ClassVar

from perdure.core.messages import Message
from perdure.core.reply import Reply
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps, well_formed
from perdure.models.endpoint import Endpoint
from perdure.models.failures import Failure
from perdure.models.formats.media import Media
from perdure.models.formats.reader import Reader, count
from perdure.models.formats.writer import (
    THINKING_BUDGETS,
    Writer,
    arguments_of,
    model_version,
    wire_name,
)

REFUSALS = re.compile(
    r"SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE|MODEL_ARMOR|ESCALATION|PUP_LIMITED"
)
MAX_CONTINUATIONS = 10
UNSIGNED = "skip_thought_signature_validator"  # Google's stand-in, for calls by another model.
SIGNATURE = "thoughtSignature"


class GeminiReader(Reader):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._parts: list[Json] = []
        self._texts: list[str] = []  # Unsigned text since the last part that was kept.
        self.continuation: str | None = None  # The token with which to ask for the rest.

    def follow(self, earlier: "GeminiReader") -> None:
        self._parts = list(earlier._parts)

    def data(self, data: bytes) -> None:
        if b'"functionCall"' in data:  # orjson would round a huge integer in the arguments.
            self.event(json.loads(data))
        else:
            super().data(data)

    def event(self, event: Json) -> None:
        self.counts = event.get("usageMetadata") or self.counts
        if "promptFeedback" in event and event["promptFeedback"].get("blockReason"):
            self.stopped("refusal")
            self.complete = True
        for candidate in event.get("candidates") or ():
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._part(part)
            if grounding := candidate.get("groundingMetadata"):
                for chunk in grounding.get("groundingChunks") or ():
                    page = chunk.get("web") or {}
                    self.cite(page.get("uri"), page.get("title"))
            self.continuation = candidate.get("continuationToken") or self.continuation
            if reason := candidate.get("finishReason"):
                self.answered_by(event.get("modelVersion"))
                self._stop(reason, candidate.get("finishMessage"))

    def whole(self, body: Json) -> None:
        self.event(body)

    def _part(self, part: Json) -> None:
        if "text" in part:
            (self.reply.reasoning if part.get("thought") else self.say)(part["text"])
            if SIGNATURE not in part:
                if not part.get("thought"):
                    self._texts.append(part["text"])
                return
        self._flush_text()
        if call := part.get("functionCall"):
            self.call(len(self._parts), call.get("id"), call["name"])
            self.reply.arguments(len(self._parts), dumps(call.get("args") or {}))
            part = part | {"functionCall": {}}  # Written from the message, where its id is unique.
        elif "inlineData" in part:
            self.reply.warnings.append("The model answered with a file, which was left out.")
            return
        self._parts.append(part)

    def _flush_text(self) -> None:
        if text := "".join(self._texts):
            self._parts.append({"text": text})
        self._texts.clear()

    def _stop(self, reason: str, explanation: str | None) -> None:
        if reason != "CONTINUATION":
            self.continuation = None
        if reason == "STOP":
            self.stopped("end")
        elif reason in ("MAX_TOKENS", "CONTINUATION"):
            self.stopped("length")
        elif REFUSALS.search(reason):
            self.stopped("refusal")
        elif any("functionCall" in part for part in self._parts):  # The model can call again.
            self.stopped("unknown")
        else:  # Such as MALFORMED_FUNCTION_CALL, which another try often cures.
            raise Failure(f"the answer stopped with {reason}. {explanation or ''}")
        self.complete = True

    def keep_blocks(self) -> None:
        self._flush_text()
        if any(part.keys() - {"text", "functionCall"} for part in self._parts):
            self.keep(parts=self._parts)

    def usage(self, counts: Json) -> Usage:
        thoughts = count(counts, "thoughtsTokenCount")
        return Usage(
            count(counts, "promptTokenCount") + count(counts, "toolUsePromptTokenCount"),
            count(counts, "candidatesTokenCount") + thoughts,
            thoughts,
            count(counts, "cachedContentTokenCount"),
        )


def _is_before_3(endpoint: Endpoint) -> bool:
    return 0 < model_version(endpoint.model, "gemini") < 3


class GeminiWriter(Writer):
    reader_type = GeminiReader
    provider_tools: ClassVar = {"web_search": {"googleSearch": {}}}

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._earlier: list[GeminiReader] = []

    def reader(self, reply: Reply) -> Reader:
        reader = super().reader(reply)
        assert isinstance(reader, GeminiReader)
        if self._earlier:
            reader.follow(self._earlier[-1])
        self._reader = reader
        return reader

    def continues(self) -> bool:
        written = self._reader.reply.usage.output_tokens
        spent = self.max_tokens is not None and written >= self.max_tokens
        if not self._reader.continuation or spent or len(self._earlier) >= MAX_CONTINUATIONS:
            return False
        self._earlier.append(self._reader)
        return True

    @staticmethod
    def mixes_schema(endpoint: Endpoint) -> bool:
        return not _is_before_3(endpoint)

    def path(self) -> str:
        model = self.endpoint.model.removeprefix("models/")
        path = f"/models/{model}:streamGenerateContent?alt=sse"
        if self.endpoint.api == "google-vertex":
            return f"/publishers/google{path}"
        return path if re.search(r"/v1\w*/?$", self.endpoint.base_url) else f"/v1beta{path}"

    def headers(self, secret: str | None) -> dict[str, str]:
        if self.endpoint.token or not secret:
            return super().headers(secret)
        return {"x-goog-api-key": secret}

    def body(self) -> Json:
        config = self.temperature(accepted=True) | self._thinking()
        if self.max_tokens:
            config["maxOutputTokens"] = self.max_tokens
        if (schema := self.request.output_schema) is not None:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": schema}
        body: Json = {"contents": self._contents(), "generationConfig": config}
        if self._earlier:
            body["continuationToken"] = self._earlier[-1].continuation
        if system := self.parts(self.system_text()):
            body["systemInstruction"] = {"parts": system}
        functions, hosted = self.tools(_function), self.hosted_tools()
        if functions and hosted and not self.uses("search beside tools"):
            self.warn("cannot search the web while it has other tools, so web_search was left out")
            hosted = []
        if functions or hosted:
            body["tools"] = [{"functionDeclarations": functions}, *hosted] if functions else hosted
        if functions and hosted and self.endpoint.api == "google":
            body["toolConfig"] = {"includeServerSideToolInvocations": True}
        return body

    def _thinking(self) -> Json:
        if (level := self.reasoning) is None:
            return {}
        if _is_before_3(self.endpoint):
            control: Json = {"thinkingBudget": THINKING_BUDGETS.get(level, 0)}
        else:  # These cannot stop thinking altogether.
            control = {"thinkingLevel": "MINIMAL" if level == "off" else level.upper()}
        return {"thinkingConfig": control | {"includeThoughts": level != "off"}}

    def _contents(self) -> list[Json]:
        contents: list[Json] = []
        names: dict[str | None, str] = {}
        attached: list[Json] = []  # A turn of responses holds nothing else, so media follow it.
        previous = None
        for message in self.messages:
            if attached and message.role != "tool":
                contents.append({"role": "user", "parts": attached})
                attached = []
            if message.role == "assistant":
                names |= {call.id: wire_name(call.name) for call in message.tool_calls}
                parts = self._assistant(message)
            elif message.role == "tool":
                parts = [self._result(message, names[message.tool_call_id], attached)]
            else:
                parts = self.parts(message.content) or [self.text_part("(empty)")]
            if message.role == previous:
                contents[-1]["parts"] += parts
            elif parts:
                previous = message.role
                role = "model" if message.role == "assistant" else "user"
                contents.append({"role": role, "parts": parts})
        if attached:
            contents.append({"role": "user", "parts": attached})
        return contents

    def _id(self, call_id: str | None) -> Json:
        """Vertex refuses ids, and pairs calls with responses by their order."""
        return {"id": call_id} if self.endpoint.api == "google" else {}

    def _result(self, message: Message, name: str, attached: list[Json]) -> Json:
        parts = self.parts(message.content)
        if media := [part for part in parts if "text" not in part]:
            attached += [self.text_part(f"From the call to {name}:"), *media]
        text = "\n".join(part["text"] for part in parts if "text" in part)
        response = {"name": name, "response": {"error" if message.failed else "output": text}}
        return {"functionResponse": self._id(message.tool_call_id) | response}

    def _assistant(self, message: Message) -> list[Json]:
        calls = [
            {"functionCall": {**self._id(c.id), "name": wire_name(c.name), "args": arguments_of(c)}}
            for c in message.tool_calls
        ]
        if kept := self.kept(message).get("parts"):
            text = "".join(part.get("text", "") for part in kept if not part.get("thought"))
            slots = [part for part in kept if "functionCall" in part]
            if len(slots) == len(calls):
                if well_formed(text) != message.text:
                    kept = self.parts(message.text) + slots
                return [part | calls.pop(0) if "functionCall" in part else part for part in kept]
        if calls and not _is_before_3(self.endpoint):
            return [*self.parts(message.text), calls[0] | {SIGNATURE: UNSIGNED}, *calls[1:]]
        return self.parts(message.text) + calls

    def text_part(self, text: str) -> Json:
        return {"text": text}

    def media_part(self, media: Media) -> Json | None:
        if media.source == "data":
            return {"inlineData": {"mimeType": media.mime_type, "data": media.value}}
        return {"fileData": {"mimeType": media.mime_type, "fileUri": media.value}}


def _function(name: str, description: str, parameters: Json) -> Json:
    return {"name": name, "description": description, "parametersJsonSchema": parameters}
