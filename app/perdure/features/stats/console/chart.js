// Runs, errors and cost over time, as three small bar charts whose bars lead to their runs.

import { get } from "../../../console/static/api.js";
import { h, withQuery } from "../../../console/static/dom.js";
import { runSummaries } from "../../../console/static/extensions.js";
import { count, exactCost } from "../../../console/static/format.js";

const PERIODS = { 1: "Last 24 hours", 7: "Last 7 days", 30: "Last 30 days", any: "Any time" };
const HOUR = 3_600_000;
/** @type {{key: keyof Api["IntervalStats"], title: string, format: Function, status?: string}[]} */
const SERIES = [
  { key: "runs", title: "Runs", format: count },
  { key: "errors", title: "Errors", format: count, status: "failed" },
  { key: "runsCostUsd", title: "Cost", format: exactCost },
];

function spanOf({ days: chosen }) {
  const days = chosen in PERIODS ? Number(chosen) : 1;
  const [since, hourly] = [new Date(), days === 1];
  if (!days) return null;
  if (hourly) since.setTime(since.setMinutes(0, 0, 0) - 23 * HOUR);
  else since.setHours(-24 * (days - 1), 0, 0, 0);
  return { since: since.toISOString(), hourly };
}

const period = (query) => ({ since: query.since || spanOf(query)?.since, until: query.until });

async function chart(query) {
  const span = spanOf(query);
  if (!span) return null;
  const { since, hourly } = span;
  const { agent, status } = query;
  const { items } = await get("stats", { since, interval: hourly ? "hour" : "day", agent, status });
  // From a day's middle, which a change of the clocks cannot move to another date.
  const label = ({ start }) =>
    hourly
      ? new Date(start).toLocaleTimeString([], { hour: "numeric" })
      : new Date(Date.parse(start) + 12 * HOUR).toLocaleDateString([], { month: "short", day: "numeric" });
  const addressOf = ({ start }, only) => {
    const until = new Date(Date.parse(start) + (hourly ? 1 : 24) * HOUR).toISOString();
    return withQuery("#/runs", { ...query, status: only || status, since: start, until });
  };
  const isListed = ({ start }) => !query.since || start === query.since;
  return h(
    ".charts",
    SERIES.map((series) => figure(items, series, { label, addressOf, isListed })),
  );
}

function figure(items, { key, title, format, status = "" }, { label, addressOf, isListed }) {
  const values = items.filter(isListed).flatMap((item) => item[key] ?? []);
  const total = values.length ? values.reduce((sum, value) => sum + value) : null;
  const most = Math.max(...items.map((item) => item[key]));
  const bar = (item) => {
    const said = `${label(item)}: ${format(item[key])}`;
    if (!item[key]) return h("div", { title: said });
    return h(
      isListed(item) ? "a" : "a.other",
      { href: addressOf(item, status), title: said, ariaLabel: `${title}, ${said}` },
      h("div", { style: { height: `${(100 * item[key]) / most}%` } }),
    );
  };
  return h(
    `figure.card.${key}`,
    h("figcaption", h("span.muted", title), h("strong", format(total))),
    h(".bars", items.map(bar)),
    items.length > 0 && h(".axis", h("span", label(items[0])), h("span", label(items.at(-1)))),
  );
}

runSummaries.add({
  name: "stats",
  show: chart,
  filter: { name: "days", label: "Period", options: PERIODS, period },
});
