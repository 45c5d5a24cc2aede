"""Jobs behave alike as plain subprocesses, confined, and in the sandbox, which isolates them."""

import asyncio
import socket
import uuid
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError

from perdure.core.errors import ToolError
from perdure.core.identity import LOCAL_USER
from perdure.core.settings import MIB, SandboxLimits, Settings
from perdure.toolkit.execution import Job, JobRunner
from perdure.toolkit.execution.server_files import ServerFiles
from perdure.toolkit.execution.service import Sandbox
from tests.support import need

LIMITS = SandboxLimits(memory_mib=96, processes=16, file_mib=2, jobs=2)


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "workspaces" / "mine").mkdir(parents=True)
    return folder


@pytest.fixture
async def sandboxed(workspace):
    need("bwrap")
    runner = await Sandbox("token", workspace.parent, LIMITS).start("127.0.0.1", 0)
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield Settings(sandbox_url=url, sandbox_auth_token="token")
    await runner.cleanup()


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["without_bubblewrap", "with_bubblewrap", "sandboxed"])
def settings(request):
    return request.getfixturevalue(request.param) or Settings(workspace_dir="workspaces")


async def run_job(job, settings):
    return await JobRunner(ServerFiles(Path.cwd(), settings), LOCAL_USER).run(job)


def shell(command, **fields):
    return Job(["sh", "-c", command], **fields)


def marked_sleep():
    return f"sleep 120.{uuid.uuid4().int % 10**9}"


async def until_running(command, count):
    async with asyncio.timeout(30):
        while count != sum(
            process.info["cmdline"] == command.split()
            for process in psutil.process_iter(["cmdline"])
        ):
            await asyncio.sleep(0.05)


async def test_files_arguments_and_variables_arrive_as_given(settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "planted")
    script = b"import os, sys; print(sys.argv[1], open('data/b', 'rb').read(), dict(os.environ))"
    files = {"run.py": script + b"; sys.exit('no')", "data/b": b"\xff\x00"}
    job = Job(["python3", "run.py", "$(echo é); x"], files, {"OUTPUT_PATH": "a b"})
    result = await run_job(job, settings)
    assert result.stdout.startswith(r"$(echo é); x b'\xff\x00' {")
    assert "'OUTPUT_PATH': 'a b'" in result.stdout
    assert "planted" not in result.stdout
    assert (result.stderr, result.exit_code) == ("no\n", 1)


async def test_the_workspace_is_the_working_folder(settings, workspace):
    job = shell('"$JOB_FILES/go" > out', files={"go": b"#!/bin/sh\necho hi"}, workspace=workspace)
    assert (await run_job(job, settings)).exit_code == 0
    assert (workspace / "out").read_text() == "hi\n"


async def test_a_missing_program_and_a_signal_have_the_shells_codes(settings):
    assert (await run_job(Job(["no-such-program"]), settings)).exit_code == 127
    assert (await run_job(shell("kill -TERM $$"), settings)).exit_code == 143


async def test_a_timeout_keeps_the_output_and_ends_the_whole_tree(settings):
    sleep = marked_sleep()
    job = shell(f"echo begun; ({sleep} &); setsid {sleep} & {sleep}", timeout=2)
    result = await run_job(job, settings)
    assert (result.stdout, result.exit_code, result.stopped) == ("begun\n", 124, True)
    assert "timed out after 2 s" in result.stderr
    await until_running(sleep, 0)


async def test_a_background_process_neither_delays_nor_outlives_its_job(settings):
    sleep = marked_sleep()
    assert (await run_job(shell(f"{sleep} & echo done"), settings)).exit_code == 0
    await until_running(sleep, 0)


async def test_cancelling_ends_the_processes(settings):
    sleep = marked_sleep()
    task = asyncio.create_task(run_job(shell(f"{sleep} & {sleep}"), settings))
    await until_running(sleep, 2)
    task.cancel()
    await until_running(sleep, 0)


async def test_long_output_keeps_both_ends_and_a_flood_is_stopped(settings):
    result = await run_job(shell("seq 400000"), settings)
    assert result.stdout.startswith("1\n2\n") and result.stdout.endswith("\n400000\n")
    assert "[truncated: " in result.stdout and len(result.stdout) <= MIB
    assert result.exit_code == 0
    assert "more than 64 MiB" in (await run_job(Job(["yes"]), settings)).stderr


@pytest.mark.parametrize(
    "fields",
    [
        *({"env": {name: "x"}} for name in ["PATH", "LD_PRELOAD", "PYTHONPATH", "NODE_OPTIONS"]),
        *({"env": {name: "x"}} for name in ["BASH_ENV", "PERL5OPT", "HOME", "A=B", ""]),
        *({"files": {name: b""}} for name in ["../x", "/x", "a/../../x", "."]),
        {"env": {"A": "\0"}},
        {"env": {"A": "x" * 200_000}},
        {"timeout": 301},
        {"timeout": 0},
    ],
)
def test_a_bad_job_is_refused(fields):
    with pytest.raises(ToolError):
        Job(["true"], **fields)


async def test_nothing_runs_locally_when_it_must_not(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for settings, reason in [
            (Settings(script_execution=False), "script_execution"),
            (Settings(auth="keys"), "need the sandbox"),
            (Settings(sandbox_url=url, sandbox_auth_token="t"), "cannot be reached"),
        ]:
            with pytest.raises(ToolError, match=reason):
                await run_job(shell("touch ran", workspace=workspace), settings)
    assert not (workspace / "ran").exists()


def test_half_a_sandbox_is_an_error():
    with pytest.raises(ValidationError, match="SANDBOX_AUTH_TOKEN is not set"):
        Settings(sandbox_url="http://127.0.0.1")
    with pytest.raises(ValidationError, match="SANDBOX_URL is not set"):
        Settings(sandbox_auth_token="t")


async def test_the_sandbox_wants_its_token_and_a_workspace_of_its_own(sandboxed, workspace):
    wrong = Settings(sandbox_url=sandboxed.sandbox_url, sandbox_auth_token="other")
    with pytest.raises(ToolError, match="401"):
        await run_job(Job(["true"]), wrong)
    for name in ("..", ".", "absent"):
        with pytest.raises(ToolError, match="must share `workspace_dir`"):
            await run_job(Job(["true"], workspace=Path(name)), sandboxed)


async def test_a_job_sees_no_other_files_and_no_network(sandboxed, workspace):
    (other := workspace.parent / "other").mkdir()
    look = f"ls -d {other} ../other {__file__}; touch /x /dev/x && echo wrote; test -w /usr"
    result = await run_job(shell(look, workspace=workspace), sandboxed)
    assert (result.stdout, result.exit_code) == ("", 1)
    port = sandboxed.sandbox_url.rpartition(":")[2]
    connect = (
        f"from socket import *; print(if_nameindex()); socket().connect(('127.0.0.1', {port}))"
    )
    result = await run_job(Job(["python3", "-c", connect]), sandboxed)
    assert "ConnectionRefusedError" in result.stderr and "eth" not in result.stdout


async def test_memory_processes_and_files_are_limited(sandboxed):
    one = await run_job(Job(["python3", "-c", "b'x' * (200 << 20)"]), sandboxed)
    assert "MemoryError" in one.stderr
    hold = "python3 -c \"import time; x = b'x' * (50 << 20); time.sleep(60)\""
    together = await run_job(shell(f"{hold} & {hold}"), sandboxed)
    assert "more than 96 MiB" in together.stderr and together.exit_code == 137
    many = await run_job(shell("for i in $(seq 24); do sleep 60 & done; wait"), sandboxed)
    assert "more than 16 processes" in many.stderr or "fork" in many.stderr
    big = await run_job(shell("head -c 3000000 /dev/zero > big; wc -c < big"), sandboxed)
    assert int(big.stdout) == 2 * MIB


async def test_jobs_beyond_the_limit_wait_their_turn(sandboxed):
    sleep = marked_sleep()
    first, second = (asyncio.create_task(run_job(shell(sleep), sandboxed)) for _ in range(2))
    await until_running(sleep, 2)
    third = asyncio.create_task(run_job(shell("echo third"), sandboxed))
    assert not (await asyncio.wait([third], timeout=0.5))[0]
    first.cancel()
    assert (await third).stdout == "third\n"
    second.cancel()
