"""The delegates' messages as a client holds them, since a snapshot removes whatever it omits."""

from collections.abc import Mapping, Sequence
from typing import Any

from perdure.core.events import EventType
from perdure.core.values import Json
from perdure.run.run import Run

ROLES = {EventType.TEXT_MESSAGE_START: "assistant", EventType.REASONING_MESSAGE_START: "reasoning"}


class Transcript:
    def __init__(self, run: Run) -> None:
        self._messages: dict[str, Json] = {}
        self._functions: dict[str, Json] = {}  # Of the tool calls, by their ids.
        self._tops: dict[str, str] = {}  # For each sub-agent, the one that this run started.
        self._pieces: dict[tuple[str, str], list[str]] = {}  # Deltas that are not yet joined.
        for event in run.record.earlier_events:
            if "subagentRunId" in event:
                self.see(event)
            elif event["type"] == EventType.MESSAGES_SNAPSHOT:
                for top in set(self._tops.values()):
                    self.keep_only(top, event["extra"])
        run.record.other_messages.append(self.messages)

    def see(self, event: Mapping[str, Any]) -> None:
        kind, tag = event["type"], event["subagentRunId"]
        if kind == EventType.SUBAGENT_STARTED:
            self._tops[tag] = self._tops.get(event.get("parentSubagentRunId", "")) or tag
        elif kind in ROLES:
            self._message(event["messageId"], ROLES[kind], tag)
        elif kind in (EventType.TEXT_MESSAGE_CONTENT, EventType.REASONING_MESSAGE_CONTENT):
            self._pieces.setdefault(("content", event["messageId"]), []).append(event["delta"])
        elif kind == EventType.TOOL_CALL_ARGS:
            self._pieces.setdefault(("arguments", event["toolCallId"]), []).append(event["delta"])
        elif kind == EventType.TOOL_CALL_START:
            function = {"name": event["toolCallName"], "arguments": ""}
            self._functions[event["toolCallId"]] = function
            call = {"id": event["toolCallId"], "type": "function", "function": function}
            message = self._message(event["parentMessageId"], "assistant", tag)
            message.setdefault("toolCalls", []).append(call)
        elif kind == EventType.TOOL_CALL_RESULT:
            result = {name: event[name] for name in ("toolCallId", "content", "metadata")}
            self._message(event["messageId"], "tool", tag).update(result)

    def _message(self, message_id: str, role: str, tag: str) -> Json:
        new = {"id": message_id, "role": role, "content": "", "subagentRunId": tag}
        return self._messages.setdefault(message_id, new)

    def messages(self) -> list[Json]:
        for (field, name), pieces in self._pieces.items():
            holder = self._messages if field == "content" else self._functions
            holder[name][field] += "".join(pieces)
        self._pieces.clear()
        return list(self._messages.values())

    def keep_only(self, top: str, kept: Sequence[Json]) -> bool:
        """Withdraw the other messages of one delegate and of those below it. Whether it had any."""
        by_id, changed = {message["id"]: message for message in kept}, False
        for message in self.messages():
            if self._tops[message["subagentRunId"]] != top:
                continue
            theirs = by_id.get(message["id"], {})
            # A client keeps reasoning that a snapshot omits, so that is blanked instead.
            if message["role"] == "reasoning" and not theirs.get("content"):
                changed = changed or bool(message["content"])
                message["content"] = ""
            elif not theirs:
                changed = True
                del self._messages[message["id"]]
        return changed
