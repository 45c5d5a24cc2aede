"""@modelcontextprotocol/server-everything, on both transports."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import call, free_port, need, wait_for
from tests.support.system import npm_installed

TOOLS = ["echo", "get-env", "get-tiny-image", "get-resource-reference", "get-resource-links"]
TOOLS += ["get-structured-content", "trigger-long-running-operation"]
# The server has no option for its address, and would listen on every interface.
LOOPBACK = """data:text/javascript,import net from "node:net";
const bind = net.Server.prototype._listen2;
net.Server.prototype._listen2 = function (address, port, family, ...rest) {
  return bind.call(this, "127.0.0.1", port, 4, ...rest); };"""


@pytest.fixture(scope="module")
def script():
    need("node")
    folder = npm_installed(Path(__file__).with_name("package.json"))
    return str(folder / "node_modules/@modelcontextprotocol/server-everything/dist/index.js")


class Everything(ExitStack):
    def __init__(self, script):
        super().__init__()
        self.script, self.port = script, free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    def restart(self):
        self.close()
        command = ["node", "--import", LOOPBACK, self.script, "streamableHttp"]
        env = {**os.environ, "PORT": str(self.port)}
        self.callback(self.enter_context(subprocess.Popen(command, env=env)).kill)
        wait_for(self.listens)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def check_every_kind_of_result(server, model):
    model.reply(
        call("ref__echo", message="héllo"),
        call("ref__get-structured-content", location="Chicago"),
        call("ref__get-resource-reference", resourceType="Blob", resourceId=2),
        call("ref__get-resource-links", count=2),
        call("ref__trigger-long-running-operation", duration=0.2, steps=2),
        call("ref__echo", message=5),
        call("ref__get-tiny-image"),
    )
    events = server.chat()
    assert events.outcome == "success" and not events.custom("perdure.warning")
    echo, weather, blob, links, _, invalid, _ = model.last.results
    assert echo == "Echo: héllo"
    assert "temperature" in json.loads(weather)
    assert "Resource 2: This is a base64 blob" in blob
    assert links.count("[A link to the resource demo://") == 2
    assert "did not run" in invalid
    assert "data:image/png;base64,iVBOR" in json.dumps(model.last.body)
    progress = events.of("ACTIVITY_SNAPSHOT")[0]["content"]
    assert (progress["progress"], progress["total"]) == (1, 2)


def test_over_stdio(script, agents, host, model, use, monkeypatch):
    monkeypatch.setenv("SERVER_SECRET", "unseen")
    ref = {"command": "node", "args": [script], "env": {"GIVEN": "a ${env:WORD}", "PORT": 80}}
    files = {".agents/mcp.json": json.dumps({"mcpServers": {"ref": ref}}), ".env": "WORD=word"}
    server = host(agents(files, assistant={"tools": TOOLS}))
    check_every_kind_of_result(server, model)
    env = json.loads(use(server, "ref__get-env"))
    assert (env["GIVEN"], env["PORT"]) == ("a word", "80")
    assert not {"SERVER_SECRET", "WORD"} & env.keys()


def test_over_http_and_across_a_restart(script, agents, host, model):
    with Everything(script) as everything:
        everything.restart()
        servers = [{"id": "ref", "transport": {"type": "http", "url": everything.url}}]
        tools = [*TOOLS, "toggle-simulated-logging"]
        server = host(agents(assistant={"tools": tools, "mcp-servers": servers}))
        check_every_kind_of_result(server, model)

        def restart_then_write(request):
            if request.results:
                return "OK"
            everything.restart()
            return call("ref__toggle-simulated-logging")

        model.script = restart_then_write
        assert server.chat().results[0].startswith("Started simulated")
        server.stop()
