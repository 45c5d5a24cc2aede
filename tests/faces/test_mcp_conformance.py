"""The server scenarios of @modelcontextprotocol/conformance that apply to any server of tools.

The others call tools that only the suite's own sample server has, or need prompts or resources.
"""

import json
import subprocess

import pytest

from tests.capabilities.mcp.test_conformance import suite
from tests.support import TIMEOUT

BOTH = ["tools-list", "tools-call-error", "server-sse-multiple-streams", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": [*BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [*BOTH, "server-stateless", "http-header-validation", "caching"],
}
NOT_OURS = ("Not testable: server does not list the diagnostic tool", "prompts/", "resources/")


@pytest.mark.parametrize("version", SCENARIOS)
def test_the_scenarios_that_apply_pass(version, project, host, tmp_path):
    server = host(project({"agents/test_error_handling.md": "Be brief."}))
    options = ["--suite", "all", "--spec-version", version, "--output-dir", tmp_path]

    command = suite("server", "--url", f"{server.url}/mcp", *options)
    subprocess.run(command, capture_output=True, timeout=4 * TIMEOUT)

    for name in SCENARIOS[version]:
        [file] = tmp_path.glob(f"server-{name}-2*/checks.json")
        checks = json.loads(file.read_text())
        faults = [each for each in checks if each["status"] in ("FAILURE", "WARNING")]
        assert [f for f in faults if not f.get("errorMessage", "").startswith(NOT_OURS)] == []
        assert any(each["status"] == "SUCCESS" for each in checks), name
