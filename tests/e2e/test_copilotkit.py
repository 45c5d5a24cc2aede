"""The CopilotKit recipe in docs/clients.md, as it is printed there."""

import json
import os
import re

from tests.support import ROOT, need, write_files
from tests.support.system import npm_installed, run

SCENARIO = """
import { createCopilotRuntimeHandler } from "@copilotkit/runtime/v2";
import { runtime } from "./copilot-runtime.mjs";

const handle = createCopilotRuntimeHandler({ runtime, basePath: "/copilot" });

async function post(action, key, messages = []) {
  const input = { threadId: "t", runId: crypto.randomUUID(), messages, tools: [], context: [] };
  const response = await handle(new Request(`http://localhost/copilot/agent/default/${action}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ ...input, state: {}, forwardedProps: {} }),
  }));
  return response.text();
}

const seen = { live: await post("run", "ann@acme", [{ id: "m", role: "user", content: "Hi" }]) };
for (const key of ["ann@acme", "ann@other", "bob@acme", ""]) seen[key] = await post("connect", key);
console.log(JSON.stringify(seen));
"""


def test_a_chat_is_replayed_to_its_owner_alone(project, host, model, tmp_path):
    node, page = need("node"), (ROOT / "docs/clients.md").read_text()
    files = dict(re.findall(r'title="(\S+.mjs)"\n(.*?)```', page, re.DOTALL))
    folder = write_files(tmp_path / "app", files | {"main.mjs": SCENARIO})
    installed = npm_installed(ROOT / "tests/support/copilotkit/package.json")
    (folder / "node_modules").symlink_to(installed / "node_modules")
    server = host(project(), users=True)
    model.reply("Your PIN is 4711.")

    env = os.environ | {"PERDURE_URL": server.url, "COPILOTKIT_TELEMETRY_DISABLED": "true"}
    seen = json.loads(run(node, "main.mjs", cwd=folder, env=env).splitlines()[-1])

    assert [who for who, sent in seen.items() if "Your PIN" in sent] == ["live", "ann@acme"]
