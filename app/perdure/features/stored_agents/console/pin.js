// Keeping a thread on one version of its agent.

import { all, put, remove } from "../../../console/static/api.js";
import { path } from "../../../console/static/dom.js";
import { threadActions } from "../../../console/static/extensions.js";
import { ask, field } from "../../../console/static/forms.js";
import { iconButton, select } from "../../../console/static/widgets.js";

const ICON = "M9 4h6v6l3 4H6l3-4zM12 14v7";

/** @param {Api["AgentVersion"]} version */
function choice({ version, createdAt }, index) {
  const date = createdAt && new Date(createdAt).toLocaleDateString([], { dateStyle: "medium" });
  return /** @type {const} */ ([version, `Version ${version}, ${index ? `of ${date}` : "today's"}`]);
}

/** @param {ThreadContext} context */
function pinButton({ thread, route, changed }) {
  const choose = async () => {
    const versions = await all(path`agents/${thread.agent}/versions`);
    const choices = new Map([["", "Always the latest"], ...versions.map(choice)]);
    const control = select(choices, { name: "version", value: thread.pinnedVersion ?? "" });
    const help = "A pinned thread keeps its version when the agent is changed.";
    ask("Pin this thread", field("Version of the agent", control, help), "Save", ({ version }) =>
      (version ? put(`${route}/pin`, { version }) : remove(`${route}/pin`)).then(changed),
    );
  };
  return thread.level === "own" && iconButton("Pin this thread", ICON, choose);
}

threadActions.add({ name: "pin", order: 5, show: pinButton });
