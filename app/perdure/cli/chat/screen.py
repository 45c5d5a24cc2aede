"""Showing events: Markdown in a terminal, and plain text in a pipe."""

import sys

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.segment import Segment, Segments

from perdure.cli.inert import inert
from perdure.core.events import EventType
from perdure.core.messages import text_of
from perdure.core.values import Json

SHOWN = 200  # Characters of a call's arguments, or of its result.


def _brief(text: str) -> str:
    return " ".join(text[:SHOWN].split()) + ("…" if len(text) > SHOWN else "")


class Screen:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty() and sys.stdin.isatty()
        self.unfinished = ""  # The block that is being written, which the prompt shows.
        self._console = Console(
            stderr=not self.is_terminal, highlight=False, markup=False, emoji=False
        )
        self._blocks = MarkdownIt()
        self._calls: dict[str, list[str]] = {}
        self._roles: dict[str, str] = {}

    def note(self, text: str, style: str = "dim") -> None:
        self._console.print(inert(text), style=style, soft_wrap=True)

    def show(self, event: Json) -> None:
        indent = "    " if "subagentRunId" in event else ""
        match event["type"]:
            case EventType.TEXT_MESSAGE_START:
                self._roles[event["messageId"]] = "delegate" if indent else event["role"]
            case EventType.TEXT_MESSAGE_CONTENT if (
                self._roles.get(event["messageId"]) == "assistant"
            ):
                self._write(event["delta"])
            case EventType.TEXT_MESSAGE_END if (
                self._roles.pop(event["messageId"], "") == "assistant"
            ):
                self._end()
            case EventType.TOOL_CALL_START:
                self._calls[event["toolCallId"]] = [event["toolCallName"], " "]
            case EventType.TOOL_CALL_ARGS:
                self._calls[event["toolCallId"]].append(event["delta"])
            case EventType.TOOL_CALL_END:
                self.note(
                    f"{indent}→ {_brief(''.join(self._calls.pop(event['toolCallId'])))}", "cyan"
                )
            case EventType.TOOL_CALL_RESULT:
                about, result = event.get("metadata", {}), _brief(text_of(event["content"]))
                if about.get("outcome") == "unknown":
                    self.note(f"{indent}  Outcome unknown: {result}", "yellow")
                elif about.get("outcome") != "waiting":  # Those words are for the model.
                    self.note(f"{indent}  {result}", "red" if about.get("failed") else "dim")
            case EventType.CUSTOM if event["name"] == "perdure.action":
                if (action := event["value"])["status"] != "waiting":
                    self.note(f"{indent}  {action['name']}: {action['status'].replace('_', ' ')}")
            case EventType.CUSTOM if event["name"] == "perdure.warning":
                self.note(event["value"]["message"], "yellow")
            case EventType.CUSTOM if event["name"] == "perdure.retry":
                self.note(f"{event['value']['message']} Trying again.", "yellow")
            case EventType.CUSTOM if event["name"] == "perdure.takeover":
                self.note("The server restarted, and the run goes on from its last step.")
            case EventType.RUN_FINISHED if event["outcome"]["type"] == "cancelled":
                self.note("Cancelled.")
            case EventType.RUN_ERROR:
                self.note(f"Error: {event['message']}", "red")

    def history(self, messages: list[Json]) -> None:
        for message in messages if self.is_terminal else ():
            if message["role"] == "user":
                self.note(f"> {text_of(message['content'])}", "bold")
            elif message["role"] == "assistant" and message.get("content"):
                self._render(inert(message["content"]))

    def _write(self, delta: str) -> None:
        if not self.is_terminal:
            print(inert(delta), end="", flush=True)
            return
        self.unfinished += inert(delta)
        if "\n" in delta:  # All but the last block are complete, and can be printed for good.
            lines = self.unfinished.split("\n")
            tokens = self._blocks.parse(self.unfinished)
            starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
            if len(starts) > 1:
                self._render("\n".join(lines[: starts[-1]]))
                self.unfinished = "\n".join(lines[starts[-1] :])

    def _end(self) -> None:
        if self.is_terminal:
            self._render(self.unfinished)
            self.unfinished = ""
        else:
            print(flush=True)

    def _render(self, markdown: str) -> None:
        # Once more after parsing, since Markdown can spell a character as an entity.
        drawn = self._console.render(Markdown(markdown, hyperlinks=False))
        self._console.print(
            Segments([*(Segment(inert(s.text), s.style) for s in drawn), Segment.line()])
        )
