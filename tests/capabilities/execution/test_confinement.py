"""With no setting, a job keeps the network and loses the server's secrets."""

import json
import os
import socket
import subprocess
import sys

import pytest

from perdure.core.identity import LOCAL_USER
from perdure.core.settings import Settings
from perdure.toolkit.execution import Job, JobRunner
from perdure.toolkit.execution.server_files import ServerFiles
from tests.support import call, perdure, write_files

pytestmark = pytest.mark.fresh_interpreter

SKILL = "---\nname: look\ndescription: Looks around.\n---\nRun `scripts/look.py`."
FILES = {
    "agents/assistant.md": "---\ntools: [bash]\npermissions: {mode: yolo}\n---\nHelp.",
    "skills/look/SKILL.md": SKILL,
    "skills/look/scripts/look.py": """
        import glob, json, pathlib, sys, pydantic

        def text(name):
            try:
                return pathlib.Path(name).read_text(errors="replace")
            except OSError:
                return ""

        root = sys.argv[1]
        names = [*glob.glob(f"{root}/.env*"), *glob.glob(f"{root}/.perdure/*")]
        names.append(f"/proc/{sys.argv[2]}/environ")
        print(json.dumps([name for name in [*names, "SKILL.md"] if text(name)]))
    """,
    ".env": "PLANTED=1",
    ".env.local": "PLANTED=2",
}
LOAD = call("load_skill", skillId="look")


def look(folder, pid="none"):
    return call("execute_skill_script", skillId="look", script="look.py", args=[str(folder), pid])


@pytest.fixture
def root(tmp_path, with_bubblewrap):
    (folder := tmp_path.resolve() / "project").mkdir()
    return folder


async def shell(root, command, workspace=None, environ=None, **settings):
    """In a terminal at `root`, unless a workspace is given."""
    server = ServerFiles(root, Settings(**settings), environ or {})
    runner = JobRunner(server, LOCAL_USER, None if workspace else root)
    return await runner.run(Job(["bash", "-c", command], workspace=workspace or root))


def test_a_script_sees_its_skill_and_none_of_the_servers_secrets(
    project, serve, model, with_bubblewrap
):
    server = serve(folder := project(FILES))
    model.reply(LOAD).reply(look(folder, str(server.process.pid)))
    ran = json.loads(server.chat().results[1])
    assert ran == {"stdout": '["SKILL.md"]\n', "stderr": "", "exitCode": 0}


def test_a_command_in_the_terminal_works_in_its_folder(project, model, with_bubblewrap):
    folder = project(FILES | {"notes.txt": "Buy milk."})
    model.reply(call("bash", command="cp notes.txt copy.txt; cat .env"))
    perdure("run", "assistant", "Copy my notes", cwd=folder)
    ran = json.loads(model.requests[1].results[0])
    assert (ran["stdout"], (folder / "copy.txt").read_text()) == ("", "Buy milk.")
    assert "Permission denied" in ran["stderr"]


async def test_no_secret_is_readable_wherever_the_settings_put_it(root, monkeypatch):
    secrets = [".env", ".envrc", "web/.env.production", ".perdure/vault.key", "../.env"]
    secrets += ["data/app.db", "data/app.db-wal", "data/app.db.queue", "google.json"]
    secrets += ["home/.zshrc", "home/.config/gcloud/credentials.json", "spaces/other/notes"]
    files = {"perdure.toml": 'vault_key = "planted"', ".agents/mcp.json": '{"env": "planted"}'}
    write_files(root, dict.fromkeys([*secrets, ".env.example"], "planted") | files)
    (root / "link").symlink_to(".env")
    monkeypatch.setenv("HOME", str(root / "home"))
    result = await shell(
        root,
        "grep -Rls planted ..",
        environ={"GOOGLE_APPLICATION_CREDENTIALS": "google.json"},
        database_url="sqlite:///data/app.db",
        workspace_dir="spaces",
    )
    assert result.stdout == "../project/.env.example\n"


async def test_the_logins_of_the_servers_user_are_hidden(root, monkeypatch):
    logins = [".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/access_tokens.db", ".netrc"]
    logins += [".kube/config", ".docker/config.json", ".git-credentials", ".config/gh/hosts.yml"]
    moved = ["clusters/a", "clusters/b", "settings/gh/hosts.yml"]
    write_files(root / "home", dict.fromkeys([*logins, *moved, ".gitconfig"], "planted"))
    monkeypatch.setenv("HOME", str(root / "home"))
    environ = {"KUBECONFIG": "~/clusters/a:~/clusters/b", "XDG_CONFIG_HOME": "~/settings"}
    result = await shell(root, "grep -Rls planted home", environ=environ)
    assert result.stdout == "home/.gitconfig\n"


async def test_what_defines_the_agents_stays_as_it_is_in_the_terminals_folder(root, monkeypatch):
    guarded = ["agents/a.md", "src/tools/t.py", "skills/s/run.sh", "perdure.toml", ".env"]
    guarded += [".venv/site.py", "data/app.db", ".perdure/vault.key"]
    write_files(root, dict.fromkeys(guarded, "kept"))
    monkeypatch.setattr(sys, "prefix", str(root / ".venv"))
    changes = [f"echo changed > {name}; rm -f {name}" for name in guarded]
    changes += [f"mv {name} moved" for name in ("agents", "src", "data", ".venv")]
    command = "; ".join([*changes, "touch agents/new.md src/new.py", "cat perdure.toml"])
    settings = {"paths": {"tools": ["src/tools"]}, "database_url": "sqlite:///data/app.db"}
    assert (await shell(root, command, **settings)).stdout == "kept"
    assert {(root / name).read_text() for name in guarded} == {"kept"}
    assert [path.name for path in root.rglob("new.*")] == ["new.py"]


async def test_a_definition_that_a_command_makes_is_set_aside(root):
    write_files(root, {"shared/a.md": "kept"})
    (root / "agents").symlink_to("shared")
    command = "mkdir tools; echo new > tools/t.py; touch perdure.toml; rm agents; mkdir agents"
    result = await shell(root, command)
    assert not any((root / name).exists() for name in ("tools", "perdure.toml", "agents"))
    (aside,) = root.glob("tools.refused-*")
    assert (aside / "t.py").read_text() == "new\n" and aside.name in result.stderr


async def test_a_terminal_among_the_definitions_cannot_change_them(root):
    write_files(root, {"skills/s/run.sh": "kept"})
    result = await shell(root, "echo changed > run.sh; cat run.sh", root / "skills/s")
    assert result.stdout == "kept"


async def test_on_a_server_a_job_writes_only_to_its_own_workspace(root):
    spaces = root / ".perdure/workspaces"
    write_files(root, {"README.md": "Hello."})
    write_files(spaces, {"mine/.env": "Mine.", "other/notes": "Theirs."})
    command = f"cat .env {root}/README.md ../other/notes; touch new ../new {root}/new ../other/new"
    assert (await shell(root, command, spaces / "mine")).stdout == "Mine.Hello."
    assert list(root.rglob("new")) == [spaces / "mine/new"]


async def test_a_job_keeps_the_network_and_has_temporary_files_of_its_own(root, tmp_path_factory):
    private = tmp_path_factory.mktemp("s") / "socket"
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(private))
        port = listener.getsockname()[1]
        command = f"echo hi > /dev/tcp/127.0.0.1/{port}; mktemp; test -e {private}"
        result = await shell(root, command)
        with listener.accept()[0] as connection:
            assert connection.recv(10) == b"hi\n"
    assert result.exit_code == 1
    assert result.stdout.startswith("/tmp/") and not os.path.exists(result.stdout.strip())


async def test_a_virtualenv_named_env_is_no_secret(root):
    write_files(root, {".env/pyvenv.cfg": "home = /usr"})
    assert (await shell(root, "cat .env/pyvenv.cfg")).stdout == "home = /usr"


def test_without_bubblewrap_scripts_run_and_every_command_asks(
    project, host, model, without_bubblewrap
):
    server = host(folder := project(FILES))
    model.reply(LOAD).reply(look(folder)).reply(call("bash", command="echo hi"))
    asked = server.chat()
    assert json.loads(asked.results[1])["exitCode"] == 0 and len(asked.interrupts) == 1
    assert json.loads(server.resume(asked, {"approved": True}).results[0])["stdout"] == "hi\n"


def test_without_bubblewrap_the_terminal_follows_the_agents_permissions(
    project, model, without_bubblewrap
):
    model.reply(call("bash", command="echo hi"))
    perdure("run", "assistant", "Say hi", cwd=project(FILES))
    assert json.loads(model.requests[1].results[0])["stdout"] == "hi\n"


def test_a_host_that_names_the_user_needs_the_sandbox(project, model):
    program = """
        import asyncio, perdure
        agent = perdure.get_agent("assistant")
        asyncio.run(agent.generate("Look", user=perdure.User("alice")))
    """
    folder = project(FILES | {"program.py": program})
    model.reply(LOAD).reply(look(folder), call("bash", command="true"))
    subprocess.run([sys.executable, "program.py"], cwd=folder, check=True)
    assert "need the sandbox" in model.requests[2].results[2]
