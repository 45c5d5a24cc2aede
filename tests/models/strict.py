"""One server for all four formats, which refuses whatever the strictest real ones do."""

import itertools
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.models.registry.helpers import web_server
from tests.models.wire.dialects import stream, unfinished
from tests.models.wire.provider import found

# Each format, with and without system messages in mid-conversation where it has both.
MODELS = {
    "chat/gpt-6-luna": "openai-chat",
    "chat/open-weights": "openai-chat",
    "responses/gpt-6-luna": "openai-responses",
    "messages/claude-opus-5-5": "anthropic",
    "messages/claude-sonnet-4-6": "anthropic",
    "gemini/gemini-3.8-flash": "google",
}
BAD_IMAGE = "YnJva2Vu"


@dataclass
class Turn:
    role: str
    calls: list = field(default_factory=list)
    results: list = field(default_factory=list)


@dataclass
class Request:
    name: str
    body: dict

    @property
    def api(self):
        return MODELS[self.name]

    @property
    def items(self):
        return self.body.get("messages") or self.body.get("input") or self.body["contents"]

    @property
    def prompt(self):
        """What the model reads, in order, without the marks that ask for caching."""
        head = [
            self.body.get(key) for key in ("tools", "instructions", "system", "systemInstruction")
        ]
        return "\n".join(json.dumps(_unmarked(each)) for each in [*head, *self.items])

    @property
    def turns(self):
        turns = []
        for item in self.items:
            role, calls, results = _read(item)
            is_more = "type" in item and role == "assistant" and calls  # Responses lists each call.
            if turns and turns[-1].role == role and (is_more or role == "tool"):
                turns[-1].calls += calls
                turns[-1].results += results
            elif role:
                turns.append(Turn(role, calls, results))
        return turns


def _unmarked(value):
    if isinstance(value, dict):
        return {key: _unmarked(item) for key, item in value.items() if key != "cache_control"}
    return [_unmarked(item) for item in value] if isinstance(value, list) else value


def _read(item):
    blocks = item.get("content") if isinstance(item.get("content"), list) else []
    calls = [call["id"] for call in [*item.get("tool_calls", ()), *found(item, "functionCall")]]
    calls += [block["id"] for block in blocks if block["type"] == "tool_use"]
    results = found(item, "tool_call_id", "tool_use_id")
    results += [response["id"] for response in found(item, "functionResponse")]
    match item.get("type"):
        case "function_call":
            return "assistant", [item["call_id"]], []
        case "function_call_output":
            return "tool", [], [item["call_id"]]
        case "reasoning":
            return None, [], []
    role = {"model": "assistant", "developer": "system"}.get(item["role"], item["role"])
    return "tool" if results else role, calls, results


def objection(request, window):
    turns = request.turns[request.turns[0].role == "system" :]
    if request.name.endswith(("gpt-6-luna", "opus-5-5")):
        pairs = itertools.pairwise(["start", *(turn.role for turn in turns), "assistant"])
        around = {pair for pair in pairs if "system" in pair}
        allowed = {("user", "system"), ("tool", "system"), ("system", "assistant")}
        if request.api == "anthropic" and around - allowed:
            return "A system message must follow a user's turn, and precede the assistant's."
        turns = [turn for turn in turns if turn.role != "system"]
    expected, awaited, seen = "user", [], []
    for turn in turns:
        if turn.role != expected or turn.results != awaited:
            return "Conversation roles must alternate user/assistant/user/assistant/..."
        awaited, seen = turn.calls, seen + turn.calls
        expected = "assistant" if turn.role != "assistant" else "tool" if awaited else "user"
    if expected != "assistant":
        return "Expected last role User or Tool."
    form = r"[A-Za-z0-9]{9}" if request.name.endswith("open-weights") else r"[\w-]{1,40}"
    if len(set(seen)) < len(seen) or not all(re.fullmatch(form, each) for each in seen):
        return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
    if BAD_IMAGE in request.prompt:
        return "Computer says no."
    return "Computer says no." if len(request.prompt) > window else None


class Strict:
    """`script(request)` gives the parts of an answer, `Broken` ones, or a status with a body."""

    def __init__(self):
        self.requests, self.refusals = [], []  # The first holds only those that were accepted.
        self.script, self.window = lambda request: ["OK"], float("inf")

    def settings(self, url):
        apis = {name.partition("/")[0]: api for name, api in MODELS.items()}
        return "".join(
            f'providers.{name} = {{ api = "{api}", base_url = "{url}/{name}" }}\n'
            for name, api in apis.items()
        )

    def answer(self, received):
        body, provider = json.loads(received.body), received.path.split("/")[1]
        request = Request(f"{provider}/{body.get('model', 'gemini-3.8-flash')}", body)
        if problem := objection(request, self.window):
            self.refusals.append(problem)
            return 400, {"error": {"message": problem}}
        self.requests.append(request)
        parts = self.script(request)
        if isinstance(parts, tuple):
            return parts
        frames = (unfinished if isinstance(parts, Broken) else stream)(request.api, *parts)
        return 200, b"".join(frames), {"content-type": "text/event-stream"}


class Broken(list):
    """The parts of an answer whose stream ends too soon."""


@contextmanager
def strict_server():
    strict = Strict()
    with web_server(strict.answer) as server:
        strict.toml = strict.settings(server.url)
        yield strict
