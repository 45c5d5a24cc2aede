// Text as the server renders and sanitises it. Until then, or if that fails, it is plain text.

import { pause, post } from "./api.js";
import { h } from "./dom.js";

const RULES = { createHTML: (html) => html };
const policy = window.trustedTypes?.createPolicy("markdown", RULES) ?? RULES;
const MAX_CHARACTERS = 100_000; // The route's limit.

/** An element whose `show(text)` may be called for every delta. */
export function markdown(initial = "") {
  const element = h(".markdown");
  let [wanted, shown, busy] = ["", "", false];

  function showPlain() {
    element.classList.add("plain");
    element.textContent = wanted;
  }

  async function catchUp() {
    busy = true;
    while (shown !== wanted) {
      shown = wanted;
      try {
        if (shown.length > MAX_CHARACTERS) throw new RangeError();
        const { html } = await post("render", { markdown: shown });
        element.innerHTML = policy.createHTML(html);
        element.classList.remove("plain");
      } catch {
        showPlain();
      }
      await pause(100 + shown.length / 20); // Longer text is rendered less often.
    }
    busy = false;
  }

  element.show = (text) => {
    if (text === wanted) return;
    wanted = text;
    if (!shown) showPlain();
    if (!busy) catchUp();
  };
  element.show(initial);
  return element;
}
