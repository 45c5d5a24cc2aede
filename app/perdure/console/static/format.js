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

export function duration(milliseconds) {
  if (!Number.isFinite(milliseconds)) return NONE;
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const UNITS = { day: 86_400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

export function when(iso) {
  if (!iso) return NONE;
  const moment = new Date(iso);
  const seconds = (moment - Date.now()) / 1000;
  const unit = Object.keys(UNITS).find((name) => Math.abs(seconds) >= UNITS[name]);
  let text = unit ? relative.format(Math.round(seconds / UNITS[unit]), unit) : "now";
  if (Math.abs(seconds) > 14 * UNITS.day)
    text = moment.toLocaleDateString([], { dateStyle: "medium" });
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
