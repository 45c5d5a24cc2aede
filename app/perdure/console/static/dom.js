// Building elements. A string is always text; only markdown.js turns one into HTML.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/**
 * h("a.button.primary", {href}, "Open"). Properties are optional, and absent children are left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @returns {Selected<Selector>}
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...present(children));
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name.includes("-")) element.setAttribute(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else element[name] = value;
  }
  return /** @type {any} */ (element);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Like `fill`, but a child that stays is not touched, so it keeps its focus and selection. */
export function arrange(element, ...children) {
  const wanted = new Set(present(children));
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  let next = element.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else element.insertBefore(child, next);
  }
}

export const ROW = "[data-key], .item";
export const keyOf = (row) => row.dataset.key ?? row.querySelector(".item-main").textContent;
export const labelOf = (control) => control.ariaLabel ?? control.textContent;

/** Call it before a redraw, and its result after: the focus returns to its control, or that row. */
export function keepFocus() {
  const was = document.activeElement ?? document.body;
  const [scope, row] = [was.closest("dialog, main"), was.closest(ROW)];
  const key = row && keyOf(row);
  return () => {
    if (!scope || document.activeElement !== document.body) return;
    /** @type {any} */
    const again = row && [...scope.querySelectorAll(ROW)].find((each) => keyOf(each) === key);
    /** @type {Iterable<any>} */
    const twins = (row ? again : scope)?.querySelectorAll(was.tagName) ?? [];
    const same = was.isConnected ? was : [...twins].find((each) => labelOf(each) === labelOf(was));
    if (!same && again?.tabIndex < 0) again.tabIndex = -1;
    (same ?? again)?.focus({ preventScroll: true });
  };
}

/** A template tag for addresses: each value stays one segment of the path. */
export const path = (parts, ...values) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

export function withQuery(address, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return query.size ? `${address}?${query}` : address;
}

const ICONS = {
  agent: "M5 8h14v11H5zM12 8V4M9.5 13v1M14.5 13v1M2 12v3M22 12v3",
  alert: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7.5v5.5M12 16.4v.1",
  attach: "M17 8v8a5 5 0 0 1-10 0V6.5a3.3 3.3 0 0 1 6.6 0V15a1.6 1.6 0 0 1-3.2 0V8",
  bell: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  list: "M4 7h16M4 12h16M4 17h10",
  plus: "M12 5v14M5 12h14",
  redo: "M19.5 13a7.5 7.5 0 1 1-2-6L20 9.5M20 4.5v5h-5",
  runs: "M3 12h4l3-7 4 14 3-7h4",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  theme: "M20 14A8.2 8.2 0 1 1 10 4a6.5 6.5 0 0 0 10 10z",
  tool: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

/** `symbol` is a name above, or the path of a line drawing in a square of 24. */
export function icon(symbol) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, shape] = [make("svg"), make("path")];
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  shape.setAttribute("d", ICONS[symbol] ?? symbol);
  svg.append(shape);
  return svg;
}
