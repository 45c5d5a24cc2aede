// Everything that waits for this person.

import { get, poll } from "./api.js";
import { fill, h, keepFocus } from "./dom.js";
import { needCards, pages } from "./extensions.js";
import { when, words } from "./format.js";
import { interruptCard } from "./interrupts.js";
import { unknownOutcomeCard } from "./unknown-outcomes.js";
import { agentLink, empty, notice, page, paged, threadLink } from "./widgets.js";

const needsCount = h("span.count");

export async function recount() {
  const { items, nextCursor } = await get("needs-you");
  needsCount.textContent = items.length ? `${items.length}${nextCursor ? "+" : ""}` : "";
  return items;
}

const versionOf = (need) =>
  `${need.kind}/${needCards.get(need.kind)?.versionOf?.(need) ?? need.id}`;

function nothingWaits() {
  const kinds = new Intl.ListFormat("en-GB").format(needCards.all.map(({ plural }) => plural));
  return empty("bell", "Nothing needs you", `${words(kinds)} wait here.`);
}

async function needsPage({ me, signal }) {
  const list = h(".stack");
  let [cards, listed] = [new Map()];

  // A feature can be switched on after this tab has loaded the console.
  const card = (need) =>
    needCards.get(need.kind)?.show({ need, me, changed: refresh }) ??
    notice("warn", "Something else needs you. Reload the page to see it.");

  // A card that stays is the same element, so a half-written answer survives.
  async function refresh() {
    const now = (await recount()).map(versionOf).join();
    if (now === listed) return;
    const [earlier, kept] = [cards, new Map()];
    const row = (need) => {
      const version = versionOf(need);
      return kept.set(version, earlier.get(version) ?? card(need)).get(version);
    };
    const none = nothingWaits();
    const refocus = keepFocus();
    fill(list, await paged("needs-you", {}, { row, container: h(".stack"), none }));
    refocus();
    [cards, listed] = [kept, now];
  }

  await refresh();
  poll(4000, signal, refresh);
  return page("Needs you", null, null, list);
}

for (const [name, plural, card] of [
  ["approval", "approvals", interruptCard],
  ["question", "questions", interruptCard],
  ["unknown", "unknown outcomes", unknownOutcomeCard],
]) {
  const show = ({ need, changed }) =>
    card(need, changed, [agentLink(need.agent), threadLink(need.threadId), when(need.createdAt)]);
  needCards.add({ name, plural, show });
}

pages.add({
  name: "needs-you",
  order: 20,
  label: "Needs you",
  symbol: "bell",
  counter: needsCount,
  show: needsPage,
});
