// What was spent: budgets, a chart of each day, and a table by agent, model, user or purpose.

import { all } from "../../../console/static/api.js";
import { h, withQuery } from "../../../console/static/dom.js";
import { download } from "../../../console/static/download.js";
import { pages } from "../../../console/static/extensions.js";
import { clock, cost, count, plural, words } from "../../../console/static/format.js";
import { badge, button, empty, notice, page, region, section, select } from "../../../console/static/widgets.js";

const ICON = "M4 20h16M7 20v-7M12 20V5M17 20V10";
const DAY = 86_400_000;
const PERIODS = { month: "This month", before: "Last month", week: "Last 7 days", quarter: "Last 90 days" };
const NEARLY = 0.8;
/** @type {{key: keyof Api["GroupUsage"], title: string, format: Function}[]} */
const SERIES = [
  { key: "costUsd", title: "Cost", format: cost },
  { key: "totalTokens", title: "Tokens", format: count },
  { key: "calls", title: "Model calls", format: count },
];

const dateOf = (time) => new Date(time).toISOString().slice(0, 10);
const dayInWords = (day) => new Date(day).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });

function sum(items, key) {
  const known = items.flatMap((each) => each[key] ?? []);
  return known.length ? known.reduce((total, value) => total + value) : null;
}

/** In UTC, as budgets are. */
function spanOf(period) {
  const now = new Date();
  const month = (ago) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - ago);
  const end = Date.parse(dateOf(now)) + DAY;
  const spans = { before: [month(1), month(0)], week: [end - 7 * DAY, end], quarter: [end - 90 * DAY, end] };
  const [first, until] = spans[period] ?? [month(0), end];
  const days = Array.from({ length: (until - first) / DAY }, (_, index) => dateOf(first + index * DAY));
  return { days, since: dateOf(first), until: dateOf(until) };
}

/** @param {Api["BudgetState"]} budget @param {Api["Me"]} me */
function budgetCard({ scope, user, limitUsd, spentUsd, reservedUsd, resetsAt }, me) {
  const title = scope === "tenant" ? "The tenant's month" : user === me.id ? "Your day" : `The day of ${user}`;
  const share = limitUsd ? spentUsd / limitUsd : 1;
  const [tone, state] = share >= 1 ? ["bad", "spent"] : share >= NEARLY ? ["warn", "nearly_spent"] : ["good", ""];
  return h(
    `.card.padded.budget.${tone}`,
    h(".row.spread", h("span.muted", title), state && badge(state, tone)),
    h("p", h("strong", cost(spentUsd)), ` of ${cost(limitUsd)}`),
    h("progress", { max: 1, value: Math.min(share, 1), ariaLabel: title }),
    h("small.muted", reservedUsd > 0 && `${cost(reservedUsd)} is held for calls under way. `, "Starts again ", clock(resetsAt)),
  );
}

function chart(items, days, { key, title, format }) {
  const values = new Map(items.map((each) => [each.day, each[key]]));
  const most = Math.max(...values.values());
  const said = (day) => `${dayInWords(day)}: ${format(values.has(day) ? values.get(day) : 0)}`;
  const bar = (day) =>
    h("div", { title: said(day) }, values.get(day) > 0 && h("div", { style: { height: `${(100 * values.get(day)) / most}%` } }));
  return h(
    `figure.card.${key}`,
    h("figcaption", h("span.muted", title), h("strong", format(sum(items, key)))),
    h(".days", { role: "img", ariaLabel: `${title}. ${[...values.keys()].map(said).join(", ")}` }, days.map(bar)),
    h(".ends", h("span", dayInWords(days[0])), h("span", dayInWords(days.at(-1)))),
  );
}

/** @param {Api["GroupUsage"][]} items */
function table(items, by, query) {
  const dearest = items.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0) || b.totalTokens - a.totalTokens);
  const name = (value) =>
    value && by !== "purpose" && query[by] !== value
      ? h("a.cover", { href: withQuery("#/usage", { ...query, [by]: value }) }, value)
      : value || "The server";
  /** @param {Api["GroupUsage"]} each */
  const row = (each) =>
    h(
      "tr",
      h("td.subject.clip", name(each[by])),
      h("td.number", count(each.calls)),
      h("td.number.wide-only", count(each.inputTokens)),
      h("td.number.wide-only", count(each.outputTokens)),
      h("td.number", cost(each.costUsd)),
    );
  const tokens = ["Tokens in", "Tokens out"].map((title) => h("th.number.wide-only", title));
  const head = h("tr", h("th", words(by)), h("th.number", "Calls"), tokens, h("th.number", "Cost"));
  return h(".card.table", h("table", h("thead", head), h("tbody", dearest.map(row))));
}

function doubts(items) {
  const [unpriced, estimated] = [sum(items, "unpricedCalls"), sum(items, "estimatedCalls")];
  const told = [
    unpriced && `The cost leaves out ${plural(unpriced, "call")} whose price is not known.`,
    estimated && `The figures include an estimate for ${plural(estimated, "call")}.`,
  ].filter(Boolean);
  return told.length > 0 && notice("warn", told.join(" "));
}

/** @param {PageContext} context */
function usagePage({ query, me }) {
  const groups = ["agent", "model", ...(me.admin ? ["user"] : []), "purpose"];
  const asked = () => {
    const [{ since, until }, { user, agent, model }] = [spanOf(query.period), query];
    return { since, until, user, agent, model };
  };
  const chosenGroup = () => (groups.includes(query.by) ? query.by : groups[0]);
  const choice = (name, ariaLabel, options) =>
    select(options, {
      ariaLabel,
      value: Object.hasOwn(options, query[name]) ? query[name] : undefined,
      onchange: ({ target }) => {
        query[name] = target.value;
        history.replaceState(null, "", withQuery("#/usage", query));
        content.reload();
      },
    });
  const content = region(async () => {
    const by = chosenGroup();
    const [budgets, byDay, grouped] = await Promise.all([
      all("budgets", { user: query.user }),
      all("usage", { ...asked(), groupBy: ["day"] }),
      all("usage", { ...asked(), groupBy: [by] }),
    ]);
    const { days } = spanOf(query.period);
    const grouping = choice("by", "Group by", Object.fromEntries(groups.map((name) => [name, `By ${name}`])));
    return [
      budgets.length > 0 && section("Budgets", null, null, h(".tiles", budgets.map((each) => budgetCard(each, me)))),
      byDay.length
        ? [
            h(".usage-charts", SERIES.map((series) => chart(byDay, days, series))),
            doubts(byDay),
            section("Where it went", null, grouping, table(grouped, by, query)),
          ]
        : empty(ICON, "No model calls", "None was made in this period."),
    ];
  });
  const narrowing = (name) =>
    query[name] &&
    button(query[name], () => (location.hash = withQuery("#/usage", { ...query, [name]: "" })), { symbol: "close" });
  const csv = () => download(withQuery("usage", { ...asked(), groupBy: `day,${chosenGroup()}`, format: "csv" }), "usage.csv");
  return page(
    "Usage",
    `${me.admin ? "Everyone's" : "Your"} model calls. Days are in UTC.`,
    [["user", "agent", "model"].map(narrowing), choice("period", "Period", PERIODS), button("Download CSV", csv)],
    content,
  );
}

pages.add({ name: "usage", order: 70, label: "Usage", symbol: ICON, show: usagePage });
