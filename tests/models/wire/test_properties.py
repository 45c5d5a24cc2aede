"""Seeded properties of the stream parsers."""

import contextlib
import json
import random
import re

from perdure.core.errors import ModelError
from perdure.core.model import ModelRequest
from perdure.core.values import dumps, well_formed
from perdure.models.endpoint import Endpoint
from perdure.models.sse import EventSplitter
from perdure.models.wire import WRITERS
from tests.models.wire.dialects import Call, Thought, events, frame, stream, unfinished
from tests.models.wire.provider import MODELS, answered, result

ATOMS = ["a", " ", "\n", "\r\n", "é", "🌍", "\ud83c", "\udf0d", "\0", "\u2028", '"', "\\", "}"]
ATOMS += ["data: ", "[DONE]", '"error"', '"functionCall"']
ODD_VALUES = [None, "", "odd", 0, -1, 1.5, True, [], {}, [None], [{}], {"type": "odd"}]


def cut(whole, dice):
    points = sorted(dice.choices(range(len(whole) + 1), k=dice.choice([0, 2, len(whole) // 3])))
    return [whole[start:end] for start, end in zip([0, *points], [*points, None], strict=True)]


def some_text(dice):
    return "".join(dice.choices(ATOMS, k=dice.randint(1, 8)))


def some_answer(dice):
    parts = [Thought(cut(some_text(dice), dice))] * dice.randint(0, 1)
    parts += [cut(some_text(dice), dice)] * dice.randint(0, 1)
    for number in range(dice.randint(0, 3)):
        arguments = json.dumps({"text": well_formed(some_text(dice)), "n": dice.getrandbits(80)})
        parts.append(Call(f"tool_{number}", cut(arguments, dice), dice.choice(["", "a", "b"])))
    return parts


def writer(api, messages=()):
    return WRITERS[api](Endpoint(api, "acme", MODELS[api], ""), ModelRequest(messages))


def read(api, chunks):
    got = result()
    reader = writer(api).reader(got.reply)
    splitter = EventSplitter(reader.data)
    for chunk in chunks:
        splitter.feed(chunk)
    splitter.close()
    if reader.complete:
        reader.finish()
    got.reply.close()
    return got, reader.complete


def test_events_do_not_depend_on_line_ends_comments_or_where_the_bytes_are_cut():
    for seed in range(300):
        dice = random.Random(seed)
        end = dice.choice([b"\n", b"\r\n"])
        sent = [[b"%d" % dice.getrandbits(9) for _ in range(dice.randint(1, 3))] for _ in range(5)]
        lines = []
        for event in sent:
            lines += dice.choices([b": data: no", b"event: x", b"id: 1", b""], k=dice.randint(0, 2))
            lines += [*(dice.choice([b"data:", b"data: "]) + line for line in event), b""]
        got = []
        splitter = EventSplitter(got.append)
        raw = end.join(lines[: dice.choice([-1, None])])
        for chunk in re.split(rb"(?=data:)", raw) if seed % 3 == 0 else cut(raw, dice):
            splitter.feed(chunk)
        splitter.close()
        assert [data.split() for data in got] == sent, seed


def test_any_answer_cut_anywhere_gives_its_message_and_events_that_add_up_to_it(api):
    for seed in range(150):
        dice = random.Random(seed)
        parts = some_answer(dice)
        got, complete = read(api, cut(b"".join(stream(api, *parts)), dice))
        text = well_formed("".join("".join(p) for p in parts if isinstance(p, list)))
        thought = well_formed("".join("".join(p.deltas) for p in parts if isinstance(p, Thought)))
        calls = [(p.name, json.loads("".join(p.deltas))) for p in parts if isinstance(p, Call)]
        made = got.message.tool_calls
        assert complete, seed
        assert got.message.text == "".join(got.deltas()) == text, seed
        assert got.message.reasoning == "".join(got.deltas("REASONING_MESSAGE_CONTENT")), seed
        assert got.message.reasoning == thought, seed
        assert [(call.name, json.loads(call.arguments)) for call in made] == calls, seed
        assert "".join(got.deltas("TOOL_CALL_ARGS")) == "".join(c.arguments for c in made), seed
        assert len({call.id for call in made}) == len(made), seed


def test_a_stream_that_stops_early_is_never_complete(api):
    for seed in range(150):
        dice = random.Random(seed)
        raw = b"".join(unfinished(api, *some_answer(dice)))
        with contextlib.suppress(ValueError):  # It stopped inside an event.
            assert not read(api, [raw[: dice.randint(0, len(raw))]])[1], seed


def places(value):
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    for key in keys:
        yield value, key
        yield from places(value[key])


async def test_a_damaged_stream_gives_a_model_error_or_a_message_that_can_be_sent_back(
    provider, api
):
    provider.checked = False
    provider.connect(retries=0)
    outcomes = set()
    for seed in range(200):
        dice = random.Random(seed)
        sent = json.loads(json.dumps(events(api, Thought(["Hm"]), "So", Call("f", ["{}"], "a"))))
        holder, key = dice.choice(list(places(sent)))
        if dice.random() < 0.2:
            del holder[key]
        else:
            holder[key] = dice.choice(ODD_VALUES)
        provider.play([b"".join(map(frame, sent))])
        got = result()
        try:
            await provider.ask(into=got)
        except ModelError:
            outcomes.add("error")
        else:
            outcomes.add("message")
            if all(call.arguments == "{}" for call in got.message.tool_calls):
                assert dumps(writer(api, answered(got.message)).body()), seed
        assert all(isinstance(event.get("delta", ""), str) for event in got.events), seed
        assert isinstance(got.message.text, str), seed
        usage = got.reply.usage
        assert all(type(n) is int and n >= 0 for n in (usage.input_tokens, usage.output_tokens))
    assert outcomes == {"error", "message"}
