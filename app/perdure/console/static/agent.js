// One agent, tab by tab.

import { get } from "./api.js";
import { h, icon, path } from "./dom.js";
import { agentActions, agentSections, agentTabs } from "./extensions.js";
import { problems } from "./problems.js";
import { dotted, page, region } from "./widgets.js";

/** @param {Api["AgentSummary"]} agent */
export const origin = (agent) => (agent.stored ? `Version ${agent.version}` : "Project file");

async function contentOf(tab, context) {
  const parts = [tab, ...agentSections.all.filter((each) => each.tab === tab.name)];
  const shown = await Promise.all(parts.map(({ show }) => show?.(context)));
  return shown.some(Boolean) ? shown : tab.none?.();
}

/** @param {PageContext} context */
export async function agentPage({ id, tab, me, signal, reload: reloadPage }) {
  const route = path`agents/${id}`;
  /** @type {[Api["AgentProfile"], unknown]} */
  const [agent, wrong] = await Promise.all([get(route), problems(me, id)]);
  const current = agentTabs.get(tab) ?? agentTabs.all[0];
  const link = ({ name, label }) =>
    h("a", { href: `#/${route}/${name}`, ariaCurrent: name === current.name ? "page" : null }, label);
  const edits = me.admin || agent.level !== "use";
  let drawing = new AbortController();
  const content = region((reload) => {
    drawing.abort();
    drawing = new AbortController();
    const untilRedrawn = AbortSignal.any([signal, drawing.signal]);
    return contentOf(current, { agent, route, me, edits, signal: untilRedrawn, reload, reloadPage });
  });
  const actions = [
    agentActions.show({ agent, route }),
    h("a.button.primary", { href: path`#/chat?agent=${id}` }, icon("chat"), "Chat"),
  ];
  const about = [
    agent.description,
    dotted(h("code", agent.id), agent.model, origin(agent), agent.creator),
  ];
  const tabs = h("nav.tabs", { ariaLabel: "Agent" }, agentTabs.all.map(link));
  return page(agent.name, about, actions, wrong, tabs, content);
}
