// Making, editing and deleting a stored agent.

import { post, put, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentActions, agentCreators, agentSections } from "../../../console/static/extensions.js";
import { ask, deleteButton, editor, field, form, input } from "../../../console/static/forms.js";
import { button, nothing, section, toast } from "../../../console/static/widgets.js";

const showWarnings = ({ warnings }) => warnings.forEach(({ message }) => toast(message, "bad"));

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

function definitionEditor({ agent, route, reloadPage }) {
  if (!agent.stored) return null;
  if (agent.definition === null) {
    const why = nothing("Only its editors can read its instructions.");
    return section("Instructions", null, null, why);
  }
  const save = async ({ definition }) => {
    const saved = await put(route, { definition, baseVersion: agent.version });
    toast(`Saved as version ${saved.version}.`);
    showWarnings(saved);
    await reloadPage();
  };
  const text = Object.assign(editor("definition", agent.definition), { ariaLabel: "Definition" });
  const help =
    "The text of an agent file. Each save is a new version, which applies from the next run.";
  return section("Definition", help, null, form(text, "Save version", save));
}

function deleteAgent({ agent, route }) {
  const discard = async () => {
    await remove(route);
    location.hash = "#/agents";
  };
  const loss = "Its versions and sharing go with it, and its runs stop. Its threads stay.";
  return agent.level === "own" && deleteButton("this agent", loss, discard);
}

agentCreators.add({
  name: "new",
  show: () => button("New agent", newAgent, { kind: "primary", symbol: "plus" }),
});
agentSections.add({ name: "definition", tab: "instructions", order: 10, show: definitionEditor });
agentActions.add({ name: "delete", show: deleteAgent });
