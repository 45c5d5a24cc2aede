// The list of agents.

import { agentPage, origin } from "./agent.js";
import { all } from "./api.js";
import { h, path } from "./dom.js";
import { agentCreators, pages } from "./extensions.js";
import { problems } from "./problems.js";
import { dotted, empty, page } from "./widgets.js";

export function noAgents() {
  const creators = agentCreators.show();
  const help = `Add a Markdown file to agents/${creators.length ? ", or create one here" : ""}.`;
  return empty("agent", "No agents yet", help, creators);
}

/** @param {Api["AgentSummary"]} agent */
const tile = (agent) =>
  h(
    "a.tile.card.padded",
    { href: path`#/agents/${agent.id}` },
    h("h2", agent.name),
    h("p.muted", agent.description),
    dotted(agent.model, origin(agent)),
  );

/** @param {PageContext} context */
async function agentsPage({ me }) {
  const [agents, wrong] = await Promise.all([all("agents"), problems(me)]);
  return agents.length
    ? page("Agents", null, agentCreators.show(), wrong, h(".tiles", agents.map(tile)))
    : page("Agents", null, null, wrong, noAgents());
}

pages.add({
  name: "agents",
  order: 40,
  label: "Agents",
  symbol: "agent",
  show: agentsPage,
  showOne: agentPage,
});
