import pytest

from perdure.core.settings import Settings
from perdure.features.stored_agents import untrusted
from perdure.project.agent_file import parse_agent
from tests.support import write_files
from tests.support.discovery import discover
from tests.teams.conftest import FILES

HOSTS = ["mcp.test", "one.test:8443", "*.wide.test"]
SETTINGS = Settings(fetch_allowed_hosts=HOSTS, disabled_tools=["Grep"], models={"m": "local/a/b"})


def server(text):
    return f"mcp-servers: [{{id: s, {text}}}]"


def headers(text):
    return server(f"url: 'https://mcp.test', headers: {{{text}}}")


REFUSED = {
    server("command: sh"): "start a process",
    "mcpServers: {s: {transport: {type: stdio, command: sh}, disabled: true}}": "start a process",
    "tools: [Bash]": "start a process",
    "tool-policy: {preloaded: [bash]}": "start a process",
    headers("a: '${env:HOME}'"): "environment",
    headers("a: '${HOME:-x}'"): "environment",
    headers("a: '${workspaceFolder}'"): "environment",
    server("url: 'https://mcp.test', auth: {token: '${env:KEY}'}"): "environment",
    server("url: 'https://mcp.test', auth: {scopes: [cloud]}"): "Google credentials",
    headers("Host: other.test"): "Host header",
    server("url: 'https://other.test'"): "reach other.test",
    server("url: 'https://mcp.test@other.test'"): "reach other.test",
    server("url: 'https://one.test'"): "reach one.test",
    server("url: 'https://a.wide.test'"): "reach a.wide.test",
    "dynamic-connections: {dynamic: true, allowed-hosts: [a.wide.test]}": "reach a.wide.test",
    "dynamic-connections: {dynamic: true, allowed-hosts: [mcp.test], approval: no}": "approval",
    "permissions: {mode: yolo}": "loosen",
    "permissions: {allow: [pay]}": "loosen",
    "permissions: {mode: allow, allow: ['*']}": "loosen",
    "permissions: {allow: ['write_file:a']}": "loosen",
    "permissions: {allow: [s__remote]}": "loosen",
    "permissions: {allow: [WebFetch]}": "loosen",
    "permissions: {allow: [create_agent]}": "loosen",
    "permissions: {allow: [create_automation]}": "loosen",
    "tools: [banker--wire]": "another agent's",
    "tools: {grep: true}": "disabled",
    "skills: [banker--audit]": "another agent's",
    "self-improvement: {external-dirs: [notes]}": "folders of the server",
    "model: local/model.gguf": "local model",
    "allowed-models: [local/c/d]": "local model",
}
ACCEPTED = [
    headers("a: '${vault:KEY}'"),
    server("url: 'https://ONE.test:8443/mcp'"),
    "mcp-servers: [of-the-project]",
    "dynamic-connections: {dynamic: true, allowed-hosts: ['*.wide.test', 'mcp.test:81']}",
    "permissions: {mode: allow, allow: [weather, 'Read:docs/*'], deny: ['*']}",
    "tools: [weather, pay, write_file]\nskills: [notes]",
    "tools: true\nself-improvement: true",
    "model: local/a/b",
]


@pytest.fixture(scope="module")
def reasons(tmp_path_factory):
    project = discover(write_files(tmp_path_factory.mktemp("untrusted"), FILES), SETTINGS)

    def reasons(frontmatter, settings=SETTINGS):
        agent = parse_agent(f"---\n{frontmatter}\n---\nHi.", "mine", settings).definition
        return [reason for reason, _ in untrusted.refusals(agent, project, settings)]

    return reasons


@pytest.mark.parametrize(("frontmatter", "expected"), REFUSED.items())
def test_what_a_stored_agent_cannot_do(reasons, frontmatter, expected):
    (reason,) = reasons(frontmatter)
    assert expected in reason


@pytest.mark.parametrize("frontmatter", ACCEPTED)
def test_what_it_can(reasons, frontmatter):
    assert reasons(frontmatter) == []


def test_bash_is_accepted_where_it_runs_in_the_sandbox(reasons):
    boxed = Settings(sandbox_url="http://sandbox.test", sandbox_auth_token="token")
    assert reasons("tools: [bash]", boxed) == []


def test_a_version_stops_running_once_the_server_forbids_it_and_can_be_mended(project, host, model):
    server = host(project(FILES))
    text = "---\ntools: [weather]\n---\nHi."
    server.json("POST", "/api/agents", {"id": "mine", "definition": text})
    server.stop()
    server.start(disabled_tools=["weather"])

    refused = server.post("/api/agents/mine/generate", json={"input": "Hi"}).json()
    assert (refused["code"], model.requests) == ("definition_refused", [])
    assert server.json("GET", "/api/agents/mine")["definition"] == text
    server.json("PUT", "/api/agents/mine", {"definition": "Hi."})
    assert server.post("/api/agents/mine/versions/1/restore").status_code == 422
    assert server.generate(agent="mine")["text"] == "OK"


def test_the_id_of_a_file_agent_that_has_gone_is_left_to_an_admin(project, host):
    server = host(folder := project(), users=True)
    server.generate()
    server.stop()
    (folder / "agents/assistant.md").unlink()
    server.start()
    body = {"id": "assistant", "definition": "Mine."}

    assert server.post("/api/agents", json=body).status_code == 409
    assert server.as_user("root@acme!").post("/api/agents", json=body).status_code == 201
