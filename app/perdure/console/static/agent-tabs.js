// The tabs that every agent has: its work, its instructions and its tools.

import { h } from "./dom.js";
import { agentSections, agentTabs } from "./extensions.js";
import { runTable } from "./runs.js";
import { empty, item, list, nothing, notice, section } from "./widgets.js";

/** @param {AgentContext} context */
async function latestRuns({ agent, signal }) {
  const table = await runTable({ agent: agent.id, limit: 10 }, { signal });
  return table && section("Runs", null, null, table);
}

/** @param {AgentContext} context */
function instructions({ agent }) {
  if (agent.stored) return null; // It has no file.
  return agent.instructions
    ? section(
        "Instructions",
        "To change them, edit the agent's file.",
        null,
        h("pre", agent.instructions),
      )
    : section("Instructions", null, null, nothing("Its instructions are in the project's files."));
}

/** For the names in a definition that lead nowhere. */
export const missingNotice = (names, noun) =>
  names.length > 0 &&
  notice("warn", `Its definition also names ${names.join(", ")}, but it has no such ${noun}.`);

/** `row` draws one tool, from its name. @param {Api["AgentProfile"]} agent */
export function toolsSection({ tools, missingTools }, row, help = "") {
  const none = ["It has no tools. Name some under ", h("code", "tools"), " in its definition."];
  return section("Tools", tools.length > 0 && help, null, list(tools.map(row), none), missingNotice(missingTools, "tool"));
}

agentTabs.add({
  name: "work",
  order: 10,
  label: "Work",
  none: () => empty("runs", "No work yet", "What it does, or is given to do, will be listed here."),
});
agentSections.add({ name: "runs", tab: "work", order: 90, show: latestRuns });

agentTabs.add({ name: "instructions", order: 20, label: "Instructions", show: instructions });

agentTabs.add({
  name: "tools",
  order: 40,
  label: "Tools",
  show: ({ agent }) => toolsSection(agent, (name) => item(h("code", name))),
});
