"""A thread as the page's messages. All that an agent did after a person's message is one reply."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from perdure.core.messages import Content, Message, Source, text_of
from perdure.core.sources import absolute
from perdure.core.values import Json, digest, parse_untrusted
from perdure.run import events
from perdure.store import interrupts, messages, runs, threads
from perdure.store.rows import RunRow


@dataclass(frozen=True, slots=True)
class Reply:
    id: str  # That of the run which began it.
    written: Sequence[Message]


def run_to_follow(db: sa.Connection, thread_key: int) -> RunRow | None:
    unfinished = runs.unfinished_on(db, thread_key)
    chosen = max(unfinished, key=lambda run: 0 if run.background else run.key, default=None)
    if chosen:
        return runs.by_key(db, chosen.key)
    asked = interrupts.unanswered(db, thread_key)  # A wait may have ended since.
    return runs.by_key(db, asked[0].run_key) if asked else runs.latest(db, thread_key)


def reply_so_far(db: sa.Connection, key: int, whole: bool) -> Reply | None:
    """The last one, up to where this run began, or `whole`."""
    run = runs.by_key(db, key)
    if not (run and (thread := threads.by_key(db, run.thread_key))):
        return None
    head = thread.head if whole or run.start_head is None else run.start_head
    stored = map(messages.from_row, messages.backwards(db, thread.key, head))
    written = [*takewhile(lambda m: m.role != "user", (m for m in stored if not m.hidden))][::-1]
    first = next((each for each in written if each.role == "assistant"), None)
    return Reply(_reply_id(first) if first else run.id, written)


def _reply_id(first: Message) -> str:
    return (first.origin and first.origin.run_id) or first.id


def as_ui(history: Sequence[Message], base_url: str, thread_id: str) -> list[Json]:
    shown: list[Json] = []
    calls: dict[str | None, Json] = {}
    named: dict[str, tuple[Json, str]] = {}
    for message in (each for each in history if not each.hidden):
        if message.role == "user":
            linked = events.to_agui([message], events.thread_url(base_url, thread_id))
            shown += ({"id": m["id"], "role": "user", "parts": _said(m["content"])} for m in linked)
        elif message.role == "tool":
            outcome = outcome_of(message.content, events.outcome_of(message))
            calls.get(message.tool_call_id, {}).pop("preliminary", None)
            calls.get(message.tool_call_id, {}).update(outcome)
        else:
            if not shown or shown[-1]["role"] == "user":
                shown.append({"id": (name := _reply_id(message)), "role": "assistant", "parts": []})
                if name in named:  # A person spoke in the middle of a run.
                    earlier, own_id = named[name]
                    earlier["id"] = own_id
                named[name] = shown[-1], message.id
            parts = _written(message, base_url)
            calls |= {part["toolCallId"]: part for part in parts if "toolCallId" in part}
            shown[-1]["parts"] += parts
    return shown


def _said(content: Content) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [_file(part) if "source" in part else part for part in content]


def _file(part: Json) -> Json:
    kind = "application/octet-stream" if part["type"] == "document" else f"{part['type']}/*"
    file = {"type": "file", "url": part["source"]["value"]}
    file["mediaType"] = part["source"].get("mimeType", kind)
    name = part["metadata"].get("filename") if isinstance(part.get("metadata"), dict) else None
    return file | ({"filename": name} if name else {})


def _written(message: Message, base_url: str) -> list[Json]:
    texts = {"reasoning": message.reasoning, "text": message.text}
    calls = [
        {"type": f"tool-{call.name}", "toolCallId": call.id, "state": "input-available"}
        | {"input": value_of(call.arguments), "providerExecuted": True}
        for call in message.tool_calls
    ]
    return [
        {"type": "step-start"},
        *({"type": kind, "text": text, "state": "done"} for kind, text in texts.items() if text),
        *calls,
        *(source_part(each, base_url) for each in message.sources),
    ]


def source_part(source: Source, base_url: str) -> Json:
    url, title = absolute(source, base_url)["url"], source.get("title", "")
    part = {"sourceId": digest(url or title), "title": title or url}
    if url:
        return {"type": "source-url", "url": url, **part}
    return {"type": "source-document", "mediaType": "text/plain", **part}


def outcome_of(content: Content, about: Json) -> Json:
    if about.get("failed"):
        return {"state": "output-error", "errorText": text_of(content)}
    output = value_of(content) if isinstance(content, str) else content
    waits = {"preliminary": True} if about.get("outcome") == "waiting" else {}
    return {"state": "output-available", "output": output, **waits}


def value_of(text: str) -> Any:
    """A page reads the fields of what a tool takes and gives."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return parse_untrusted(text)
    return text
