// A text that someone else may change while it is being edited here.

import { diff } from "./diff.js";
import { fill, h } from "./dom.js";
import { drafts } from "./drafts.js";
import { drafted, input } from "./forms.js";
import { notice } from "./widgets.js";

/**
 * `control` holds the text as it is stored now, and `content` is what shows it. The draft keeps
 * the text that it began from, so a change is noticed even after a reload.
 * @param {string} key @param {HTMLTextAreaElement} control @param {unknown} content
 */
export function revisable(key, control, content = control) {
  const stored = control.value;
  const [base, beside] = [input("base", { type: "hidden", value: stored }), h(".newer")];
  let shown;

  /** Gives whether there was anything new to show. */
  function showIfNewer(text) {
    const newer = text.replace(/\r\n?/g, "\n"); // As a text area has it.
    if (newer === base.value || newer === shown) return false;
    shown = newer;
    fill(
      beside,
      notice("warn", "This has changed since you began. Here is the newer version."),
      Object.assign(diff(base.value, newer), { tabIndex: 0 }),
    );
    return true;
  }

  const element = h(".revisable", drafted(key, content, base), beside);
  showIfNewer(stored);
  return {
    element,
    /** Call it before saving, with the text that is stored by then. */
    requireSeen(text) {
      if (showIfNewer(text))
        throw new Error("Nothing was saved. Take what you want from the newer version, and save again to replace it.");
    },
    saved: () => drafts.set(key, undefined),
  };
}
