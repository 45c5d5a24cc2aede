// The MCP servers that an agent has added for this person.

import { all, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { agentSections } from "../../../console/static/extensions.js";
import { deleteButton } from "../../../console/static/forms.js";
import { dotted, item, list, section } from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
async function connections({ route, reload }) {
  /** @param {Api["Connection"]} connection */
  const row = ({ name, url }) =>
    item(
      h("code", name),
      dotted(url),
      deleteButton(name, "Your runs will no longer have its tools.", () =>
        remove(route + path`/connections/${name}`).then(reload),
      ),
    );
  const added = await all(`${route}/connections`);
  const help = "MCP servers that the agent has added for you.";
  return added.length > 0 && section("Your connections", help, null, list(added.map(row)));
}

agentSections.add({ name: "connections", tab: "tools", order: 20, show: connections });
