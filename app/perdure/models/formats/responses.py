"""OpenAI's Responses API. Nothing is stored at the provider: reasoning comes back encrypted."""

from typing import Any, ClassVar

from perdure.core.messages import Content, Message, ToolCall
from perdure.core.reply import Stop
from perdure.core.usage import Usage
from perdure.core.values import Json, well_formed
from perdure.models.endpoint import Endpoint
from perdure.models.failures import Failure
from perdure.models.formats.conversation import notes_of
from perdure.models.formats.media import Media
from perdure.models.formats.openai import OpenAiWriter, file_fields
from perdure.models.formats.reader import Reader, count
from perdure.models.formats.writer import at_openai, model_version, wire_name

EARLY_STOPS: dict[str, Stop] = {"max_output_tokens": "length", "content_filter": "refusal"}


class ResponsesReader(Reader):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._items: list[Json] = []
        self._streamed: set[str | None] = set()  # The items whose content came as deltas.
        self._calls: set[str | None] = set()
        self._thought = False

    def event(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self.say(event["delta"])
            case "response.refusal.delta":
                self.stopped("refusal")
                self.say(event["delta"])
            case "response.function_call_arguments.delta":
                self.reply.arguments(event.get("item_id"), event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._thought = True
                self.reply.reasoning(event["delta"])
            case other:
                return self._milestone(other, event)
        self._streamed.add(event.get("item_id"))
        return None

    def _milestone(self, kind: str | None, event: Json) -> None:
        match kind:
            case "response.reasoning_summary_part.added" if self._thought:
                self.reply.reasoning("\n\n")
            case "response.output_item.added":
                self._open(event["item"])
            case "response.output_item.done":  # Only here is the encrypted content final.
                self._item(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(event["response"], kind.removeprefix("response."))
            case "error":
                raise Failure.from_body(event)

    def whole(self, body: Json) -> None:
        if "output" in body:
            self._end(body, body.get("status"))

    def _open(self, item: Json) -> None:
        if item["type"] == "function_call" and (key := _key(item)) not in self._calls:
            self._calls.add(key)
            self.call(key, item.get("call_id"), item["name"])

    def _item(self, item: Json) -> None:
        self._items.append(item)
        self._open(item)
        unsent = _key(item) not in self._streamed and None not in self._streamed
        if item["type"] == "function_call" and unsent:
            self.reply.arguments(_key(item), item.get("arguments") or "")
        elif item["type"] == "reasoning" and unsent:
            parts = item.get("summary") or item.get("content") or ()
            self.reply.reasoning("\n\n".join(part["text"] for part in parts))
        elif item["type"] == "message":
            text = _text(item)  # A damaged item must fail here, and not in every later request.
            self.say(text if unsent else "")
            for part in item["content"]:
                if part["type"] == "refusal":
                    self.stopped("refusal")
                for note in part.get("annotations") or ():
                    self.cite(note.get("url"), note.get("title"))
        for source in (item.get("action") or {}).get("sources") or ():
            self.cite(source.get("url"), source.get("title"))

    def _end(self, response: Json, status: str | None) -> None:
        self.counts = response.get("usage") or {}
        self.answered_by(response.get("model"))
        statuses = {status, response.get("status") or status}
        if "failed" in statuses or response.get("error"):
            raise Failure.from_body(response.get("error") or "the response failed")
        if not self._items:
            for item in response.get("output") or ():
                self._item(item)
        if reason := (response.get("incomplete_details") or {}).get("reason"):
            self.stopped(EARLY_STOPS.get(reason, "unknown"))
        elif statuses == {"completed"} and not any(map(_is_cut_call, self._items)):
            self.stopped("end")
        self.complete = self.closed = True

    def keep_blocks(self) -> None:
        items = [item for item in self._items if _can_go_back(item)]
        while items and items[-1]["type"] == "reasoning":  # Refused without what it led to.
            items.pop()
        if any(
            item["type"] not in ("message", "function_call") or item.get("phase") for item in items
        ):
            self.keep(items=[_as_input(item) for item in items])

    def usage(self, counts: Json) -> Usage:
        return Usage(
            count(counts, "input_tokens"),
            count(counts, "output_tokens"),
            count(counts, "output_tokens_details", "reasoning_tokens"),
            count(counts, "input_tokens_details", "cached_tokens"),
            count(counts, "input_tokens_details", "cache_write_tokens"),
        )


def _key(item: Json) -> str | None:
    return item.get("id") or item.get("call_id")


def _is_cut_call(item: Json) -> bool:
    return item["type"] == "function_call" and item.get("status") == "incomplete"


def _text(item: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])


def _can_go_back(item: Json) -> bool:
    return item["type"] != "reasoning" or bool(item.get("encrypted_content") or item.get("content"))


def _as_input(item: Json) -> Json:
    if item["type"] == "function_call":  # Written from the message, where its id is unique.
        return {key: item[key] for key in ("type", "id") if item.get(key)}
    if action := item.get("action"):  # Answers list kinds of source that requests do not have.
        return item | {"action": {key: action[key] for key in action if key != "sources"}}
    return item


class ResponsesWriter(OpenAiWriter):
    reader_type = ResponsesReader
    provider_tools: ClassVar = {"web_search": {"type": "web_search"}}

    @staticmethod
    def mixes_schema(endpoint: Endpoint) -> bool:
        return at_openai(endpoint) or endpoint.provider in ("openai", "openai-responses")

    def path(self) -> str:
        return "/responses"

    def body(self) -> Json:
        body = {"model": self.endpoint.model, "input": self._input(), "stream": True}
        body |= {"store": False, "include": self._include(), **self.sampling(), **self.cache_key()}
        if instructions := self.system_text():
            body["instructions"] = instructions
        if tools := self.tools(_function) + self.hosted_tools():
            body["tools"] = tools
        if effort := self.effort():
            shown = effort != "none" and self.uses("reasoning summary")
            body["reasoning"] = {"effort": effort} | ({"summary": "auto"} if shown else {})
        if self.max_tokens:
            body["max_output_tokens"] = max(self.max_tokens, 16)  # The least that it takes.
        if (schema := self.request.output_schema) is not None:
            body["text"] = {"format": {"type": "json_schema", **self.output_format(schema)}}
        return body

    def _include(self) -> list[str]:
        include = ["web_search_call.action.sources"] if self.request.provider_tools else []
        may_reason = not 0 < model_version(self.endpoint.model, "gpt") < 5
        if may_reason and self.uses("encrypted reasoning"):
            include.append("reasoning.encrypted_content")
        return include

    def _input(self) -> list[Json]:
        items: list[Json] = []
        for message in self.messages:
            notes = [{"role": "developer", "content": notes_of(message)}] if message.notes else []
            if message.role == "assistant":
                items += self._assistant(message)
            elif message.role == "user":
                items += [*notes, {"role": "user", "content": self._content(message.content)}]
            else:
                result = {"call_id": message.tool_call_id, "output": self._content(message.content)}
                items += [{"type": "function_call_output", **result}, *notes]
        return items

    def _content(self, content: Content) -> Content:
        return content if isinstance(content, str) else self.parts(content) or ""

    def _assistant(self, message: Message) -> list[Json]:
        calls = [_call(call) for call in message.tool_calls]
        if items := self.kept(message).get("items"):
            text = "".join(_text(item) for item in items if item["type"] == "message")
            slots = sum(item["type"] == "function_call" for item in items)
            if well_formed(text) == message.text and slots == len(calls):
                return [i | calls.pop(0) if i["type"] == "function_call" else i for i in items]
        said = {"type": "message", "role": "assistant", "content": message.text}
        return [said, *calls] if message.text else calls

    def text_part(self, text: str) -> Json:
        return {"type": "input_text", "text": text}

    def media_part(self, media: Media) -> Json | None:
        if media.kind == "image":
            source = "file_id" if media.source == "file" else "image_url"
            return {"type": "input_image", source: media.url, "detail": "auto"}
        return {"type": "input_file", **file_fields(media)} if media.kind == "document" else None


def _call(call: ToolCall) -> Json:
    named = {"call_id": call.id, "name": wire_name(call.name)}
    return {"type": "function_call", **named, "arguments": call.arguments}


def _function(name: str, description: str, parameters: Json) -> Json:
    # Left unsaid, `strict` makes every optional parameter a required one.
    declared = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", **declared, "strict": False}
