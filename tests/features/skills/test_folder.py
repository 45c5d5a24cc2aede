import os

import pytest

from perdure.core.errors import ToolError
from perdure.core.settings import Settings
from perdure.core.skills import Skill
from perdure.features.skills.folder import SkillFolder
from tests.support import ROOT, call, write_files
from tests.support.discovery import discover


@pytest.fixture
def folder(tmp_path):
    def make(files, instructions=""):
        path = write_files(tmp_path / "skill", files)
        return SkillFolder(Skill("s", "s", "Does it", instructions, path))

    return make


def test_a_file_outside_the_usual_folders_is_readable_too():
    project = discover(ROOT / "tests/project/samples/skill-extra-files", Settings())
    letters = SkillFolder(project.skills["letters"])
    named = ["scratch.md", "tone.md", "references/post/abroad.md", "templates/apology.txt"]
    assert letters.listing() == {"references": named, "scripts": []}
    for name in named:
        assert letters.read(name)["content"] == (letters.skill.folder / name).read_text()


def test_a_skill_in_an_agents_own_folder_leaves_out_what_is_the_agents(tmp_path):
    files = ["AGENT.md", "SKILL.md", "tools/a.py", "skills/b/SKILL.md", "templates/c.txt"]
    write_files(tmp_path / "agents/clerk", dict.fromkeys(files, "# Hi"))
    own = SkillFolder(discover(tmp_path, Settings()).skills["clerk"])
    assert list(own.files) == ["SKILL.md", "templates/c.txt"]


def test_a_bundles_script_imports_its_sibling_and_opens_its_template(project, host, model):
    files = {
        "SKILL.md": "---\ndescription: Exports\n---\nRun helpers/export.py.",
        "helpers/export.py": "import os, words\n"
        "print(words.HI, open('templates/a.txt').read(), os.listdir())",
        "helpers/words.py": "HI = 'Hello,'",
        "templates/a.txt": "world",
        ".env": "KEY=hidden",
    }
    files = {f"skills/export/{name}": text for name, text in files.items()}
    server = host(project(files | {"agents/assistant.md": "Hi."}))
    model.reply(call("load_skill", skillId="export"))
    model.reply(call("execute_skill_script", skillId="export", script="helpers/export.py"))
    printed = server.chat().results[1]
    assert "Hello, world" in printed and ".env" not in printed


@pytest.mark.parametrize(
    ("mention", "named"),
    [
        ("See my notes.md.", True),
        ("[x](./my%20notes.md#top)", True),
        ("`{baseDir}/MY NOTES.md`", True),
        ("$SKILL_DIR/my notes.md", True),
        ("See old/my notes.md", False),
        ("See ../my notes.md", False),
        ("See dummy notes.md", False),
        ("See my notes.md.bak", False),
    ],
)
def test_what_counts_as_naming_a_file(folder, mention, named):
    skill = folder({"my notes.md": "", "scripts/a.py": "", "demo.mp4": ""}, mention)
    os.truncate(skill.files["demo.mp4"], 2**30)  # So only what it needs goes with a script.
    assert ("my notes.md" in skill.package("a.py")[1]) is named


@pytest.mark.parametrize(
    "asked", ["references/a.md", "./references//a.md", "references\\A.md", "a.md"]
)
def test_a_path_as_a_model_writes_it(folder, asked):
    skill = folder({"references/a.md": "\ufeffcafé\r\n"})
    assert skill.read(asked) == {"path": "references/a.md", "content": "café\n"}


def test_no_path_leads_outside(folder, tmp_path):
    write_files(tmp_path, {"outside/key.py": "secret", "skill/references/a.md": "A"})
    (tmp_path / "skill/references/link.py").symlink_to(tmp_path / "outside/key.py")
    (tmp_path / "skill/references/inner.md").symlink_to("a.md")
    (tmp_path / "skill/scripts").symlink_to(tmp_path / "outside")
    os.mkfifo(tmp_path / "skill/references/pipe")
    refused = ["references/link.py", "references/inner.md", "scripts/key.py", "../outside/key.py"]
    refused += ["references/../references/a.md", str(tmp_path / "skill/references/a.md")]
    refused += ["references/pipe", "references", "references/.env", "", "a\0b"]
    skill = folder({"references/.env": "secret"}, " ".join(refused))
    assert list(skill.files) == ["references/a.md"]
    for path in refused:
        for use in (skill.read, skill.package):
            with pytest.raises(ToolError):
                use(path)


def test_a_file_must_be_text_of_at_most_one_mebibyte(folder):
    skill = folder({"assets/a": "x" * 2**20, "assets/b": "x" * (2**20 + 1), "assets/c": b"\x89PNG"})
    assert len(skill.read("assets/a")["content"]) == 2**20
    for name, cause in (("assets/b", "1 MiB"), ("assets/c", "not UTF-8 text")):
        with pytest.raises(ToolError, match=cause):
            skill.read(name)


def test_a_script_goes_with_the_whole_bundle(folder):
    files = ["scripts/a.py", "scripts/notes.txt", "assets/app.js", "run.sh", "tools/more.py"]
    skill = folder(dict.fromkeys(files, ""), "Run run.sh")
    assert skill.listing()["scripts"] == ["run.sh", "scripts/a.py", "tools/more.py"]
    command, packed = skill.package("a.py")
    assert (command, set(packed)) == (["python3", "./scripts/a.py"], set(files))
    for name in ("scripts/notes.txt", "assets/app.js"):
        with pytest.raises(ToolError, match="not a script"):
            skill.package(name)


def test_a_huge_skill_is_listed_in_part_and_is_not_uploaded(folder):
    skill = folder({f"assets/{n}": "" for n in range(205)} | {"scripts/a.py": ""})
    assert (len(skill.listing()["references"]), skill.listing()["unlisted"]) == (200, 5)
    os.truncate(skill.files["assets/0"], 2**30)
    with pytest.raises(ToolError, match="32 MiB"):
        skill.package("a.py")
