import os
import sys

import pytest

from perdure.core.settings import Settings
from tests.support import ROOT, write_files
from tests.support.discovery import discover


def tool_file(*names, head=""):
    tools = (f"@tool\ndef {name}():\n    return __file__\n" for name in names)
    return f"from perdure import tool\n{head}\n" + "".join(tools)


def skill(description="Does it"):
    return f"---\ndescription: {description}\n---\nDo it."


def places(project):
    return [(problem.file, problem.line, problem.level) for problem in project.problems]


TEAM = {
    "agents/flat.md": "---\ntools: true\n---",
    "agents/ann/AGENT.md": "---\ntools: [find, clock]\nskills: [cite, ann, style]\n---",
    "agents/ann/SKILL.md": skill(),
    "agents/ann/skills/cite/SKILL.md": skill("Ann's"),
    "agents/ann/tools/papers.py": tool_file("find"),
    "agents/bob.v2/AGENTS.md": "Be brief.",
    "agents/bob.v2/skills/cite/SKILL.md": skill("Bob's"),
    "agents/bob.v2/tools/papers.py": tool_file("find"),
    "tools/time.py": tool_file("clock"),
    ".agents/skills/style/SKILL.md": skill(),
}


def test_an_agent_sees_what_is_unowned_and_what_is_its_own(load):
    project = load(TEAM)
    assert project.problems == []
    seen = {a: {*project.visible_tools(a), *project.visible_skills(a)} for a in project.agents}
    assert seen == {
        "flat": {"clock", "style"},
        "ann": {"clock", "style", "ann", "ann--cite", "ann--find"},
        "bob.v2": {"clock", "style", "bob_v2--cite", "bob_v2--find"},
    }
    assert project.resolve_skill("bob.v2", "cite").description == "Bob's"
    assert project.resolve_tool("ann", "find") is project.resolve_tool("ann", "ann--find")
    for name in ("find", "ann--find"):
        assert project.resolve_tool("flat", name) is None
    assert project.resolve_tool("bob.v2", "ann--find") is None
    assert project.resolve_skill("bob.v2", "ann") is None


def test_naming_what_another_agent_owns_is_reported_on_its_line(load):
    thief = "---\ntools:\n  - clock\n  - ann--find\nskills: [ann]\ndelegates: [an]\n---"
    project = load(TEAM | {"agents/thief.md": thief})
    assert places(project) == [("agents/thief.md", line, "warning") for line in (4, 5, 6)]
    assert "did you mean 'ann'?" in project.problems[2].message


def test_an_own_short_name_comes_first_and_the_shadowing_is_reported(load):
    project = load(TEAM | {"tools/other.py": tool_file("find")})
    assert project.resolve_tool("ann", "find").name == "ann--find"
    assert project.resolve_tool("flat", "find").name == "find"
    assert ("agents/ann/tools/papers.py", 3, "warning") in places(project)


def test_importing_an_owned_tool_does_not_make_it_public(load):
    head = "from agents.ann.tools.papers import find"
    project = load(TEAM | {"tools/time.py": tool_file("clock", head=head)})
    assert set(project.visible_tools("flat")) == {"clock"}
    assert "ann--find" in project.tools


def test_what_a_broken_agent_owns_goes_to_nobody(load):
    project = load(TEAM | {"agents/ann/AGENT.md": "---\nmax-steps: x\n---"})
    assert not [name for name in [*project.tools, *project.skills] if name.startswith("ann")]


def test_an_agent_in_another_folder_does_not_inherit_a_broken_namesakes_tools(load):
    files = TEAM | {"agents/ann/AGENT.md": "---\nmax-steps: x\n---", "agents/ann.md": "Hi."}
    assert "ann--find" not in load(files).visible_tools("ann")


def test_one_id_for_two_tools_or_skills_is_an_error(load):
    project = load(
        {
            "tools/a.py": tool_file("find"),
            "tools/b.py": tool_file("other", "find"),
            "skills/x/SKILL.md": skill(),
            ".agents/skills/x/SKILL.md": skill(),
        }
    )
    assert places(project) == [
        (".agents/skills/x/SKILL.md", 1, "error"),
        ("tools/b.py", 6, "error"),
    ]
    assert set(project.tools) == {"find", "other"}


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("x = 1\ndef broken(:\n", 2, "SyntaxError"),
        ("x = 1\nimport not_installed_anywhere\n", 2, "not_installed_anywhere"),
        ("import sys\n\nsys.exit(1)\n", 3, "SystemExit"),
        ("\nx = 1\nfrom tools._deep import x\n", 2, "tools/_deep.py, line 1"),
        ("from perdure import tool\n@tool\ndef f(*a): ...\n", 2, "by name"),
        ("from perdure import tool\n@tool('x')\ndef f(): ...\n", 2, "keyword"),
        (
            "import functools, perdure\n@functools.cache\n@perdure.tool\ndef f(): ...\n",
            4,
            "above the other decorators",
        ),
        ("x = 'é'".encode("utf-16"), 1, "SyntaxError"),
    ],
)
def test_a_broken_python_file_is_reported_and_hides_nothing(load, source, line, cause):
    project = load(TEAM | {"tools/bad.py": source, "tools/_deep.py": "x = 1 / 0"})
    assert places(project) == [("tools/bad.py", line, "error")]
    assert cause in project.problems[0].message
    assert (len(project.agents), len(project.tools)) == (3, 3)


@pytest.mark.parametrize(
    "statement",
    [
        "import shared",
        "from . import shared",
        "from tools import shared",
        "import tools.shared as shared",
    ],
)
async def test_files_import_each_other_and_each_runs_once(load, statement):
    count = f"{statement}\nimport lib\nlib.runs.append(shared.find)"
    project = load(
        {
            "lib.py": "runs = []",
            "tools/a.py": count,
            "tools/shared.py": tool_file("find", head="import lib\nlib.runs.append('ran')"),
            "tools/z.py": count + "\nfind = shared.find",
        }
    )
    assert (project.problems, list(project.tools)) == ([], ["find"])
    ran, first, second = sys.modules["lib"].runs
    assert (ran, first) == ("ran", second)


async def test_each_folder_has_its_own_helpers_and_hides_no_library(load):
    source = tool_file("who", head="import _util, json").replace("__file__", "json.dumps(_util.me)")
    files = {"tools/json.py": "", "agents/a-1/tools/json.py": ""}
    for name in ("a-1", "b.2"):
        files[f"agents/{name}/AGENT.md"] = "Hi."
        files[f"agents/{name}/tools/_util.py"] = f"me = {name!r}"
        files[f"agents/{name}/tools/my tools.py"] = source
    project = load(files)
    assert project.problems == []
    assert [await tool.run({}, None) for tool in project.tools.values()] == ['"a-1"', '"b.2"']


def test_a_second_project_and_an_edit_are_read_afresh(load):
    assert list(load({"tools/a.py": tool_file("one")}).tools) == ["one"]
    second = load({"tools/a.py": tool_file("two")})
    assert list(second.tools) == ["two"]
    write_files(second.root, {"tools/a.py": tool_file("three")})
    assert list(discover(second.root, Settings()).tools) == ["three"]


def test_paths_replace_the_usual_folders(load, tmp_path):
    write_files(tmp_path, {"common/t.py": tool_file("outside")})
    project = load(
        {
            "agents/unused.md": "Hi.",
            "src/bots/a.md": "Hi.",
            "src/my-tools/deep/t.py": tool_file("inside"),
            "know/office/letters/skill.md": skill(),
        },
        paths={
            "agents": ["src/bots"],
            "tools": ["src/my-tools", "../common"],
            "skills": ["know", "x"],
        },
    )
    assert (list(project.agents), list(project.skills)) == (["a"], ["letters"])
    assert set(project.tools) == {"inside", "outside"}
    assert ["paths.skills" in problem.message for problem in project.problems] == [True]


def test_litter_is_passed_over_and_a_near_miss_is_reported(load):
    litter = ["._a.md", ".#a.md", "~$a.md", "a.md~", "a.md.bak", "_draft.md", "README.de.md"]
    misses = ["agents/b.md.txt", "agents/team/c.md", "skills/d.md"]
    files = dict.fromkeys([*(f"agents/{name}" for name in litter), *misses], b"\xff")
    project = load(files | {"agents/Cafe\u0301.MD": "Hi."})
    assert list(project.agents) == ["Café"]
    assert [(p.file, p.level) for p in project.problems] == [
        (file, "warning") for file in ("agents/b.md.txt", "agents/team", "skills/d.md")
    ]


def test_a_file_that_is_not_text_is_an_error_with_its_cause(tmp_path):
    files = {
        "agents/good.md": "Hi.",
        "agents/big.md": "x" * (2**20 + 1),
        "agents/latin.md": "One\ncafé".encode("cp1252"),
        "agents/wide.md": "Hi".encode("utf-16-le"),
    }
    write_files(tmp_path, files | {"skills/a/SKILL.md": skill(), "tools/a.py": ""})
    os.mkfifo(tmp_path / "agents/pipe.md")
    (tmp_path / "agents/gone.md").symlink_to("nowhere")
    for folder in ("skills", "tools", "agents"):
        (tmp_path / folder / "loop").symlink_to(".")
    project = discover(tmp_path, Settings())
    errors = {p.file: f"{p.line} {p.message}" for p in project.problems if p.level == "error"}
    causes = {"big": "limit", "latin": "2 The file is not UTF-8", "wide": "UTF-8"}
    for name, cause in (causes | {"pipe": "regular", "gone": "link"}).items():
        assert cause in errors.pop(f"agents/{name}.md")
    assert (errors, list(project.agents), list(project.skills)) == ({}, ["good"], ["a"])


def test_a_skill_loads_as_its_author_wrote_it(load):
    text = "---\nname: PDF\ndescription: x\nv: 1\nallowed-tools: Bash(git add:*) Read\n---\nGo."
    project = load({"skills/pdf/SKILL.md": text, "skills/bare/SKILL.md": "# Bare bones\nGo."})
    pdf = project.skills["pdf"]
    assert (pdf.name, pdf.instructions) == ("PDF", "Go.")
    assert pdf.allowed_tools == ("Bash(git add:*)", "Read")
    assert project.skills["bare"].description == "Bare bones"
    assert places(project) == [("skills/bare/SKILL.md", 1, "warning")]


def test_a_skills_version_covers_its_files(load):
    def version(script):
        return (
            load({"skills/a/SKILL.md": skill(), "skills/a/scripts/x": script}).skills["a"].version
        )

    assert version("1") == version("1") != version("2")


async def test_the_example_project_is_sound():
    project = discover(ROOT, Settings())
    assert project.problems == []
    assert "total" in project.agents["receipts"].output_json_schema["required"]
    assert list(project.mcp_servers) == ["manual"]
    split = project.resolve_tool("bookkeeper", "split_bill")
    arguments = split.validate({"total": 100, "people": ["A", "B", "C"], "tip_percent": 10})
    shares = [share["pays"] for share in await split.run(arguments, None)]
    assert shares == ["36.67", "36.67", "36.66"]
