"""What a case can expect, and that trying one changes nothing."""

import pytest

from perdure import process
from perdure.features.evals.loading import load_cases
from tests.support import ROOT, Hold, HttpError, write_files

OSLO = "input: weather city=Oslo\ntools: [{name: weather, result: Cold}]\n"
# Each is a case, and how its one failure begins.
EXPECTATIONS = [
    ("input: It’s  CAFÉ time\nexpect: {contains: [it's café, told]}", None),  # noqa: RUF001
    ("input: 12.5 for order\nexpect: {contains: 12.50}", "The answer does not contain '12.50'"),
    ("input: Order #17: late\nexpect:\n  contains:\n    - order #17\n    - late # Why", None),
    ("input: Order #18\nexpect:\n  contains: order #17", "The answer does not contain 'order #17'"),
    ("input: Sorry\nexpect: {not-contains: sorry}", "It said 'sorry'"),
    ("input: a 450\nexpect:\n  matches: \\b45\\b", "The answer does not match"),
    (OSLO + "expect: {calls: [{name: weather, arguments: {city: Oslo}}], contains: Cold}", None),
    (
        OSLO + "expect: {calls: {name: weather, arguments: {city: Rome}}}",
        "It did not call weather {",
    ),
    (OSLO + "expect: {calls: [weather, weather]}", "It did not call weather."),
    (OSLO + "expect: {calls: []}", "It called weather, and should"),
    (OSLO + "expect: {not-calls: weather}", "It called weather."),
    (OSLO + "expect: {approval: true}", "No call needed approval"),
    (OSLO + "expect: {max-cost-usd: 0.04, max-seconds: 1000, approval: no}", None),
    (OSLO + "expect: {max-cost-usd: 0.039}", "It cost $0.04,"),
    ("input: weather town=Oslo\nexpect: {calls: weather}", "Its call of weather was refused"),
    ("input: send text=Hi\nexpect: {approval: send, calls: send}", None),
    ("input: send text=Hi\nexpect: {approval: false}", "It needed approval for send"),
    ("input: send text=Hi\napprove: no\nexpect: {contains: denied}", None),
    ("input: refund amount=250\nexpect: {approval: refund}", None),
    ("input: agent_clerk input=refund amount=250\nexpect: {approval: refund}", None),
    ("input: refund amount=5\nexpect: {calls: {name: refund, arguments: {amount: 5.0}}}", None),
    ("input: ask_user question=Which one?\nexpect: {contains: which one}", None),
    ("input: Hi\nexpect: {schema: {type: object}}", "The answer is not JSON"),
]


def test_each_expectation_can_pass_and_can_fail(desk):
    found = desk.tries({str(n): text for n, (text, _) in enumerate(EXPECTATIONS)})
    for number, (text, failure) in enumerate(EXPECTATIONS):
        one = found[str(number)]
        assert (one["error"], one["passed"]) == (None, failure is None), (text, one)
        assert [each[: len(failure)] for each in one["failures"]] == [failure] * bool(failure), text
    assert not (desk.folder / "effects").exists() and not (desk.folder / ".perdure").exists()


def test_data_is_checked_by_value_and_by_schema(desk, model):
    model.script = lambda request: '```json\n{"total": "12.50", "tags": [1], "ok": true}\n```'
    expectations = {
        "fits": "{object: {total: 12.5, tags: [1]}, schema: {required: [ok]}}",
        "differs": "{object: {ok: 1}}",
        "lacks": "{schema: {required: [day]}}",
    }
    found = desk.tries({name: f"input: Hi\nexpect: {text}" for name, text in expectations.items()})
    assert [name for name, one in found.items() if one["passed"]] == ["fits"]


def test_no_tool_runs_unless_it_is_asked_to(desk):
    inputs = {
        "read": "weather city=Oslo",
        "approved": "send text=Hi",
        "durable": "refund amount=250",
        "below": "agent_clerk input=send text=Hi",
        "waiting-below": "agent_clerk input=refund amount=250",
    }
    cases = {
        n: f"input: {t}\napprove: true\nexpect: {{contains: really}}" for n, t in inputs.items()
    }

    found = desk.tries(cases)

    assert not (desk.folder / "effects").exists()
    for name, one in found.items():
        assert one["calls"][-1]["unanswered"] and "not available" in one["answer"], (name, one)

    desk({"read": f"real-tools: weather\n{cases['read']}"})
    assert (desk.folder / "effects").read_text() == "weather "
    stated = f"tools: [{{name: weather, result: really stated}}]\n{cases['read']}"
    assert desk({"read": stated}, "--real-tools").exit_code == 0
    effects = (desk.folder / "effects").read_text().split()
    assert sorted(effects) == ["refund", "refund", "send", "send", "weather"]


def test_the_model_gets_the_earlier_turns_and_the_setting(desk, model):
    case = """
history:
  - user: Note: I live in Oslo
  - call: {name: weather, arguments: {city: Oslo}, error: Down}
  - assistant: 1.50
input: paint colour=red
now: 2031-05-06T07:00:00Z
time-zone: Asia/Tokyo
context: [{description: Page, value: Checkout}]
client-tools: [{name: paint}]
tools:
  - {name: paint, arguments: {colour: blue}, result: No}
  - {name: paint, result: {done: true}}
expect: {contains: '{"done":true}'}
"""
    assert desk({"full": case}).exit_code == 0
    said = [message["content"] for message in model.requests[0].messages]
    assert said[0] == "Note: I live in Oslo" and "Down" in said[2] and said[3] == "1.50"
    assert "2031-05-06T16:00" in model.requests[0].system and "Checkout" in model.requests[0].system


def test_a_rubric_is_reported_as_model_judged(desk, model):
    cases = {word: f"input: Hello\nexpect: {{rubric: It says {word}}}" for word in ("Hello", "Bye")}
    done = desk(cases)
    assert "Model-judged not to meet 'It says Bye': Sought Bye" in done.stdout
    assert "Model-judged: 2 of the tries, by scripted/test, for $0.0400 more." in done.stdout
    assert "1 of 2 passed" in done.stdout and "It cost $0.0400 for 30 tokens" in done.stdout

    model.script = lambda request: "It is fine, I suppose."
    assert all("no verdict" in one["error"] for one in desk.tries({}).values())


def test_a_try_that_breaks_or_hangs_does_not_pass(desk, model):
    cases = {"one": "input: Hi\nexpect: {not-contains: x}"}
    model.reply(HttpError(400, "Bad")).reply(Hold())
    broken, hung = (desk.tries(cases, "--timeout", seconds)["one"] for seconds in (300, 0.5))
    assert "Bad (HTTP 400)" in broken["error"] and hung["error"] == "It did not end in 0.5 s."
    assert not (broken["passed"] or hung["passed"])


MISTAKES = {
    "input: Hi": "1: error: `expect` is missing.",
    "input: Hi\nexpect: {}": "2: error: expect: is empty, so the case could never fail.",
    "input: Hi\nexpect:\ncontains: x": "3: error: contains: This belongs under `expect`.",
    "input: Hi\nexpect:\n  contain: x": "3: error: expect.contain: There is no such key; did you",
    "input: Hi\nexpect:\n  notCalls: [refnud]": "3: error: There is no tool 'refnud'; did you mean",
    "input: Hi\nexpect: {contains: ''}": "2: error: expect.contains: must not be empty.",
    "input: Hi\nexpect: {matches: '('}": "2: error: expect.matches: is not a regular expression",
    "input: Hi\nexpect: {schema: {type: 5}}": "2: error: expect.schema: is not a JSON Schema",
    "input: Hi\ntools: [send]\nexpect: {calls: []}": "2: error: tools: needs either a `result`",
    "```yaml\ninput: Hi\n```": "1: error: This was pasted with its code fence.",
    "input: Hi\ninput: Ho": "2: error: The YAML key 'input' is given twice.",
    "input: Hi\n---\ninput: Ho": "2: error: A second document begins here.",
    "input: Hi\nexpect:\n\tcalls: []": "3: error: The file is not valid YAML: indent with plain",
}


def test_every_mistake_is_told_with_its_line_before_any_model_is_called(desk, model):
    done = desk({"good": "input: Hi\nexpect: {calls: []}", **dict(enumerate(MISTAKES))})
    for number, message in enumerate(MISTAKES.values()):
        assert f"evals/assistant/{number}.yaml:{message}" in done.stderr
    write_files(desk.folder, {"other.yaml": "agent: asistant\ninput: Hi\nexpect: {calls: []}"})
    assert "asistant" in desk({}, "other.yaml").stderr
    assert "no such file" in desk({}, "absent").stderr
    assert "90%" in desk({}, "--min-pass", "90").stderr
    assert (done.exit_code, model.requests) == (1, [])


@pytest.mark.parametrize("form", [lambda t: "\ufeff" + t.replace("\n", "\r\n"), "---\n{}\n".format])
def test_a_file_reads_the_same_however_it_was_saved(desk, form):
    text = "input: |\n  a: b: c\nexpect:\n  contains:\n    - |\n      a: b: c\n"
    assert desk({"saved": form(text)}).exit_code == 0


def test_the_example_project_has_its_cases(monkeypatch):
    monkeypatch.chdir(ROOT)
    loaded = process.load(ROOT)
    cases = load_cases([], loaded.project, loaded.settings)
    assert len(cases) >= 20
    assert f"{len(cases)} cases" in (ROOT / "docs/evals.md").read_text()
