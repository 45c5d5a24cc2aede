// The parts that pages are made of.

import { firstItems, poll, server } from "./api.js";
import { arrange, fill, h, icon, keepFocus, path, withQuery } from "./dom.js";
import { pages } from "./extensions.js";
import { words } from "./format.js";
import { explained } from "./refusals.js";

export const toasts = h(".toasts", { role: "status" });

export function toast(message, tone = "plain") {
  const note = h(`.toast.${tone}`, { onclick: () => note.remove() }, message);
  toasts.append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 10_000 : 3000);
}

/**
 * A button that waits for its action and reports its failure. With `bare`, only the icon shows.
 * @param {any} label @param {() => unknown} action
 * @param {{kind?: string, symbol?: string, bare?: boolean}} [options]
 */
export function button(label, action, { kind = "plain", symbol, bare } = {}) {
  const element = h(`button.${kind}`, { type: "button" }, symbol && icon(symbol), !bare && label);
  if (bare) Object.assign(element, { ariaLabel: label, title: label }).classList.add("bare");
  element.onclick = async () => {
    if (element.ariaBusy) return; // Not `disabled`, which would drop the keyboard's focus.
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      toast(explained(error), "bad");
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
  waiting: "warn",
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
  const element = empty("alert", title, explained(error), button("Try again", retry));
  const whenBack = () => element.isConnected && retry();
  if (server.down) server.addEventListener("change", whenBack, { once: true });
  return element;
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
    h(".heading", h("div", h("h2", title), help && h("p.muted", help)), h(".row", actions)),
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

const loading = () => h(".loading", { role: "status", ariaLabel: "Loading" });

/** Shows what `load(reload)` gives, or why it failed. Only the latest load counts. */
export function region(load) {
  const element = h(".region", loading());
  let latest = 0;
  async function reload() {
    const turn = ++latest;
    let content;
    try {
      content = await load(reload);
    } catch (error) {
      content = failure(error, reload);
    }
    if (turn !== latest) return;
    const refocus = keepFocus();
    fill(element, content);
    refocus();
  }
  reload();
  return Object.assign(element, { reload });
}

const [PAGE_SIZE, MAX_PAGE_SIZE] = [50, 500];
const depths = new Map(); // How many rows were asked for, by address, so that a redraw cuts no list.

/**
 * @typedef {object} ListOptions
 * @property {(item: any) => HTMLElement} row
 * @property {HTMLElement} [container] Holds the rows.
 * @property {HTMLElement} [frame] Holds the container.
 * @property {unknown} [none] What an empty list shows, or a function that gives it.
 * @property {AbortSignal} [signal] Until this is given, the list keeps itself current.
 * @property {(page: {items: any[], nextCursor?: string}) => void} [onLoad]
 */

/**
 * A list with a button for more. `reload` reads again every row that is shown, and redraws only
 * those that have changed. `query` may be a function, for filters.
 * @param {string} route @param {object} query @param {ListOptions} options
 */
export function liveList(route, query, { row, container = h(".list.card"), frame, none, signal, onLoad }) {
  const element = h(".region", loading());
  const current = (value) => (typeof value === "function" ? value() : value);
  let [rows, latest, shown] = [new Map(), 0, ""];

  async function load(further) {
    const [turn, filters] = [++latest, current(query)];
    const [address, step] = [withQuery(route, filters), filters.limit ?? PAGE_SIZE];
    if (further) depths.set(address, rows.size + step);
    const wanted = depths.get(address) ?? step;
    const limit = Math.min(wanted, MAX_PAGE_SIZE);
    const page = await firstItems(route, { ...filters, limit }, wanted).catch((error) => {
      // The shell says when the server is down, and the rows are still worth having.
      if (turn === latest && !(error.passing && shown === address)) throw error;
    });
    if (!page || turn !== latest) return;
    const earlier = rows;
    rows = new Map();
    for (const each of page.items) {
      let version = JSON.stringify(each);
      while (rows.has(version)) version += "+";
      const made = earlier.get(version) ?? row(each);
      if (each.id) made.dataset.key = each.id;
      rows.set(version, made);
    }
    const refocus = keepFocus();
    const isSame = shown === address && [...rows.keys()].join() === [...earlier.keys()].join();
    more.hidden = !page.nextCursor;
    if (!isSame) {
      arrange(container, [...rows.values()]);
      arrange(element, rows.size ? [frame ?? container, more] : current(none));
    }
    refocus();
    shown = address;
    onLoad?.(page);
  }

  const more = button("Show more", () => load(true), { kind: "more" });
  const reload = () =>
    load().catch((error) => {
      shown = "";
      fill(element, failure(error, reload));
    });
  if (signal) poll(3000, signal, reload);
  return Object.assign(element, { reload, loaded: reload() });
}

/** A `liveList` once it has loaded, or nothing if it has nothing to show. @param {ListOptions} options */
export async function paged(route, query, options) {
  const element = liveList(route, query, options);
  await element.loaded;
  return element.children.length ? element : undefined;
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

/** For a form. One that is gone is not replaced unasked. */
export function agentSelect(agents, value) {
  const isGone = value && !agents.some(({ id }) => id === value);
  const choices = new Map([...(isGone ? new Map([["", "Choose one"]]) : []), ...agentChoices(agents)]);
  return select(choices, { name: "agent", required: true, value: isGone ? "" : value });
}

/** For a section with nothing in it. */
export const nothing = (...help) => h("p.nothing", help);

/** Rows that are all at hand, or `help` if there are none. */
export const list = (rows, ...help) => (rows.length ? h(".list.card", rows) : nothing(help));
