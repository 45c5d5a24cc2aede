// The form for a new stored agent.

import { all, get, post } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentCreators, agentTabs } from "../../../console/static/extensions.js";
import { ask, checkbox, drafted, editor, field, input } from "../../../console/static/forms.js";
import { button, notice } from "../../../console/static/widgets.js";
import { keepWarnings } from "./definition.js";

const FILE = /^\s*(---[ \t]*\n[^]*?\n---[ \t]*(?:\n[^]*)?)$/;
const FENCED = /^\s*(`{3,})\w*\n([^]*)\n\1\s*$/; // As it is copied from a chat or a manual.
const fileIn = (text) => (text.match(FENCED)?.[2] ?? text).match(FILE)?.[1];
const SEARCHED_FROM = 8; // A longer list of choices gets a box to search it.

/** @param {Api["Choice"][]} choices */
function picker(name, legend, choices, none) {
  const boxes = choices.map(({ name: value, description }) =>
    checkbox(name, [h("code", value), h("small.muted.clip", description)], { value }),
  );
  const label = `Search ${name}`;
  const search = h("input", { type: "search", ariaLabel: label, placeholder: label });
  search.onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  search.oninput = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const box of boxes)
      box.hidden = !box.control.checked && !box.textContent.toLowerCase().includes(wanted);
  };
  const content = boxes.length ? h(".choices", boxes) : h("small.muted", none);
  return h("fieldset.picker", h("legend", legend), boxes.length > SEARCHED_FROM && search, content);
}

/** A feature has its tab while it is on. */
async function tenantsSkills() {
  const stored = agentTabs.get("skills") ? await all("skills") : [];
  return stored.map(({ id, description }) => ({ name: `stored:${id}`, description }));
}

/** A JSON value is a YAML value, whatever is in it. */
function definitionOf({ name, description, model, remote = "", remember, instructions }, data) {
  const keys = {
    name: name.trim(),
    description: description.trim(),
    model: model.trim(),
    tools: [...data.getAll("tools"), ...remote.split(/[\s,]+/).filter(Boolean)],
    remember: Boolean(remember),
  };
  const given = Object.entries(keys).filter(([, value]) => value === true || (value && value.length));
  // Without the key, it would have every skill.
  const skills = data.getAll("skills");
  const lines = [...given, ["skills", skills.length > 0 && skills]].map(
    ([key, value]) => `${key}: ${JSON.stringify(value)}`,
  );
  return ["---", ...lines, "---", instructions].join("\n");
}

async function newAgent() {
  const [choices, stored] = await Promise.all([get("agent-choices"), tenantsSkills()]);
  const id = input("id", { required: true, placeholder: "support" });
  const instructions = editor("instructions", "", 7);
  const asFile = notice("plain", "This is an agent's file. It is saved as it is, with its own settings.");
  const settings = h(
    ".stack",
    h(
      ".fields",
      field("Name", input("name")),
      field("Model", input("model", { placeholder: "The server's default" })),
    ),
    field("Description", input("description")),
    picker("tools", "Tools", choices.tools, "None is open to you."),
    choices.hasMcpServers && field("Tools of MCP servers", input("remote"), "Names, with commas between."),
    agentTabs.get("skills") &&
      picker("skills", "Skills", [...choices.skills, ...stored], "None is open to you."),
    agentTabs.get("memories") && checkbox("remember", "Remember what it learns from each person"),
  );
  const showMode = () => {
    const file = fileIn(instructions.value);
    [settings.hidden, asFile.hidden] = [Boolean(file), !file];
    const name = file?.split("\n---")[0].match(/^name: *(.+)/m)?.[1] ?? "";
    id.value ||= name.toLowerCase().match(/[a-z\d]+/g)?.join("-") ?? "";
  };
  instructions.oninput = showMode;
  showMode();
  const fields = drafted(
    "new-agent",
    field("Id", id),
    field("Instructions", instructions, "Or paste the whole of an agent's file."),
    asFile,
    settings,
  );
  ask("New agent", fields, "Create agent", async (values, data) => {
    const definition = fileIn(values.instructions) ?? definitionOf(values, data);
    const saved = await post("agents", { id: values.id.trim(), definition });
    keepWarnings(saved);
    location.hash = path`#/agents/${saved.id}/instructions`;
  });
}

agentCreators.add({
  name: "new",
  show: () => button("New agent", newAgent, { kind: "primary", symbol: "plus" }),
});
