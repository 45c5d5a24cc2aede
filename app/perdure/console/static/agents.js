// The agents, a form for a new one, and what discovery found wrong.

import { all, post } from "./api.js";
import { h, path } from "./dom.js";
import { ask, editor, field, input } from "./forms.js";
import { button, dotted, empty, notice, page, section, toast } from "./widgets.js";

export const showWarnings = ({ warnings }) =>
  warnings.forEach(({ message }) => toast(message, "bad"));

/** Only `perdure dev` has any. With `agent`, those in its own files. */
export async function problems(me, agent) {
  const found = me.dev ? await all("debug/problems") : [];
  const isIts = ({ file }) =>
    file.split("/").some((part) => part === agent || part.startsWith(`${agent}.`));
  const shown = found
    .filter((problem) => !agent || isIts(problem))
    .map(({ file, line, level, message }) =>
      notice(level === "error" ? "bad" : "warn", h("code", `${file}:${line}`), h("p", message)),
    );
  return (
    shown.length > 0 && section("Problems", "A file with an error is not loaded.", null, shown)
  );
}

function newAgent() {
  const fields = [
    h(
      ".fields",
      field("Id", input("id", { required: true, placeholder: "support" })),
      field("Name", input("name")),
    ),
    field("Description", input("description")),
    field("Instructions", editor("instructions", "", 8)),
    h(
      ".fields",
      field("Model", input("model", { placeholder: "The server's default" })),
      field("Tools", input("tools"), "Names, with commas between."),
    ),
  ];
  ask("New agent", fields, "Create agent", async ({ id, instructions, ...keys }) => {
    // A JSON string is a YAML string, whatever is in it.
    const lines = Object.entries(keys).flatMap(([key, value]) =>
      value.trim() ? [`${key}: ${JSON.stringify(value.trim())}`] : [],
    );
    const saved = await post("agents", {
      id: id.trim(),
      definition: ["---", ...lines, "---", instructions].join("\n"),
    });
    showWarnings(saved);
    location.hash = path`#/agents/${saved.id}/instructions`;
  });
}

export const origin = (agent) => (agent.stored ? `Version ${agent.version}` : "Project file");

const tile = (agent) =>
  h(
    "a.tile.card.padded",
    { href: path`#/agents/${agent.id}` },
    h("h2", agent.name),
    h("p.muted", agent.description),
    dotted(agent.model, origin(agent)),
  );

export async function agentsPage({ me }) {
  const [agents, wrong] = await Promise.all([all("agents"), problems(me)]);
  const none = empty(
    "agent",
    "No agents yet",
    "Add a Markdown file to agents/, or create one here.",
  );
  const create = button("New agent", newAgent, { kind: "primary", symbol: "plus" });
  return page("Agents", null, create, wrong, agents.length ? h(".tiles", agents.map(tile)) : none);
}
