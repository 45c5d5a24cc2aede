// What an agent is told, and how that has changed.

import { showWarnings } from "./agents.js";
import { get, post, put, requireUnchanged } from "./api.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { dialog, editor, form, textarea } from "./forms.js";
import { badge, button, dotted, item, nothing, paged, region, section, toast } from "./widgets.js";

export async function instructionsTab({ agent, route, me, reloadPage }) {
  const overlays = await Promise.all([
    me.admin &&
      overlay(
        route,
        "tenant",
        "For everyone",
        "Follows the agent's instructions in every run in this tenant.",
      ),
    overlay(route, "user", "For you", "Follows the agent's instructions in your own runs."),
  ]);
  if (agent.definition === null) {
    const why = agent.stored
      ? "Only its editors can read its instructions."
      : "Its instructions are in the project's files.";
    const own = agent.instructions ? h("pre", agent.instructions) : nothing(why);
    return [
      section(
        "Instructions",
        agent.instructions && "To change them, edit the agent's file.",
        null,
        own,
      ),
      overlays,
    ];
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
  return [section("Definition", help, null, form(text, "Save version", save)), overlays];
}

async function overlay(route, scope, title, help) {
  const address = `${route}/overlays/${scope}`;
  let seen = await get(address);
  const text = textarea("instructions", { value: seen.instructions, rows: 3, ariaLabel: title });
  const save = async (values) => {
    await requireUnchanged(address, seen);
    await put(address, values);
    seen = await get(address);
    toast("Saved.");
  };
  return section(title, help, null, form(text, "Save", save, { kind: "plain" }));
}

export function versionsTab({ agent, route, edits, reloadPage }) {
  if (!agent.stored) {
    return nothing(
      "A file agent's version comes from its content, and is now ",
      h("code", agent.version),
      ". Its history is your repository's.",
    );
  }
  const text = async (version) =>
    version > 0 ? (await get(`${route}/versions/${version}`)).definition : "";
  const row = ({ version, author, createdAt }) => {
    const changes = async () => diff(...(await Promise.all([text(version - 1), text(version)])));
    const compare = () => dialog(`Changes in version ${version}`, region(changes));
    const restore = () => post(`${route}/versions/${version}/restore`).then(reloadPage);
    return item(
      [h("strong", `Version ${version}`), version === agent.version && badge("active")],
      dotted(author, when(createdAt)),
      edits && [
        version !== agent.version && button("Restore", restore, { kind: "quiet" }),
        button("Changes", compare),
      ],
    );
  };
  return paged(`${route}/versions`, {}, { row });
}
