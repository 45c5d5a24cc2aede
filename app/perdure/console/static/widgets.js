// The parts that pages are made of.

import { get, poll } from "./api.js";
import { fill, h, icon, keepFocus, path } from "./dom.js";
import { pages } from "./extensions.js";
import { words } from "./format.js";

export const toasts = h(".toasts", { role: "status" });

export function toast(message, tone = "plain") {
  const note = h(`.toast.${tone}`, { onclick: () => note.remove() }, message);
  toasts.append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 10_000 : 3000);
}

/** A button that waits for its action and reports its failure. With `bare`, only the icon shows. */
export function button(label, action, { kind = "plain", symbol, bare } = {}) {
  const element = h(`button.${kind}`, { type: "button" }, symbol && icon(symbol), !bare && label);
  if (bare) Object.assign(element, { ariaLabel: label, title: label }).classList.add("bare");
  element.onclick = async () => {
    if (element.ariaBusy) return; // Not `disabled`, which would drop the keyboard's focus.
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      toast(error.message, "bad");
    }
    element.ariaBusy = null;
  };
  return element;
}

export const iconButton = (label, symbol, action) =>
  button(label, action, { kind: "quiet", symbol, bare: true });

const TONES = {
  completed: "good",
  failed: "bad",
  interrupted: "warn",
  waiting_for_you: "warn",
  outcome_unknown: "warn",
  running: "busy",
};

/** `tone` is good, bad, warn, busy or plain. The statuses of runs and calls have their own. */
export const badge = (status, tone = TONES[status] ?? "plain") =>
  h(`span.badge.${tone}`, words(status));

export const notice = (tone, ...content) =>
  h(
    `.notice.${tone}`,
    { role: tone === "bad" ? "alert" : "status" },
    icon("alert"),
    h("div", content),
  );

export const empty = (symbol, title, help, ...actions) =>
  h(".empty", icon(symbol), h("h2", title), h("p", help), actions);

export function failure(error, retry) {
  const title = error.status === 404 ? "Not found" : "This could not be loaded";
  return empty("alert", title, error.message, button("Try again", retry));
}

export const page = (title, help, actions, ...content) =>
  h(
    ".page",
    h("header.heading", h("div", h("h1", title), help && h("p.muted", help)), h(".row", actions)),
    content,
  );

export const section = (title, help, actions, ...content) =>
  h(
    "section",
    h("header.heading", h("div", h("h2", title), help && h("p.muted", help)), h(".row", actions)),
    content,
  );

export const dotted = (...parts) =>
  h(
    ".dotted",
    parts.filter(Boolean).map((part) => h("span", part)),
  );

export const facts = (entries) =>
  h(
    "dl.facts.card",
    Object.entries(entries).map(
      ([name, value]) => value && h("div", h("dt", name), h("dd", value)),
    ),
  );

export const agentLink = (id) => h("a", { href: path`#/agents/${id}` }, id);
export const threadLink = (id, label = "Thread") => h("a", { href: path`#/chat/${id}` }, label);

/** Plain text where the feature that has the page is off. */
export const pageLink = (name, label) =>
  pages.get(name) ? h("a", { href: path`#/${name}` }, label) : label;

/** Shows what `load(reload)` gives, or why it failed. Only the latest load counts. */
export function region(load) {
  const element = h(".region", h(".loading", { role: "status", ariaLabel: "Loading" }));
  let latest = 0;
  element.reload = async () => {
    const turn = ++latest;
    const content = await load(element.reload).catch((error) => failure(error, element.reload));
    if (turn !== latest) return;
    const refocus = keepFocus();
    fill(element, content);
    refocus();
  };
  element.reload();
  return element;
}

/** The first page of a list as rows in `container`, with a button for each further page. */
export async function paged(route, query, { row, container = h(".list.card"), frame, none }) {
  let cursor;
  const more = button("Show more", next, { kind: "more" });
  async function next() {
    const { items, nextCursor } = await get(route, { ...query, cursor });
    for (const each of items) {
      const added = container.appendChild(row(each));
      if (each.id) added.dataset.key = each.id;
    }
    cursor = nextCursor;
    more.hidden = !cursor;
  }
  await next();
  return container.children.length ? [frame ?? container, more] : none;
}

/** A row of a list. */
export const item = (main, detail, ...actions) =>
  h(".item", h(".item-text", h(".item-main", main), detail), h(".row", actions));

/** `options` maps each value to its label. */
export function select(options, properties) {
  const choices = [...(options instanceof Map ? options : Object.entries(options))];
  return h(
    "select",
    properties,
    choices.map(([value, label]) => h("option", { value }, label)),
  );
}

export const agentChoices = (agents) => new Map(agents.map(({ id, name }) => [id, name]));

/** For a section with nothing in it. */
export const nothing = (...help) => h("p.nothing", help);

/** Rows that are all at hand, or `help` if there are none. */
export const list = (rows, ...help) => (rows.length ? h(".list.card", rows) : nothing(help));

/** Reloads a region whenever the first page of a list has changed. */
export async function reloadOnChange(element, route, signal) {
  let before;
  const look = async () => {
    const now = JSON.stringify(await get(route));
    if (before && now !== before) element.reload();
    before = now;
  };
  await look().catch(() => {});
  poll(3000, signal, look);
}
