"""The subclass in docs/clients.md, as it is printed there."""

import json
import re
import subprocess

from tests.support import ROOT, Hold, need, wait_for, write_files
from tests.support.agui import HERE
from tests.support.system import npm_installed

SCENARIO = """
import { PerdureAgent } from "./perdure-agent.mjs";

const config = { url: process.argv[2], threadId: "a/thread" };
const texts = (agent) => console.log(JSON.stringify(agent.messages.map((m) => m.content)));
const agent = new PerdureAgent(config);
const say = (content, onTextMessageContentEvent) => {
  agent.addMessage({ id: content, role: "user", content });
  return agent.runAgent({}, { onTextMessageContentEvent });
};

await say("One", ({ event }) => console.log(JSON.stringify(event.delta)));
texts(agent);
const reloaded = new PerdureAgent(config);
await reloaded.connectAgent();
texts(reloaded);
await say("Two", () => agent.abortRun());
console.log(JSON.stringify(agent.runId));
"""


def test_it_reconnects_restores_and_cancels(project, serve, model, tmp_path):
    node, page = need("node"), (ROOT / "docs/clients.md").read_text()
    source = re.search(r'title="perdure-agent.mjs"\n(.*?)```', page, re.DOTALL)[1]
    folder = write_files(tmp_path / "page", {"perdure-agent.mjs": source, "main.mjs": SCENARIO})
    (folder / "node_modules").symlink_to(npm_installed(HERE / "package.json") / "node_modules")
    server = serve(project())
    model.reply("Hel", Hold()).reply("Hello").reply("Long", Hold())

    command = [node, "main.mjs", f"{server.url}/api/agents/assistant/ag-ui"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as client:
        assert json.loads(client.stdout.readline()) == "Hel"
        server.kill()
        server.start()
        redone, held, restored, run_id = map(json.loads, client.stdout)

    assert (redone, held, restored) == ("Hello", ["One", "Hello"], ["One", "Hello"])
    assert server.wait_for_run(run_id)["status"] == "cancelled"
    wait_for(lambda: model.requests[-1].aborted)
