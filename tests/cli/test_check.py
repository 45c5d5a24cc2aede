import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from perdure.cli.main import app
from tests.support import write_files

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


def test_each_problem_is_printed_with_its_file_and_line(tmp_path):
    files = {
        ".env": "A=1\nnot a setting",
        "agents/a.md": "---\ndescription: Greets\ncolour: red\n---\nHi.",
        "tools/noisy.py": "print('loading')\n1 / 0",
    }
    result = CliRunner().invoke(app, ["check", str(write_files(tmp_path, files))])
    assert result.exit_code == 1
    assert [
        line.partition(": The")[0].partition(": This")[0] for line in result.stdout.splitlines()
    ] == [
        "a  Greets",
        ".env:2: error",
        "agents/a.md:3: warning",
        "tools/noisy.py:2: error",
        "1 agent, 0 tools, 0 skills, 2 errors, 1 warning",
    ]


def test_all_tools_and_skills_are_spelled_out(tmp_path):
    files = {
        "agents/a.md": "---\ntools: true\ntool-policy: {excluded: [two]}\n---",
        "tools/t.py": "from perdure import tool\n@tool\ndef one(): ...\n@tool\ndef two(): ...",
        "skills/s/SKILL.md": "---\ndescription: Does it\n---",
    }
    [agent] = check(write_files(tmp_path, files))[1]["agents"]
    assert (agent["tools"], agent["skills"]) == (["one"], ["s"])


def test_init_makes_a_sound_project_and_changes_no_file(tmp_path):
    folder = tmp_path / "new project"
    assert "perdure init" in check(tmp_path)[1]["problems"][0]["message"]
    write_files(folder, {".gitignore": "mine"})
    assert CliRunner().invoke(app, ["init", str(folder)]).exit_code == 0
    status, report = check(folder)
    assert (status, report["problems"], report["tools"]) == (0, [], ["days_between"])
    assert [agent["id"] for agent in report["agents"]] == ["assistant"]
    assert (folder / ".gitignore").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "text"), [("perdure.toml", "\nmodel = 'Fast'"), (".env", "A=1\nPERDURE_MODEL=gpt-5.4")]
)
def test_a_model_setting_that_names_nothing_is_placed(tmp_path, file, text):
    files = {"agents/a.md": "Hi.", file: text.encode()}
    [problem] = check(write_files(tmp_path, files))[1]["problems"]
    assert (problem["file"], problem["line"], problem["level"]) == (file, 2, "warning")
    assert "provider/model" in problem["message"]


@pytest.mark.parametrize("opening", ["", "\u2014\n", "--\n"])
def test_frontmatter_without_its_opening_is_not_taken_for_the_prompt(tmp_path, opening):
    files = {
        "agents/a.md": f"{opening}description: Sells\ndenied-tools: [bash]\n---\nHi.",
        "agents/b.md": "name: Bob is the name that you go by.\n\nBe brief.",
    }
    report = check(write_files(tmp_path, files))[1]
    assert [agent["id"] for agent in report["agents"]] == ["b"]
    assert "three hyphens" in report["problems"][0]["message"]
