// How a stored agent has changed.

import { get, post } from "../../../console/static/api.js";
import { diff } from "../../../console/static/diff.js";
import { h } from "../../../console/static/dom.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { when } from "../../../console/static/format.js";
import { dialog } from "../../../console/static/forms.js";
import {
  badge,
  button,
  dotted,
  item,
  nothing,
  paged,
  region,
} from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
function versionsTab({ agent, route, edits, reloadPage }) {
  if (!agent.stored) {
    return nothing(
      "A file agent's version comes from its content, and is now ",
      h("code", agent.version),
      ". Its history is your repository's.",
    );
  }
  const text = async (version) =>
    version > 0 ? (await get(`${route}/versions/${version}`)).definition : "";
  /** @param {Api["AgentVersion"]} version */
  const row = ({ version, author, createdAt }) => {
    const changes = async () => diff(...(await Promise.all([text(Number(version) - 1), text(version)])));
    const compare = () => dialog(`Changes in version ${version}`, region(changes));
    const restore = () => post(`${route}/versions/${version}/restore`).then(reloadPage);
    return item(
      [h("strong", `Version ${version}`), version === agent.version && badge("active", "good")],
      dotted(author, when(createdAt)),
      edits && [
        version !== agent.version && button("Restore", restore, { kind: "quiet" }),
        button("Changes", compare),
      ],
    );
  };
  return paged(`${route}/versions`, {}, { row });
}

agentTabs.add({ name: "versions", order: 30, label: "Versions", show: versionsTab });
