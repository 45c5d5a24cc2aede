// The agents that an agent can call.

import { agentSections, nestingTools } from "../../../console/static/extensions.js";
import { agentLink, item, list, section } from "../../../console/static/widgets.js";

/** @param {AgentContext} context */
const delegates = ({ agent }) =>
  agent.delegates.length > 0 &&
  section("Delegates", null, null, list(agent.delegates.map((id) => item(agentLink(id)))));

agentSections.add({ name: "delegates", tab: "tools", order: 10, show: delegates });
nestingTools.add({ name: "delegates", matches: (tool) => /^(agent_|spawn_agent$)/.test(tool) });
