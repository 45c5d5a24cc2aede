"""The file tools and `json_query`, on real files."""

import os
from dataclasses import replace

import pytest

from perdure.core.errors import ToolError
from perdure.core.settings import Settings
from perdure.features.builtins import commands, search
from perdure.features.builtins.commands import json_query
from perdure.features.builtins.files import (
    delete_file,
    edit_file,
    list_dir,
    read_file,
    stat,
    write_file,
)
from perdure.features.builtins.search import glob, grep, read_many_files
from perdure.toolkit.output import MAX_CHARACTERS
from perdure.toolkit.patterns import Patterns
from tests.support import write_files

PRIVATE = [".env", "sub/.env.local", ".perdure/key", "agents/a.md", "tools/t.py", "perdure.toml"]


def test_a_file_is_written_read_edited_and_deleted(here):
    write_file(here, "a/b.txt", "one\ntwo\nthree\n")
    edit_file(here, "a/b.txt", "two", "zwei é")
    assert read_file(here, "a/b.txt", offset=2, limit=1) == "zwei é\n"
    assert read_file(here, "a/b.txt", offset=9) == "[there is no line 9]"
    assert stat(here, "a/b.txt").items() >= {"path": "a/b.txt", "type": "file", "size": 18}.items()
    assert list_dir(here) == "a/"
    delete_file(here, "a/b.txt")
    assert os.listdir(here.folder / "a") == []


@pytest.mark.parametrize(("old", "why"), [("x", "not in"), ("aa", "more than once"), ("", "empty")])
def test_an_edit_must_match_once(here, old, why):
    write_file(here, "f", "aaa")
    with pytest.raises(ToolError, match=why):
        edit_file(here, "f", old, "b")
    assert read_file(here, "f") == "aaa"


def test_a_file_saved_on_windows_reads_clean_and_keeps_its_form(here):
    write_files(here.folder, {"f": b"\xef\xbb\xbfa\r\nb\r\nc\r\n", "wide": "a".encode("utf-16-le")})
    assert read_file(here, "f") == "a\nb\nc\n"
    edit_file(here, "f", "a\nb", "x\ny")
    assert (here.folder / "f").read_bytes() == b"\xef\xbb\xbfx\r\ny\r\nc\r\n"
    with pytest.raises(ToolError, match="UTF-16"):
        read_file(here, "wide")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_encoding_is_read_found_and_edited_in_it(here, encoding):
    write_files(here.folder, {"f": "Müller;Köln;5 €\r\n".encode(encoding)})
    assert read_file(here, "f") == "Müller;Köln;5 €\n"
    assert grep(here, "Köln") == "f:1:Müller;Köln;5 €"
    edit_file(here, "f", "Köln", "Zürich")
    assert (here.folder / "f").read_bytes() == "Müller;Zürich;5 €\r\n".encode(encoding)


def test_bytes_that_do_not_fit_are_named_and_no_edit_mixes_encodings(here):
    damaged = "Größe über".encode() + b" \xff end"
    write_files(here.folder, {"log": damaged, "old": "Müller;Köln".encode("cp1252")})
    assert read_file(here, "log") == "Größe über [not utf-8: FF] end"
    edit_file(here, "log", "end", "süß")
    assert (here.folder / "log").read_bytes() == damaged.replace(b"end", "süß".encode())
    with pytest.raises(ToolError, match="cannot hold 'Ł'"):
        edit_file(here, "old", "Köln", "Łódź")


def test_a_write_replaces_the_file_whole_and_keeps_its_mode(here):
    write_file(here, "f", "old")
    (here.folder / "f").chmod(0o750)
    with (here.folder / "f").open() as reader:
        write_file(here, "f", "new")
        assert reader.read() == "old"
    assert (here.folder / "f").stat().st_mode & 0o777 == 0o750
    assert os.listdir(here.folder) == ["f"]


@pytest.mark.parametrize("path", [*PRIVATE, "../outside", "out", "door/outside", "env", "AGENTS/b"])
def test_a_path_out_of_scope_is_refused_however_it_is_reached(here, path):
    write_files(here.folder, dict.fromkeys([*PRIVATE, "../outside"], "planted"))
    for name, target in {"out": "../outside", "door": "..", "env": ".env"}.items():
        (here.folder / name).symlink_to(target)
    for use in (read_file, stat, delete_file, lambda here, path: write_file(here, path, "x")):
        with pytest.raises(ToolError, match=r"outside the workspace|out of scope"):
            use(here, path)
    assert grep(here, "planted") == "[no line matches]"
    assert read_many_files(here, pattern="**") == "[no file matches]"


def test_a_database_and_a_key_file_are_out_of_scope_wherever_they_are_put(here):
    secrets = ["data/app.db", "data/app.db-wal", "data/app.db.queue", "google.json", ".envrc"]
    write_files(here.folder, dict.fromkeys([*secrets, "data/app.dbml"], "planted"))
    settings = Settings(database_url="sqlite:///data/app.db")
    environ = {"GOOGLE_APPLICATION_CREDENTIALS": "google.json"}
    here = replace(here, settings=settings, environ=environ)
    for path in secrets:
        with pytest.raises(ToolError, match="out of scope"):
            delete_file(here, path)
    assert grep(here, "planted") == "data/app.dbml:1:planted"


def test_the_python_that_runs_the_server_can_be_read_but_not_changed(here, monkeypatch):
    write_files(here.folder, {".venv/lib/site.py": "pass"})
    monkeypatch.setattr("sys.prefix", str(here.folder / ".venv"))
    for change in (delete_file, lambda here, path: write_file(here, path, "x")):
        with pytest.raises(ToolError, match="read-only"):
            change(here, ".venv/lib/site.py")
    assert read_file(here, ".venv/lib/site.py") == "pass"


def test_a_folder_swapped_for_a_link_after_the_check_is_not_followed(here):
    write_files(here.folder, {"../elsewhere/f": "planted"})
    real = here.resolve("sub/f")
    (here.folder / "sub").symlink_to("../elsewhere")
    with pytest.raises(OSError):
        here.write(real, b"x")
    with pytest.raises(OSError), here.open(real):
        pass


def test_deleting_a_link_keeps_its_target_and_a_pipe_is_not_waited_for(here):
    write_file(here, "f", "kept")
    (here.folder / "link").symlink_to("f")
    delete_file(here, "link")
    assert list_dir(here) == "f"
    os.mkfifo(here.folder / "pipe")
    with pytest.raises(ToolError, match="not a file"):
        read_file(here, "pipe")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", "a.py"),
        ("**/*.py", "a.py src/b.py src/deep/c.py"),
        ("src/*.{py,md}", "src/b.py src/d.md"),
        ("src/**", "src/b.py src/d.md src/deep/c.py"),
        ("node_modules/*", "node_modules/e.py"),
    ],
)
def test_glob(here, pattern, found):
    names = ["a.py", "src/b.py", "src/deep/c.py", "src/d.md", "node_modules/e.py"]
    write_files(here.folder, dict.fromkeys(names, ""))
    assert glob(here, pattern).split() == found.split()


def test_grep_and_read_many_files_pass_over_what_they_cannot_read(here):
    write_files(here.folder, {"a": "x\nTotal 5\n", "b": b"Total\0", "keys/c": "Total 7"})
    here = replace(here, denied=Patterns(["read_file:keys/*"]))
    assert grep(here, r"(?i)total \d") == "a:2:Total 5"
    text = read_many_files(here, ["missing"], "**")
    assert "Total 5" in text and "Total 7" not in text and text.count("[not read") == 3


def test_a_runaway_expression_is_stopped(here, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_SECONDS", 0.05)
    write_file(here, "f", "a" * 200 + "!")
    with pytest.raises(TimeoutError):
        grep(here, "(a|aa)+$")
    for pattern in ("(", "(a{999}){999}"):
        with pytest.raises(ToolError):
            grep(here, pattern)


async def test_output_is_capped(here):
    write_file(here, "lines", "123456789\n" * 20_000)
    write_file(here, "line", "x" * 200_000)
    assert read_file(here, "lines").endswith("[truncated: continue with offset=5001]")
    for text in (
        read_file(here, "line"),
        grep(here, "1"),
        read_many_files(here, pattern="*"),
        await json_query(here, "range(1e12)", json="1"),
    ):
        assert "[truncated" in text and len(text) < MAX_CHARACTERS + 100


async def test_json_query(here):
    write_file(here, "f.jsonl", '\ufeff{"a": "é"}\n{"a": 2}\n')
    assert await json_query(here, ".a", path="f.jsonl") == '"é"\n2'
    assert await json_query(here, "map(. + 1)", json=[1, 2]) == "[2, 3]"
    with pytest.raises(ToolError, match="syntax error"):
        await json_query(here, ".[", json="1")


async def test_a_query_reaches_no_variable_or_file_and_ends(here, monkeypatch):
    write_files(here.folder, {"../data.json": '"planted"'})
    assert await json_query(here, "$ENV", json="1") == "{}"
    with pytest.raises(ToolError, match="syntax error"):
        query = f'import "data" as $d {{search: "{here.folder.parent}"}}; $d'
        await json_query(here, query, json="1")
    monkeypatch.setattr(commands, "QUERY_SECONDS", 0.2)
    with pytest.raises(ToolError, match="stopped"):
        await json_query(here, "until(false; .)", json="1")
