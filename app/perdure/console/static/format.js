// Figures and times as people read them.

import { h } from "./dom.js";

export const NONE = "–";

export const count = (number) => number?.toLocaleString() ?? NONE;

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function cost(dollars) {
  if (dollars === null || dollars === undefined) return NONE;
  const digits = dollars && dollars < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

/** To the millionth, so that the parts of a sum add up. */
export const exactCost = (dollars) =>
  dollars?.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 6 }) ?? NONE;

export const megabytes = (bytes) =>
  `${(bytes / 1e6).toLocaleString([], { maximumSignificantDigits: 3 })} MB`;

export function duration(milliseconds) {
  if (!Number.isFinite(milliseconds)) return NONE;
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const UNITS = { day: 86_400, hour: 3600, minute: 60 };
const UNIT_NAMES = /** @type {const} */ (["day", "hour", "minute"]);
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

function fromNow(iso) {
  const seconds = (Date.parse(iso) - Date.now()) / 1000;
  if (Math.abs(seconds) > 14 * UNITS.day)
    return new Date(iso).toLocaleDateString([], { dateStyle: "medium" });
  const unit = UNIT_NAMES.find((name) => Math.abs(seconds) >= UNITS[name]);
  return unit ? relative.format(Math.round(seconds / UNITS[unit]), unit) : "now";
}

export const when = (iso) =>
  iso ? h("time.relative", { dateTime: iso, title: new Date(iso).toLocaleString() }, fromNow(iso)) : NONE;

export function updateRelativeTimes() {
  for (const time of document.querySelectorAll("time.relative")) {
    const text = fromNow(time.getAttribute("datetime"));
    if (time.textContent !== text) time.textContent = text;
  }
}

/** The day and the time on a clock, with its zone: by default the reader's. */
export function clock(iso, timeZone) {
  const moment = new Date(iso);
  const text = moment.toLocaleString([], {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZone,
    timeZoneName: "short",
  });
  return h("time", { dateTime: iso, title: moment.toLocaleString() }, text);
}

export const words = (name) =>
  name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** JSON.parse that keeps a huge integer as written, so that a person approves the real value. */
export function parse(text) {
  const exact = (_, value, context) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context
      ? JSON.rawJSON(context.source)
      : value;
  return JSON.parse(text, /\d{16}/.test(text) ? exact : undefined);
}

/** JSON text indented. Other text stays as it is. */
export function pretty(text) {
  try {
    return JSON.stringify(parse(text), null, 2);
  } catch {
    return text;
  }
}

export const textOf = (content) =>
  typeof content === "string"
    ? content
    : (content ?? []).flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
