// Editing and deleting a stored agent.

import { get, put, remove } from "../../../console/static/api.js";
import { h } from "../../../console/static/dom.js";
import { agentActions, agentSections } from "../../../console/static/extensions.js";
import { deleteButton, editor, form } from "../../../console/static/forms.js";
import { revisable } from "../../../console/static/revisable.js";
import { notice, nothing, section, toast } from "../../../console/static/widgets.js";

const LOST = [
  "Its definition, with every version",
  "Its context files",
  "Everyone's memories with it, and the skills that it has learned",
  "Its sharing, overlays, connections and assignments of secrets",
];

/** @type {Api["SavedAgent"] | undefined} */
let lastSaved;

/** They are shown with the definition, for as long as it is that version. */
export const keepWarnings = (saved) => (lastSaved = saved);

/** @param {AgentContext} context */
function definitionEditor({ agent, route, reloadPage }) {
  if (!agent.stored) return null;
  if (agent.definition === null) {
    const why = nothing("Only its editors can read its instructions.");
    return section("Instructions", null, null, why);
  }
  const control = Object.assign(editor("definition", agent.definition), { ariaLabel: "Definition" });
  const text = revisable(`definition/${agent.id}`, control);
  const save = async ({ definition }) => {
    /** @type {Api["AgentProfile"]} */
    const latest = await get(route);
    text.requireSeen(latest.definition ?? "");
    const saved = keepWarnings(await put(route, { definition, baseVersion: latest.version }));
    text.saved();
    toast(`Saved as version ${saved.version}.`);
    await reloadPage();
  };
  const isIts = lastSaved?.id === agent.id && lastSaved.version === agent.version;
  const warnings = isIts && lastSaved?.warnings.map(({ message }) => notice("warn", message));
  const help =
    "The text of an agent file. Each save is a new version, which applies from the next run.";
  return section("Definition", help, null, warnings, form(text.element, "Save version", save));
}

/** @param {AgentContext} context */
function deleteAgent({ agent, route }) {
  const discard = async () => {
    await remove(route);
    location.hash = "#/agents";
  };
  const loss = [
    h("p", "These go with it, for everyone and for good:"),
    h("ul", LOST.map((each) => h("li", each))),
    h("p", "Its runs stop, and its tasks and automations cannot run. Its threads stay, to be read."),
  ];
  return agent.level === "own" && deleteButton("this agent", loss, discard);
}

agentSections.add({ name: "definition", tab: "instructions", order: 10, show: definitionEditor });
agentActions.add({ name: "delete", show: deleteAgent });
