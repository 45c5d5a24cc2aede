// Text as the server renders and sanitises it. What it has not rendered yet is sketched here.

import { pause, post } from "./api.js";
import { fill, h } from "./dom.js";

const RULES = { createHTML: (html) => html };
const policy = window.trustedTypes?.createPolicy("markdown", RULES) ?? RULES;
const MAX_CHARACTERS = 100_000; // The route's limit.
const STREAMING_MILLISECONDS = 3000; // Between renderings of a text that is still growing.
const FENCE = /^ {0,3}```.*\n?/m;

/** Its paragraphs that are complete, short of a block of code that is still open. */
function settled(text) {
  let end = text.lastIndexOf("\n\n");
  while (end > 0 && text.slice(0, end).split(FENCE).length % 2 === 0)
    end = text.lastIndexOf("\n\n", text.lastIndexOf("```", end));
  return text.slice(0, Math.max(end, 0));
}

/** Code, headings and bold text, which are the most glaring when left as they were written. */
function sketch(text) {
  const inline = (part, index) => {
    if (index % 2 === 0) return part;
    return part[0] === "`" ? h("code", part.slice(1, -1)) : h("strong", part.replace(/^#+ |\*\*/g, ""));
  };
  const prose = (part) => h("p", part.trim().split(/(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,6} .*)/m).map(inline));
  return text.split(FENCE).map((part, index) => (index % 2 ? h("pre", { tabIndex: 0 }, part) : part.trim() && prose(part)));
}

/** An element whose `show(text, isGrowing)` may be called for every delta. */
export function markdown(initial = "") {
  const [whole, rest] = [h("div"), h(".sketch")];
  const element = h(".markdown", whole, rest);
  let [wanted, growing, rendered, tried, busy] = ["", false, "", "", false];
  let finished = new AbortController();

  function draw() {
    if (!wanted.startsWith(rendered)) {
      rendered = "";
      fill(whole);
    }
    fill(rest, sketch(wanted.slice(rendered.length)));
  }

  async function catchUp() {
    busy = true;
    do {
      if (growing) await pause(STREAMING_MILLISECONDS, finished.signal);
      const text = growing ? settled(wanted) : wanted;
      if (text === tried || text.length > MAX_CHARACTERS) break;
      tried = text;
      const made = await post("render", { markdown: text }).catch(() => null);
      if (!made) continue;
      whole.innerHTML = policy.createHTML(made.html);
      for (const wide of whole.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
      rendered = text;
      draw();
    } while (tried !== wanted);
    busy = false;
  }

  function show(text, isGrowing = false) {
    if (text === wanted && isGrowing === growing) return;
    if (isGrowing && !growing) finished = new AbortController();
    [wanted, growing] = [text, isGrowing];
    if (!growing) finished.abort();
    draw();
    if (!busy) catchUp();
  }

  show(initial);
  return Object.assign(element, { show });
}
