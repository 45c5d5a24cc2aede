"""Whatever has happened on a thread, a plain next turn succeeds on any model."""

import itertools
import random
import threading

import pytest

from benchmarks.prefix import FILES
from tests.models.strict import BAD_IMAGE, MODELS, Broken, strict_server
from tests.models.wire.dialects import Call, Thought
from tests.support import Host, user_message, write_files
from tests.support.system import TIMEOUT

LONG = "All work and no play. " * 200
WINDOW = 12_000  # Characters. The server says only "Computer says no" of a longer request.


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with strict_server() as strict:
        folder = write_files(tmp_path_factory.mktemp("p"), FILES | {"perdure.toml": strict.toml})
        server = Host(folder, model_retries=0).start()
        yield server, strict
        server.close()


class Thread:
    """Each method that ends in `_turn` is one thing that can happen."""

    def __init__(self, server, strict, name):
        self.server, self.strict, self.id = server, strict, name
        self.random, self.model = random.Random(name), next(iter(MODELS))
        self.said, self.numbers = [], itertools.count()
        strict.window = WINDOW
        strict.refusals.clear()

    def open(self, content, *answers, **body):
        queued = iter(answers)

        def script(request):
            answer = next(queued, ["OK"]) if "tools" in request.body else ["A summary."]
            return answer() if callable(answer) else answer

        self.strict.script = script
        if content is not None:
            self.said.append(user_message(content))
            body["messages"] = [*body.get("messages", ()), self.said[-1]]
        return self.server.open(
            None, threadId=self.id, forwardedProps={"model": self.model}, **body
        )

    def say(self, content, *answers, **body):
        events = self.open(content, *answers, **body).finish()
        self.asks = events.interrupts if events.outcome == "interrupt" else []
        return events

    def call(self, tool, arguments="{}"):
        ids = ["", "call_1", "functions.look:0", "toolu_" + "x" * 30, "abcDEF123"]
        return Call(tool, [arguments], self.random.choice(ids))

    def answer(self, **how):
        self.say(None, resume=[{"interruptId": each["id"], **how} for each in self.asks])

    def tools_turn(self):
        self.say("Look", [Thought(["Hm."]), "Looking.", self.call("look"), self.call("nothing")])

    def outage_turn(self):
        self.say("Hello", *self.random.choice([[], [[self.call("look")]]]), (503, {}))

    def broken_turn(self):
        self.say(
            "Hello", Broken(self.random.choice([["Half"], [Thought(["Hm"])], [self.call("look")]]))
        )

    def empty_turn(self):
        self.say("Hello", [" "], [Thought(["Hm."])])

    def blocked_turn(self):
        self.say("Forbidden words", (400, {"error": {"code": "content_filter", "message": "No."}}))

    def cancelled_turn(self):
        reached, released = threading.Event(), threading.Event()

        def hang():
            reached.set()
            released.wait(TIMEOUT)
            return ["Too late."]

        run_id = f"{self.id}-{next(self.numbers)}"
        with self.open("Hello", hang, runId=run_id) as events:
            assert reached.wait(TIMEOUT)
            self.server.json("POST", f"/api/runs/{run_id}/cancel")
            assert events.finish().outcome == "cancelled"
        released.set()

    def approved_turn(self):
        self.say("Pay", [self.call("pay"), self.call("look")])
        self.answer(status="resolved", payload={"approved": self.random.random() < 0.5})

    def dismissed_turn(self):
        self.say("Pay", [self.call("pay")])
        self.answer(status="cancelled")

    def edited_turn(self):
        if self.said:
            edited = self.random.choice(self.said) | {"content": f"Edit {next(self.numbers)}"}
            self.say(None, messages=[edited])

    def double_turn(self):
        self.say("Second", messages=[user_message("First")])

    def bad_image_turn(self):
        self.say([image(BAD_IMAGE)])

    def long_turn(self):
        self.say(LONG * self.random.choice([1, 1, 4]))


def image(value, mime_type="image/png", **more):
    return {
        "type": "image",
        "source": {"type": "data", "value": value, "mimeType": mime_type},
        **more,
    }


HAPPENINGS = [name for name in vars(Thread) if name.endswith("_turn")]


@pytest.mark.parametrize("seed", range(6))
def test_a_plain_turn_succeeds_after_anything(shared, seed):
    thread, log = Thread(*shared, f"seed-{seed}"), []
    if seed % 2:  # A client may bring a history of any shape.
        made = {"id": "a b", "type": "function", "function": {"name": "look", "arguments": "{"}}
        brought = [{"content": "Welcome."}, {"toolCalls": [made]}, {"toolCalls": [made]}]
        thread.say(
            "Hi", messages=[{"id": str(i), "role": "assistant", **m} for i, m in enumerate(brought)]
        )
    happenings = thread.random.sample(HAPPENINGS * 2, len(HAPPENINGS) * 2)
    for model in thread.random.sample(list(MODELS), len(MODELS)):
        for _ in range(3):
            thread.model = thread.random.choice(list(MODELS))
            log.append((thread.model, happenings.pop()))
            getattr(thread, log[-1][1])()
        thread.model = model
        events = thread.say("Hello")
        assert (events.outcome, events.text) == ("success", "OK"), (log, events[-1])
    assert not [
        words for words in thread.strict.refusals if "must alternate" in words or "system" in words
    ]


@pytest.mark.parametrize("model", MODELS)
def test_only_the_refused_attachment_is_left_out_and_it_is_not_sent_again(shared, model):
    thread = Thread(*shared, f"image-{model}")
    thread.model, good = model, "Z29vZA=="
    events = thread.say([image(good * 2), image(BAD_IMAGE, metadata={"filename": "me.png"})])
    [warning] = events.custom("perdure.warning")
    assert (events.text, "refused an attached image me.png" in warning["message"]) == ("OK", True)
    refusals = len(thread.strict.refusals)
    assert thread.say("And now?").text == "OK"
    assert len(thread.strict.refusals) == refusals
    assert good in thread.strict.requests[-1].prompt


def test_an_overflow_in_unknown_words_is_compacted_and_another_refusal_cuts_nothing(shared):
    thread = Thread(*shared, "overflow")
    thread.say(LONG)
    refused = (400, {"error": {"message": "Not today."}})
    assert "Not today" in thread.say("Hello", *[refused] * 9)[-1]["message"]
    assert not thread.say(LONG).custom("perdure.compacted")
    assert thread.strict.requests[-1].prompt.count(LONG) == 2
    assert thread.say(LONG).custom("perdure.compacted")
    refusals = len(thread.strict.refusals)
    assert thread.say("Hello").text == "OK"
    assert len(thread.strict.refusals) == refusals
    assert "A summary." in thread.strict.requests[-1].prompt


def test_what_a_policy_blocked_is_not_sent_with_later_turns(shared):
    thread = Thread(*shared, "blocked")
    thread.say("Kind words")
    thread.blocked_turn()
    for _ in range(2):
        assert thread.say("Hello").text == "OK"
        prompt = thread.strict.requests[-1].prompt
        assert ("Kind words" in prompt, "Forbidden words" in prompt) == (True, False)
