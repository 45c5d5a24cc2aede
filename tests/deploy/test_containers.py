"""Dockerfile and docker-compose.yml, with no Docker engine: their commands run as plain processes.

Paths move under a temporary folder, and addresses to this machine's loopback.
"""

import json
import os
import re
import shlex
import shutil
import socketserver
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml

from tests.support import OUTSIDE_ENV, ROOT, Hold, call, free_port, need, wait_for
from tests.support.nginx import nginx
from tests.support.system import run

REPLICAS = ("127.0.0.2", "127.0.0.3")


class Image:
    """Follows the Dockerfile, except for the system packages and user of its last stage."""

    def __init__(self, root):
        self.root, self.env, self.commands = root, {}, {}
        text = re.sub(r"\\\n|^#.*", "", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
        for line in filter(None, text.splitlines()):
            instruction, _, rest = self.moved(line).partition(" ")
            self.commands[instruction] = rest
            if instruction == "WORKDIR":
                self.folder = Path(rest)
                self.folder.mkdir(parents=True)
            elif instruction == "COPY" and not rest.startswith("--from"):
                *sources, target = rest.split()
                for source in sources:
                    copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                    copy(ROOT / source, self.folder / target)
            elif instruction == "RUN" and self.commands["FROM"].endswith("AS build"):
                path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
                env = {**OUTSIDE_ENV, "PATH": path, "PIP_COMPILE": "0"}
                run("sh", "-c", rest, cwd=self.folder, env=env, timeout=400)
            elif instruction == "ENV":
                self.env |= dict(os.path.expandvars(pair).split("=") for pair in shlex.split(rest))
        shutil.rmtree(root / "src")

    def moved(self, text):
        return re.sub(r"(?<=[ =])/(?=(src|opt|project|workspaces)\b)", f"{self.root}/", text)


def replaced(text, replacements):
    return re.sub("|".join(map(re.escape, replacements)), lambda m: replacements[m[0]], text)


@contextmanager
def name_server():
    """Like Docker's, it answers with the address of each replica. Yields its own address."""

    def answer(request, sender, _):
        query, connection = request
        head = query[:2] + struct.pack("!5H", 0x8180, 1, len(REPLICAS), 0, 0)
        records = (
            struct.pack("!3HIH4B", 0xC00C, 1, 1, 60, 4, *map(int, address.split(".")))
            for address in REPLICAS
        )
        connection.sendto(head + query[12:] + b"".join(records), sender)

    with socketserver.UDPServer(("127.0.0.1", 0), answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def make_secrets(folder):
    run(sys.executable, ROOT / "deploy/make_secrets.py", cwd=folder)
    return (folder / ".env").read_text()


@pytest.fixture
def services(tmp_path):
    """The services, as Compose validates and resolves them."""
    plugin = ["docker", "compose"]
    has_plugin = shutil.which("docker") and not subprocess.call([*plugin, "version"])
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / ".env").write_text("OPENAI_API_KEY=provider-secret")
    make_secrets(tmp_path)
    config = run(*(plugin if has_plugin else [need("docker-compose")]), "config", cwd=tmp_path)
    return yaml.safe_load(config)["services"]


def test_secrets_are_private_and_made_once(tmp_path):
    first = make_secrets(tmp_path)
    assert len({line.partition("=")[2] for line in first.splitlines()}) == 4
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert make_secrets(tmp_path) == first


def test_only_the_proxy_is_published_and_the_sandbox_stands_apart(services):
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    assert services["perdure"]["deploy"]["replicas"] == len(REPLICAS)
    assert services["perdure"]["environment"]["OPENAI_API_KEY"] == "provider-secret"
    assert len(services["perdure"]["environment"]["PERDURE_METRICS_TOKEN"]) >= 16
    assert list(services["sandbox"]["environment"]) == ["SANDBOX_AUTH_TOKEN"]
    assert not set(services["sandbox"]["networks"]) & set(services["postgres"]["networks"])


@pytest.mark.skipif(sys.platform != "linux", reason="The image is Linux.")
@pytest.mark.timeout(600)
def test_the_stack_serves_a_run_through_the_loss_of_its_replica(
    services, postgres_url, model, tmp_path
):
    need("bwrap")
    image = Image(tmp_path / "image")
    assert int(image.commands["USER"]) > 0
    port, sandbox_port, proxy_port = free_port(), free_port(), free_port()
    provider = {"api": "openai-chat", "base_url": model.url, "model": "test"}
    env = services["perdure"]["environment"] | {
        "PERDURE_DATABASE_URL": postgres_url,
        "PERDURE_PROVIDERS": json.dumps({"scripted": provider}),
        "PERDURE_LEASE_SECONDS": "2",
        "PORT": str(port),
    }
    env["SANDBOX_URL"] = env["SANDBOX_URL"].replace("sandbox:8100", f"127.0.0.1:{sandbox_port}")

    def start(command, health_check, address, env):
        places = {"0.0.0.0": address, "127.0.0.1": address}
        places |= {"8000": str(port), "8100": str(sandbox_port)}
        command, check = ([replaced(word, places) for word in c] for c in (command, health_check))
        options = {"cwd": image.folder, "env": image.env | env}
        process = stack.enter_context(subprocess.Popen(command, **options))
        stack.callback(process.kill)

        def healthy():
            assert process.poll() is None, "It exited; see the captured log."
            return not subprocess.call(check, stderr=subprocess.DEVNULL, **options)

        wait_for(healthy)
        return process

    with ExitStack() as stack:
        sandbox = services["sandbox"]
        check = sandbox["healthcheck"]["test"][1:]
        start(sandbox["command"], check, "127.0.0.1", sandbox["environment"])
        serve = json.loads(image.commands["CMD"])
        check = json.loads(image.commands["HEALTHCHECK"].partition("CMD")[2])
        first = start(serve, check, REPLICAS[0], env)
        places = {
            "listen 8000": f"listen 127.0.0.1:{proxy_port}",
            "127.0.0.11": stack.enter_context(name_server()),
            "perdure:8000": f"perdure:{port}",
        }
        block = replaced((ROOT / "deploy/nginx.conf").read_text(), places)
        anyone = stack.enter_context(nginx(block, proxy_port))
        assert anyone.get("/api/agents").status_code == 401
        make_key = ["perdure", "keys", "create", "me", "--admin"]
        me = anyone.as_user(run(*make_key, cwd=image.folder, env=image.env | env).strip())

        hold = Hold()
        model.reply(call("days_between", start="2027-01-15", end="2027-03-01"))
        model.reply("It is ", hold).reply("45 days.")
        with me.open("How many days?") as stream:
            stream.until("TEXT_MESSAGE_CONTENT")
        start(serve, check, REPLICAS[1], env)
        first.kill()
        events = me.events(stream.events.run_id)
        assert (events.outcome, events.results) == ("success", ["45"])
        assert events.text.endswith("45 days.")
