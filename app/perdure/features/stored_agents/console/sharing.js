// Who may use or edit a stored agent.

import { accessEditor } from "../../../console/static/access.js";
import { agentTabs } from "../../../console/static/extensions.js";
import { nothing, section } from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
function sharingTab({ agent, route }) {
  if (!agent.stored)
    return nothing(
      "This agent is a file of the project: everyone may use it, and nobody can edit it here.",
    );
  if (agent.level !== "own")
    return nothing(
      `${agent.creator} lets you ${agent.level} this agent. Only they or an admin can share it.`,
    );
  return section(
    "People",
    "Removing someone applies at once.",
    null,
    accessEditor(route, { use: "Can use", edit: "Can edit" }),
  );
}

agentTabs.add({ name: "sharing", order: 90, label: "Sharing", show: sharingTab });
