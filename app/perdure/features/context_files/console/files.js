// The files that an agent can search and read.

import { get, post, remove, request } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { plural, when } from "../../../console/static/format.js";
import { ask, deleteButton, dialog, field, input } from "../../../console/static/forms.js";
import { button, dotted, item, nothing, paged, section } from "../../../console/static/widgets.js";

const KINDS = "Text, Markdown, HTML, PDF, Word, Excel or CSV.";

/** @param {AgentContext} context */
async function filesTab({ route, me, edits, reload }) {
  if (!edits) return nothing("Only someone who may edit this agent sees its context files.");
  const of = (name) => route + path`/files/${name}`;
  /** @param {Api["UploadedFile"] & Api["LinkedFolder"]} file */
  const row = (file) => {
    const view = async () => dialog(file.path, h("pre", (await get(of(file.path))).content));
    const loss = file.folder
      ? "The folder stays on the server."
      : "The agent can no longer read it.";
    return item(
      h("code", file.path),
      dotted(
        file.folder ? `Linked to ${file.folder}` : plural(file.size, "byte"),
        file.author,
        when(file.updatedAt),
      ),
      !file.folder && button("View", view),
      deleteButton(file.path, loss, () => remove(of(file.path)).then(reload)),
    );
  };
  const upload = () => {
    const chosen = input("files", { type: "file", multiple: true, required: true });
    ask(
      "Upload files",
      field("Files", chosen, `${KINDS} A file replaces one of the same name.`),
      "Upload",
      async () => {
        const files = [...(chosen.files ?? [])];
        const refusals = [];
        for (const file of files) {
          await request("PUT", of(file.name), { body: file }).catch(({ message }) =>
            refusals.push(message.startsWith(file.name) ? message : `${file.name}: ${message}`),
          );
        }
        await reload();
        const saved = `Saved ${files.length - refusals.length} of ${files.length}.`;
        if (refusals.length) throw new Error([saved, ...refusals].join("\n"));
      },
    );
  };
  const link = () => {
    const fields = [
      field(
        "Folder on the server",
        input("folder", { required: true }),
        "Absolute, or from the project's root. The agent reads it as it is at each call.",
      ),
      field("Name for the agent", input("path", { required: true, placeholder: "manual" })),
    ];
    ask("Link a folder", fields, "Link", (values) => post(`${route}/files`, values).then(reload));
  };
  const actions = [
    me.admin && button("Link a folder", link),
    button("Upload files", upload, { symbol: "plus" }),
  ];
  const files = await paged(
    `${route}/files`,
    {},
    { row, none: nothing("It has no context files.") },
  );
  return section(
    "Context files",
    "The agent can search and read these in every run.",
    actions,
    files,
  );
}

agentTabs.add({ name: "files", order: 60, label: "Files", show: filesTab });
