"""Figures, comparisons, and the forms in which they come."""

import json
import threading
from xml.etree import ElementTree

import pytest

from perdure.features.evals.report import sign_test, wilson
from tests.support import TIMEOUT, write_files

CASES = {word: f"input: {word}\nexpect: {{contains: yes}}" for word in ("one", "two", "three")}


def answers_what_it_is_told_to(request):
    known = request.system + request.body["model"]
    return "yes" if f"knows-{request.messages[-1]['content']}" in known else "no \x1b[2J\0<"


def test_the_figures_are_those_of_the_textbooks():
    assert wilson(0.8, 10) == (0.4902, 0.9433) and wilson(1, 20) == (0.8389, 1)
    assert (sign_test(8, 2), sign_test(0, 6), sign_test(0, 0)) == (112 / 1024, 2 / 64, 1)


def test_tries_run_at_once_and_repeat(desk, model):
    together, turns = threading.Barrier(3), iter(["yes"] * 3 + ["no"] * 3)

    def script(request):
        together.wait(TIMEOUT)
        return next(turns)

    model.script = script
    done = desk({"one": CASES["one"]}, "--repeat=6", "--concurrency=3", "--min-pass=50%")

    assert done.exit_code == 0 and "6/6" in done.stderr
    assert "FAILED assistant/one in 3 of 6 tries" in done.stdout
    assert "3 of 6 passed: 50% (95% interval 5% to 95%).\nIt cost $0.1200" in done.stdout


def test_two_models_are_compared_case_by_case(desk, model):
    model.script = answers_what_it_is_told_to
    old, new = "scripted/knows-one", "scripted/knows-two-knows-three"

    done = desk(CASES, "--model", old, "--model", new, "--junit=out/junit.xml", "--min-pass=0.7")

    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("assistant/")]
    assert [(*row[:3], row[-1]) for row in rows] == [
        ("assistant/one", "pass", "FAIL", "worse"),
        ("assistant/three", "FAIL", "pass", "better"),
        ("assistant/two", "FAIL", "pass", "better"),
    ]
    assert f"{new} against {old}: 2 better, 1 worse, 0 the same.\nThat could be" in done.stdout
    assert done.exit_code == 1 and "\x1b" not in done.stdout
    suites = ElementTree.parse(desk.folder / "out/junit.xml").getroot()
    assert [(s.get("name"), s.get("tests"), s.get("failures")) for s in suites] == [
        (old, "3", "2"),
        (new, "3", "1"),
    ]


def passing(done):
    variants = json.loads(done.stdout)["variants"]
    return [[c["name"].partition("/")[2] for c in v["cases"] if c["passed"]] for v in variants]


@pytest.mark.uses("stored_agents")
def test_versions_are_compared(desk, model, host):
    model.script = answers_what_it_is_told_to
    write_files(desk.folder, {"agents/assistant.md": "knows-one", "draft.md": "knows-three"})
    server = host(desk.folder)
    served = server.json("GET", "/api/agents/assistant")["version"]
    server.json("POST", "/api/agents", {"id": "poet", "definition": "knows-two"})
    server.json("PUT", "/api/agents/poet", {"definition": "knows-one knows-two"})
    (desk.folder / "before.json").write_text(desk(CASES, "--json").stdout)
    write_files(desk.folder, {"agents/assistant.md": "knows-two"})

    versions = [f"--version={each}" for each in (served, "draft.md", "current")]
    assert passing(desk({}, "--json", *versions)) == [["one"], ["three"], ["two"]]
    (compared,) = json.loads(desk({}, "--json", "--baseline=before.json").stdout)["comparisons"]
    assert (compared["better"], compared["worse"]) == (["assistant/two"], ["assistant/one"])
    assert "has no version '7'" in desk({}, "--version=7").stderr

    stored = {name: f"agent: poet\n{text}" for name, text in CASES.items()}
    assert passing(desk(stored, "--json", "--version=1", "--version=2")) == [
        ["two"],
        ["one", "two"],
    ]
    assert server.json("GET", "/api/runs")["items"] == []


def test_a_hosts_context_comes_from_its_app(desk, model):
    app = (
        "import perdure\napp = perdure.create_app(context_providers={'crm': lambda r: 'knows-one'})"
    )
    agent = "---\ncontext-providers: [crm]\n---\nHelp."
    write_files(desk.folder, {"agents/assistant.md": agent, "shop_app.py": app})
    model.script = answers_what_it_is_told_to
    assert "--app" in desk(CASES).stderr
    assert passing(desk({}, "--json", "--app=shop_app:app")) == [["one"]]


def test_the_fixture_fails_a_test_below_its_rate(desk, model, perdure_eval):
    write_files(desk.folder, {f"evals/assistant/{n}.yaml": text for n, text in CASES.items()})
    model.script = answers_what_it_is_told_to
    assert perdure_eval(model="scripted/knows-one", min_pass=0.3)["passRate"] == 1 / 3
    with pytest.raises(pytest.fail.Exception, match="FAILED assistant/two"):
        perdure_eval("evals/assistant/two.yaml", model="scripted/knows-one")
