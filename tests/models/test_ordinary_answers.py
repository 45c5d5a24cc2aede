"""What real models and real tools send, beside what their schemas promise."""

import base64
import json
import sqlite3
from enum import Enum
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from perdure import Agent, generate, tool
from perdure.core.data import as_data
from perdure.core.quoted_json import unquoted
from perdure.testing import ScriptedModel, call
from tests.support.model import Delta


class Colour(Enum):
    RED = "red"


class Line(BaseModel):
    model_config = ConfigDict(strict=True)
    colour: Colour
    sizes: tuple[int, ...]
    note: str = ""


@tool(effect="read")
def order(lines: list[Line], first: Annotated[Colour, Field(strict=True)] | None = None):
    return repr([(line.colour, line.sizes, line.note) for line in lines] + [first])


@pytest.fixture
def scripted(project, monkeypatch):
    monkeypatch.chdir(project())
    with ScriptedModel() as model:
        yield model


async def test_quoted_json_is_decoded_at_any_depth_and_strict_types_take_json(scripted):
    line = json.dumps({"colour": "red", "sizes": "[1, 2]", "note": "[3]"})
    scripted.reply(call("order", lines=json.dumps([line]), first="red")).reply("Done.")

    (made,) = (await Agent(tools=[order]).generate("Order")).tool_calls

    assert made.result == repr([(Colour.RED, (1, 2), "[3]"), Colour.RED])


@pytest.mark.parametrize(
    ("schema", "sent", "taken"),
    [
        ({"type": "integer"}, "5", 5),
        ({"type": "integer"}, "five", "five"),
        ({"type": "object"}, "[1]", "[1]"),
        ({"type": ["array", "null"]}, "null", None),
        ({"anyOf": [{"type": "string"}, {"type": "array"}]}, "[1]", "[1]"),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({}, "{}", "{}"),
        ({"$ref": "#/properties/a"}, "{}", "{}"),
        ({"$ref": "#"}, '{"a": "{}"}', {"a": {}}),
        ({"additionalProperties": {"type": "boolean"}}, {"b": "true"}, {"b": True}),
        ({"prefixItems": [{"type": "string"}, {"type": "number"}]}, ["1", "1"], ["1", 1]),
        ({"type": "array"}, "[" * 70 + "]" * 70, "[" * 70 + "]" * 70),
    ],
)
def test_a_string_is_decoded_only_where_the_schema_takes_no_string(schema, sent, taken):
    parameters = {"type": "object", "properties": {"a": schema}}

    assert unquoted(json.dumps({"a": sent}), parameters, 64) == {"a": taken}


async def test_a_fenced_answer_is_taken_and_the_one_shot_call_retries(scripted):
    scripted.reply('{"colour": 1}').reply('```json\n{"colour": "red", "sizes": []}\n```')

    assert (await generate("Pick", output_schema=Line)).object.colour is Colour.RED


def test_a_refusal_under_a_schema_reaches_the_caller(project, host, model):
    server = host(project({"agents/assistant.md": "---\noutput-schema: {type: object}\n---"}))
    model.reply(Delta({"refusal": "I will not do that."}))

    events = server.chat()

    assert events.text == "I will not do that." and len(model.requests) == 1
    assert events[-1]["code"] == "model_refused" and "will not do that" in events[-1]["message"]


WRITTEN = [
    '<tool_call>\n{"name": "order", "arguments": {"lines": []}}\n</tool_call>',
    'Let me see.\n{"name": "order", "parameters": {}}',
    '```json\n{"name": "order", "arguments": {}}\n```',
    '[TOOL_CALLS][{"name": "order", "arguments": {}}]',
    "[TOOL_CALLS]order[ARGS]{}",
    "<function=order>{}</function>",
    '<invoke name="order"></invoke>',
    "```tool_code\nprint(order(lines=[]))\n```",
    "order(lines=[])",
]


async def test_an_empty_reply_or_a_written_call_gets_one_more_try_and_then_a_warning(scripted):
    agent = Agent(tools=[order])
    for slip in ("", " \n", *WRITTEN):
        scripted.reply(slip).reply("Here it is.").reply(slip).reply(slip)

        mended, failed = await agent.generate("Order"), await agent.generate("Order")

        assert mended.text == "Here it is." and "warnings" not in mended.metadata, slip
        assert ("as text" if slip.strip() else "empty") in failed.metadata["warnings"][0]
        assert not mended.tool_calls + failed.tool_calls


async def test_an_answer_about_calls_is_an_answer(scripted):
    agent = Agent(tools=[order])
    for text in (f"Write:\n```\n{WRITTEN[0]}\n```\nThat is all.", "Use `order()`.", "print(1)"):
        scripted.reply(text)

        assert (await agent.generate("How?")).text == text


def rows(query):
    with sqlite3.connect(":memory:") as db:
        db.row_factory = sqlite3.Row
        return db.execute(query).fetchall()


def test_arrays_frames_and_rows_become_their_data():
    frame = pd.DataFrame({"n": range(500), "at": pd.Timestamp("2027-01-02"), "x": np.nan})
    sums = pd.DataFrame({"kind": ["a", "a"], "n": [1, 2]}).groupby("kind")
    with sa.create_engine("sqlite://").connect() as db:
        found = [db.execute(sa.text("SELECT 1 AS a")) for _ in range(3)]
        selected = as_data([found[0], found[1].all(), found[2].mappings().all()])

    assert as_data(np.arange(2000).reshape(2, -1)) == [[*range(1000)], [*range(1000, 2000)]]
    assert as_data([np.float32(0.5), np.int64(1), np.bool_(True)]) == [0.5, 1, True]
    assert as_data(np.array(["2027-01-02T03"], "M8[ns]"))[0].startswith("2027-01-02T03:00")
    assert as_data(np.array([(1, 2.5)], [("a", "i4"), ("b", "f8")])) == [{"a": 1, "b": 2.5}]
    assert as_data(frame) == [{"n": n, "at": "2027-01-02T00:00:00", "x": None} for n in range(500)]
    assert as_data(frame["n"]) == [*range(500)]
    assert as_data([sums.sum(), sums["n"].sum()]) == [[{"kind": "a", "n": 3}]] * 2
    assert as_data(rows("SELECT 1 AS a, 'x' AS b")) == [{"a": 1, "b": "x"}]
    assert as_data(rows("SELECT 1 AS a, 2 AS a")) == [[["a", "a"], [1, 2]]]
    assert selected == [[{"a": 1}]] * 3


async def test_a_result_with_no_faithful_form_is_reported(scripted):
    class Account:
        pass

    class Reference:
        def __str__(self):
            return "ref-1"

    scripted.reply(call("look")).reply("Done.")
    look = tool(name="look")(lambda: {"account": Account(), "reference": Reference()})

    result = await Agent(tools=[look]).generate("Look")

    (warning,) = result.metadata["warnings"]
    assert "look returned a value with no JSON form (Account)" in warning
    assert "ref-1" in result.tool_calls[0].result


def test_attached_sheets_reach_the_model_as_text_under_their_names(project, host, model):
    sheet = "item;price\nCrème brûlée;4,50 €\nCafé;2\n"

    def attached(name, data, kind="application/vnd.ms-excel"):
        source = {"type": "data", "mimeType": kind, "value": base64.b64encode(data).decode()}
        return {"type": "document", "source": source, "metadata": {"filename": f"{name}.csv"}}

    names = ("utf-8-sig", "cp1252", "utf-16", "utf-16-le")
    files = [attached(name, sheet.encode(name)) for name in names]
    files += [attached("stated", sheet.encode("mac-roman"), "text/csv; charset=macintosh")]
    files += [attached("broken", bytes(range(256)))]

    events = host(project()).chat(files)

    sent = json.dumps(model.requests[0].body, ensure_ascii=False)
    assert sent.count(json.dumps(sheet.strip(), ensure_ascii=False)[1:-1]) == 5
    assert all(f"[Attached file: {name}.csv]" in sent for name in names)
    assert "broken.csv" in events[-1]["metadata"]["warnings"][0]
