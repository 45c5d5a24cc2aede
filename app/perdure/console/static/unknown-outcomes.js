// The card on which a person says whether a call that was cut short took effect.

import { post } from "./api.js";
import { hesitate } from "./click-guard.js";
import { h, icon, path } from "./dom.js";
import { button, dotted } from "./widgets.js";

/** @param {Api["UnknownOutcome"]} call */
export function unknownOutcomeCard(call, settled, context = []) {
  const settle = (happened) =>
    post(path`unknown-outcomes/${call.id}`, { happened }).finally(settled);
  const title = `Did ${call.tool} happen?`;
  const card = h(
    ".interrupt.card",
    { role: "group", ariaLabel: title },
    h("h2", icon("alert"), h("span", title)),
    dotted(...context),
    h(
      "p.muted",
      "This call was cut short, and may have taken effect. Check before you answer. ",
      "Until then, the tool asks before it runs on this thread.",
    ),
    h("pre", { tabIndex: 0 }, JSON.stringify(call.arguments, null, 2)),
    h(
      ".row.end",
      button("It did not happen", () => settle(false)),
      button("It happened", () => settle(true)),
    ),
  );
  return hesitate(card);
}
