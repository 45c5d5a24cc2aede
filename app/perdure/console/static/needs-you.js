// Everything that waits for this person.

import { get } from "./api.js";
import { h } from "./dom.js";
import { needCards, pages } from "./extensions.js";
import { when, words } from "./format.js";
import { interruptCard } from "./interrupts.js";
import { unknownOutcomeCard } from "./unknown-outcomes.js";
import { agentLink, empty, liveList, notice, page, threadLink } from "./widgets.js";

const needsCount = h("span.count");

/** @param {{items: unknown[], nextCursor?: string | null}} page */
function showCount({ items, nextCursor }) {
  needsCount.textContent = items.length ? `${items.length}${nextCursor ? "+" : ""}` : "";
}

export const recount = () => get("needs-you").then(showCount);

function nothingWaits() {
  const plurals = new Set(needCards.all.map(({ plural }) => plural));
  const kinds = new Intl.ListFormat("en-GB").format(plurals);
  return empty("bell", "Nothing needs you", `${words(kinds)} wait here.`);
}

/** @param {PageContext} context */
function needsPage({ me, signal }) {
  // A feature can be switched on after this tab has loaded the console.
  const row = (need) =>
    needCards.get(need.kind)?.show({ need, me, changed: list.reload }) ??
    notice("warn", "Something else needs you. Reload the page to see it.");
  const options = { row, container: h(".stack"), none: nothingWaits(), signal, onLoad: showCount };
  const list = liveList("needs-you", {}, options);
  return page("Needs you", null, null, list);
}

const whereFrom = ({ agent, threadId }) => [agentLink(agent), threadLink(threadId)];

/** @param {{need: Api["ApprovalNeed"], me: Api["Me"], changed(): unknown}} context */
function question({ need, me, changed }) {
  // An approver sees the call, and nothing else of its thread.
  const isOutsider = need.approvers && need.requester !== me.id && !me.admin;
  const context = [...(isOutsider ? [need.agent] : whereFrom(need)), when(need.createdAt)];
  return interruptCard(need, me, changed, context);
}

/** @param {{need: Api["UnknownOutcomeNeed"], changed(): unknown}} context */
const unknown = ({ need, changed }) =>
  unknownOutcomeCard(need, changed, [...whereFrom(need), when(need.createdAt)]);

needCards.add({ name: "approval", plural: "approvals", show: question });
needCards.add({ name: "question", plural: "questions", show: question });
needCards.add({ name: "action", plural: "unknown outcomes", show: question });
needCards.add({ name: "unknown", plural: "unknown outcomes", show: unknown });

pages.add({
  name: "needs-you",
  order: 20,
  label: "Needs you",
  symbol: "bell",
  counter: needsCount,
  show: needsPage,
});
