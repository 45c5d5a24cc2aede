// Everything that waits for this person.

import { get, poll } from "./api.js";
import { fill, h, keepFocus } from "./dom.js";
import { when } from "./format.js";
import { interruptCard } from "./interrupts.js";
import { taskRow, versionOf } from "./tasks.js";
import { unknownOutcomeCard } from "./unknown.js";
import { agentLink, empty, page, paged, threadLink } from "./widgets.js";

/** The number beside "Needs you". */
export const needsCount = h("span.count");

export async function recount() {
  const { items, nextCursor } = await get("needs-you");
  needsCount.textContent = items.length ? `${items.length}${nextCursor ? "+" : ""}` : "";
  return items;
}

export async function needsPage({ me, signal }) {
  const list = h(".stack");
  let [cards, listed] = [new Map()];

  function card(need) {
    if (need.kind === "check" || need.kind === "stuck")
      return h(".card", taskRow(need, me, refresh));
    const context = [agentLink(need.agent), threadLink(need.threadId), when(need.createdAt)];
    return need.kind === "unknown"
      ? unknownOutcomeCard(need, refresh, context)
      : interruptCard(need, refresh, context);
  }

  // A card that stays is the same element, so a half-written answer survives.
  async function refresh() {
    const now = (await recount()).map(versionOf).join();
    if (now === listed) return;
    const [earlier, kept] = [cards, new Map()];
    const row = (need) => {
      const version = versionOf(need);
      return kept.set(version, earlier.get(version) ?? card(need)).get(version);
    };
    const none = empty(
      "bell",
      "Nothing needs you",
      "Approvals, questions, unknown outcomes, results to check and stuck tasks wait here.",
    );
    const refocus = keepFocus();
    fill(list, await paged("needs-you", {}, { row, container: h(".stack"), none }));
    refocus();
    [cards, listed] = [kept, now];
  }

  await refresh();
  poll(4000, signal, refresh);
  return page("Needs you", null, null, list);
}
