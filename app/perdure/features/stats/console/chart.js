// Runs, errors and cost over time, as three small bar charts.

import { get } from "../../../console/static/api.js";
import { h } from "../../../console/static/dom.js";
import { runSummaries } from "../../../console/static/extensions.js";
import { cost, count } from "../../../console/static/format.js";

const PERIODS = { 1: "Last 24 hours", 7: "Last 7 days", 30: "Last 30 days" };
const SERIES = [
  ["runs", "Runs", count],
  ["errors", "Errors", count],
  ["costUsd", "Cost", cost],
];

async function chart({ agent, days: chosen }) {
  const days = chosen in PERIODS ? Number(chosen) : 1;
  const [since, hourly] = [new Date(), days === 1];
  if (hourly) since.setHours(since.getHours() - 23, 0, 0, 0);
  else since.setHours(-24 * (days - 1), 0, 0, 0);
  const { items } = await get("stats", {
    since: since.toISOString(),
    interval: hourly ? "hour" : "day",
    agent,
  });
  // From a day's middle, which a change of the clocks cannot move to another date.
  const label = ({ start }) =>
    hourly
      ? new Date(start).toLocaleTimeString([], { hour: "numeric" })
      : new Date(Date.parse(start) + 43_200_000).toLocaleDateString([], {
          month: "short",
          day: "numeric",
        });
  return h(
    ".charts",
    SERIES.map((series) => figure(items, label, ...series)),
  );
}

function figure(items, label, key, title, format) {
  const values = items.map((item) => item[key]).filter((value) => value !== null);
  const total = values.length ? values.reduce((sum, value) => sum + value) : null;
  const most = Math.max(...values) || 1;
  const said = (item) => `${label(item)}: ${format(item[key])}`;
  const bar = (item) =>
    h(
      "div",
      { title: said(item) },
      item[key] > 0 && h("div", { style: { height: `${(100 * item[key]) / most}%` } }),
    );
  const spoken =
    items
      .filter((item) => item[key])
      .map(said)
      .join(", ") || "None";
  return h(
    `figure.card.${key}`,
    h("figcaption", h("span.muted", title), h("strong", format(total))),
    h(".bars", { role: "img", ariaLabel: spoken }, items.map(bar)),
    items.length > 0 && h(".axis", h("span", label(items[0])), h("span", label(items.at(-1)))),
  );
}

runSummaries.add({
  name: "stats",
  show: chart,
  filter: { name: "days", label: "Period of the chart", options: PERIODS },
});
