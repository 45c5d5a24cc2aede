import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from perdure.cli.main import app

SAMPLES = Path(__file__).parents[1] / "project" / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def check(folder):
    result = CliRunner().invoke(app, ["check", str(folder), "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def matches(problem, entry):
    return (
        problem["level"] == entry["level"]
        and problem["file"].startswith(entry["file"])
        and all(word.lower() in problem["message"].lower() for word in entry["mentions"])
    )


@pytest.mark.parametrize("case", EXPECTED)
def test_sample(case):
    expected = EXPECTED[case]
    status, report = check(SAMPLES / case)
    agents = {agent["id"]: agent for agent in report["agents"]}

    assert status == expected["exit"], report["problems"]
    for agent_id, fields in expected["agents"].items():
        assert {key: agents[agent_id][key] for key in fields} == fields
    assert set(report["skills"]) >= set(expected["skills"])
    if status == 0:
        assert set(agents) == set(expected["agents"])
        assert set(report["skills"]) == set(expected["skills"])
    for entry in expected["problems"]:
        assert any(matches(problem, entry) for problem in report["problems"]), report["problems"]
    for problem in report["problems"]:
        assert any(matches(problem, entry) for entry in expected["problems"]), problem
