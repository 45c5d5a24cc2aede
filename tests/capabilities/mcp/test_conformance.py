"""The client scenarios of @modelcontextprotocol/conformance, with Perdure itself as the client.

The suite starts a command for each scenario. Ours only reports the scenario and waits, so that one
server, with an agent for each, can play them all.
"""

import json
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from perdure.models.formats import writer
from tests.capabilities.mcp.test_reference_server import LOOPBACK
from tests.support import TIMEOUT, call, wait_for
from tests.support.system import npm_installed

REPORT = """
printf '%s\\n' "$MCP_CONFORMANCE_SCENARIO" "$1" "${MCP_CONFORMANCE_CONTEXT:-{\\}}" > $$.draft
mv $$.draft $$.scenario
until [ -e played ] || ! kill -0 $PPID; do sleep 2; done
"""
SUITES = {
    "2025-03-26": ["--suite", "backcompat"],
    "2025-11-25": ["--suite", "all", "--spec-version", "2025-11-25"],
    "2026-07-28": ["--suite", "all", "--spec-version", "2026-07-28"],
}
CLIENT_METADATA_URL = "https://conformance-test.local/client-metadata.json"  # Never fetched.


def suite(*arguments):
    modules = npm_installed(Path(__file__).parent / "conformance/package.json") / "node_modules"
    node = next(modules.glob("node-*/bin/node"))
    script = modules / "@modelcontextprotocol/conformance/dist/index.js"
    return [node, "--import", LOOPBACK, script, *arguments]


@pytest.fixture
def schemas(monkeypatch):
    """Tools' schemas as they reach a provider's adapter, which then writes out their `$ref`s."""
    seen, portable = [], writer.portable
    monkeypatch.setattr(writer, "portable", lambda s: seen.append(json.loads(s)) or portable(s))
    return seen


def definition(url, context, browser):
    server = {"url": url}
    if "client_secret" in context:  # Whoever registered a client knows with whom.
        about = browser.get(url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")).json()
        server["auth"] = {key: context[key] for key in ("client_id", "client_secret")}
        server["auth"]["issuer"] = about["authorization_servers"][0]
    keys = {"tools": ["s/*"], "mcp-servers": {"s": server}}
    return f"---\n{json.dumps(keys)}\n---\nUse your tools."


def user_of(context, schemas):
    """A model that signs in if it must, and then calls each of its tools once."""
    given = {f"s__{each['name']}": each["arguments"] for each in context.get("toolCalls", ())}

    def script(request):
        made = [c["function"]["name"] for m in request.messages for c in m.get("tool_calls", ())]
        tools = {
            each["function"]["name"]: each["function"] for each in request.body.get("tools", ())
        }
        if (name := next((name for name in tools if name not in made), None)) is None:
            return "Done."
        schema = tools[name]["parameters"]
        kinds = {key: schema["properties"][key].get("type") for key in schema.get("required", ())}
        examples = {key: {"string": "a", "object": {}}.get(kind, 1) for key, kind in kinds.items()}
        if name == "s__json_schema_echo":  # It wants the other tool's schema back.
            examples = {"schema": next(each for each in schemas if "$defs" in each)}
        arguments = given.get(name, examples)
        return call(name, {key: value for key, value in arguments.items() if value is not None})

    return script


def play(server, browser, agent):
    """As a person who follows each link and agrees to each form."""
    events = server.chat(agent=agent)
    while events.outcome == "interrupt":
        asked = events.interrupts[0]
        if url := asked["metadata"].get("url"):
            if not browser.get(url, follow_redirects=True).is_success:
                return
            answer = "Continue"
        else:
            answer = dict.fromkeys(
                asked["responseSchema"]["properties"]["answer"]["required"], True
            )
        events = server.resume(events, {"answer": answer}, agent)
    assert events.outcome == "success"


@pytest.mark.parametrize("version", SUITES)
def test_every_client_scenario_of_a_released_specification(
    version, schemas, project, host, model, tmp_path
):
    (tmp_path / "report.sh").write_text(REPORT)
    with ExitStack() as stack, (tmp_path / "log").open("w") as log:
        command = suite(
            "client", "--timeout", "600000", "--command", "sh report.sh", *SUITES[version]
        )
        process = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
        stack.callback(stack.enter_context(process).kill)
        stack.callback((tmp_path / "played").touch)
        started = wait_for(lambda: re.search(r"\((\d+) scenarios", (tmp_path / "log").read_text()))
        wait_for(lambda: len([*tmp_path.glob("*.scenario")]) == int(started[1]))
        browser = stack.enter_context(httpx.Client(verify=False))
        scenarios = {}
        for file in tmp_path.glob("*.scenario"):
            name, url, context = file.read_text().splitlines()
            scenarios[name.replace("/", "-")] = url, json.loads(context)
        files = {
            f"agents/{name}.md": definition(*each, browser) for name, each in scenarios.items()
        }
        server = host(project(files), mcp_client_metadata_url=CLIENT_METADATA_URL)
        for name, (_, context) in sorted(scenarios.items()):
            schemas.clear()
            model.script = user_of(context, schemas)
            play(server, browser, name)
        server.stop()
        (tmp_path / "played").touch()
        status = process.wait(TIMEOUT)
    summary = (tmp_path / "log").read_text()
    assert status == 0 and summary.count("\n✓ ") == len(scenarios), summary[-8000:]
