"""`PerdureAgent` in Node. The chat libraries' pages are in tests/browser/test_chat_uis.py."""

import json
import os
import re

import pytest

from tests.support import ROOT, Hold, call, free_port, need, think, wait_for
from tests.support.npm_package import app_with_package
from tests.support.system import run

pytestmark = pytest.mark.timeout(600)  # The first may have to install the libraries.

PRELUDE = """
import { once } from "node:events";
import net from "node:net";
import { PerdureAgent } from "@perdure/client";

const route = "/api/agents/assistant/ag-ui";
const perdure = `http://127.0.0.1:${process.env.PORT}`;
const agentOf = (config) => new PerdureAgent({ url: perdure + route, ...config });
const texts = (agent) => agent.messages.map((message) => message.content || "");
const post = (path, body) => fetch(perdure + path, { method: "POST", body: JSON.stringify(body) });
const report = (seen) => process.stdout.write(JSON.stringify(seen), () => process.exit());

function say(agent, content, subscriber) {
  agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
  return agent.runAgent({}, subscriber);
}

function until(agent, holds) {
  const check = (resolve) => () => void (holds() && resolve());
  return new Promise((resolve) => agent.subscribe({ onRunFinalized: check(resolve) }));
}

// A proxy that breaks the first connection after so many bytes of its answer.
async function breakingAfter(bytes, fault = (client) => client.end()) {
  let first = true;
  const proxy = net.createServer((client) => {
    const server = net.connect(process.env.PORT, "127.0.0.1");
    let left = first ? bytes : Infinity;
    first = false;
    client.on("error", () => {}).on("close", () => server.destroy()).pipe(server);
    server.on("data", (data) => {
      client.write(data.subarray(0, left));
      if ((left -= data.length) <= 0) server.destroy(), fault(client);
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}${route}`;
}
"""
LOOK_UP = """
from perdure import tool

@tool(effect="read")
def look_up() -> str:
    '''Look it up.'''
    return "Found"
"""
SLOW = """
from perdure import ToolContext, tool

@tool(effect="durable")
async def ship(ctx: ToolContext) -> str:
    '''Ship it.'''
    return await ctx.wait_for("shipped", timeout=600)
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return app_with_package(tmp_path_factory.mktemp("js"))


@pytest.fixture
def node(app):
    def evaluate(server, script):
        (app / "main.js").write_text(PRELUDE + script)
        env = os.environ | {"PORT": str(server.port), "DO_NOT_TRACK": "1"}
        return json.loads(run(need("node"), "main.js", cwd=app, env=env).splitlines()[-1])

    return evaluate


def with_tool(name, source):
    return {"agents/assistant.md": f"---\ntools: [{name}]\n---\nHelp.", "tools/a.py": source}


def test_a_run_and_a_restored_thread_are_whole_wherever_they_are_cut(project, host, model, node):
    server = host(project(with_tool("look_up", LOOK_UP)))
    steps = [[think("Hm"), "Lo", "oking", call("look_up")], ["Grüße ", "🙂"]]
    model.script = lambda request: steps[request.step]

    seen = node(
        server,
        """
        const cut = async (bytes) => {
          const threadId = `a/thread ${bytes}`;
          const running = agentOf({ threadId, url: await breakingAfter(bytes) });
          await say(running, "Hi");
          const restored = agentOf({ threadId, url: await breakingAfter(Math.ceil(bytes / 2)) });
          await restored.connectAgent();
          return [texts(running), texts(restored)];
        };
        const places = Array.from({ length: 16 }, (_, index) => 1 + index * 233);
        report((await Promise.all(places.map(cut))).flat());
        """,
    )

    assert seen == [["Hi", "Hm", "Looking", "Found", "Grüße 🙂"]] * 32
    assert len(model.requests) == 16 * len(steps)


def test_a_silent_connection_is_replaced(project, host, model, node):
    script = """
    const agent = agentOf({ url: await breakingAfter(400, () => {}), silenceSeconds: 0.5 });
    await say(agent, "Hi");
    report(texts(agent));
    """
    assert node(host(project()), script) == ["Hi", "OK"]


def test_stop_cancels_a_run_however_early_and_leaving_does_not(project, host, model, node):
    server = host(project())
    model.script = lambda request: ["Long", Hold()]

    outcome, stopped, left = node(
        server,
        """
        const [early, leaving] = [agentOf(), agentOf()];
        early.fetch = (url, init) => (url.endsWith(route) && early.abortRun(), fetch(url, init));
        let outcome;
        await say(early, "Hi", { onRunFinishedEvent: (ending) => void (outcome = ending.outcome) });
        await say(leaving, "Hi", { onTextMessageContentEvent: () => leaving.disconnect() });
        leaving.abortRun();
        report([outcome, early.runId, leaving.runId]);
        """,
    )

    assert (outcome, server.wait_for_run(stopped)["status"]) == ("cancelled", "cancelled")
    model.release_all()
    assert server.wait_for_run(left)["status"] == "completed"


def test_a_message_sent_while_another_answer_is_read_is_kept(project, host, model, node):
    server = host(project())
    model.reply("Long", Hold()).reply("Short")
    server.submit("One", threadId="t")
    wait_for(lambda: model.requests)

    script = """
    const agent = agentOf({ threadId: "t" });
    await new Promise((resolve) => agent.connectAgent({}, { onTextMessageContentEvent: resolve }));
    await say(agent, "Two");
    report([agent.isRunning, texts(agent).slice(-2)]);
    """
    assert node(server, script) == [False, ["Two", "Short"]]


def test_following_brings_a_late_result_and_loads_nothing_twice(project, host, model, node):
    server = host(project(with_tool("ship", SLOW)))
    model.script = lambda request: "Told." if request.results else call("ship")
    server.generate("Ship", threadId="t")

    shown, loads = node(
        server,
        """
        const agent = agentOf({ threadId: "t" });
        await agent.connectAgent();
        let loads = 0, opened;
        agent.subscribe({ onRunInitialized: () => void loads++ });
        agent.fetch = (url, init) => fetch(url, init).finally(() => opened());
        const watching = () => new Promise((resolve) => (opened = resolve));
        agent.follow();
        await watching();
        await post("/api/signals/shipped", "On its way");
        await until(agent, () => texts(agent).join().includes("On its way"));
        await watching();
        await post("/api/threads/t/inbox", { input: "Thanks" });
        await until(agent, () => texts(agent).at(-2) === "Thanks");
        report([texts(agent), loads]);
        """,
    )

    stored = server.json("GET", "/api/threads/t/messages")["items"]
    assert (shown, loads) == ([message.get("content") or "" for message in stored], 2)


def test_following_asks_again_after_an_answer_is_refused(project, host, model, node):
    server = host(project({"agents/assistant.md": "---\ntools: [ask_user]\n---\nHelp."}))
    model.reply(call("ask_user", question="Which?"))

    script = """
    const agent = agentOf();
    await say(agent, "Hi");
    agent.follow();
    const withoutPayload = { interruptId: agent.pendingInterrupts[0].id, status: "resolved" };
    await agent.runAgent({ resume: [withoutPayload] });
    agent.subscribe({ onRunFinishedEvent: ({ interrupts }) => report(interrupts[0].message) });
    """
    assert node(server, script) == "Which?"


def test_errors_name_their_cause(project, host, node):
    seen = node(
        host(project(), users=True),
        """
        console.error = () => {};
        const attempt = (config) =>
          (async () => say(agentOf(config), "Hi"))().catch((e) => [e.name, e.code ?? e.message]);
        const headers = { authorization: "Bearer ann" };
        report([
          await attempt({}),
          await attempt({ headers, url: `${perdure}/api/agents/nobody/ag-ui` }),
          await attempt({ url: "/api" }),
          await attempt({ url: `http://127.0.0.1:UNUSED${route}`, reconnectSeconds: 0.2 }),
        ]);
        """.replace("UNUSED", str(free_port())),
    )

    assert seen == [
        ["PerdureError", "unauthenticated"],
        ["PerdureError", "agent_not_found"],
        ["TypeError", 'url must end in /api/agents/{agent}/ag-ui, and is "/api".'],
        ["PerdureError", "unreachable"],
    ]


def test_copilotkit_without_its_runtime_opens_a_new_thread(project, host, node):
    script = """
    const { CopilotKitCore } = await import("@copilotkit/core");
    const [agent, errors] = [agentOf(), []];
    const copilotkit = new CopilotKitCore({ agents__unsafe_dev_only: { default: agent } });
    copilotkit.subscribe({ onError: ({ error }) => errors.push(error.message) });
    await copilotkit.connectAgent({ agent });
    agent.addMessage({ id: "m", role: "user", content: "Hi" });
    await copilotkit.runAgent({ agent });
    report([errors, texts(agent)]);
    """
    assert node(host(project()), script) == [[], ["Hi", "OK"]]


def test_the_manuals_agent_runs(project, host, model, app):
    server, page = host(project()), (ROOT / "docs/clients.md").read_text()
    source = re.search(r'title="hello.js"\n(.*?)```', page, re.DOTALL)[1]
    (app / "hello.js").write_text(source.replace("http://localhost:8000", server.url))
    model.reply("First.").reply("Second.")

    printed = [run(need("node"), "hello.js", cwd=app) for _ in range(2)]

    assert printed == ["First.\n", "Second.\n"]
    assert model.last.roles == ["user", "assistant", "user"]
