// The list of runs.

import { all } from "./api.js";
import { h, path, withQuery } from "./dom.js";
import { pages, runSummaries } from "./extensions.js";
import { clock, count, duration, exactCost, when, words } from "./format.js";
import { runPage, took } from "./run.js";
import {
  agentChoices,
  badge,
  button,
  dotted,
  empty,
  iconButton,
  page,
  paged,
  region,
  select,
} from "./widgets.js";

const STATUSES = ["queued", "running", "interrupted", "waiting", "completed", "failed", "cancelled"];

export function runTable(query, options) {
  /** @param {Api["RunSummary"]} run */
  const row = (run) =>
    h(
      "tr",
      h(
        "td.subject.clip",
        h("a.cover", { href: path`#/runs/${run.id}` }, run.threadTitle || "Untitled"),
        dotted(run.agent, run.parentRunId && "delegate", run.user),
      ),
      h("td", badge(run.status)),
      h("td.muted", when(run.createdAt)),
      h("td.number.wide-only", duration(took(run))),
      h("td.number.wide-only", count(run.usage.totalTokens)),
      h("td.number.wide-only", exactCost(run.usage.costUsd)),
    );
  const figures = ["Duration", "Tokens", "Cost"].map((name) => h("th.number.wide-only", name));
  const head = h("tr", h("th", "Thread"), h("th", "Status"), h("th", "Started"), figures);
  const container = h("tbody");
  return paged("runs", query, {
    row,
    container,
    frame: h(".card.table", h("table", h("thead", head), container)),
    ...options,
  });
}

/** @param {PageContext} context */
async function runsPage({ query, reload }) {
  const agents = await all("agents");
  // They are about all threads.
  const extensions = query.threadId ? [] : runSummaries.all;
  const summaries = extensions.map(({ show }) => region(() => show(query)));
  const table = region(() => {
    const { agent, status, threadId } = query;
    const period = Object.assign({}, ...extensions.map(({ filter }) => filter?.period(query)));
    const none =
      agent || status || threadId
        ? empty("runs", "No runs match", "Try other filters.")
        : empty(
            "runs",
            period.since ? "No runs in this period" : "No runs yet",
            "Each time that an agent works, it is listed here.",
            h("a.button.primary", { href: "#/chat" }, "Start a chat"),
          );
    // A run's figures include its delegates', so to list them too would count them twice.
    const delegates = String(Boolean(agent || threadId));
    return runTable({ agent, status, threadId, delegates, ...period }, { none });
  });
  const refresh = () => Promise.all([...summaries, table].map((each) => each.reload()));
  const change = (values) => history.replaceState(null, "", withQuery("#/runs", Object.assign(query, values)));
  const filter = (name, ariaLabel, options) =>
    select(options, {
      ariaLabel,
      value: query[name] || undefined,
      onchange: ({ target }) => {
        change({ [name]: target.value });
        refresh();
      },
    });
  const narrowing = (label, values) =>
    button(label, () => {
      change(values);
      return reload();
    }, { symbol: "close" });
  const filters = [
    query.threadId && narrowing("One thread", { threadId: "" }),
    query.since && narrowing(["From ", clock(query.since)], { since: "", until: "" }),
    filter("agent", "Agent", new Map([["", "All agents"], ...agentChoices(agents)])),
    filter("status", "Status", { "": "Any status", ...Object.fromEntries(STATUSES.map((name) => [name, words(name)])) }),
    extensions.map(({ filter: own }) => own && !query.since && filter(own.name, own.label, own.options)),
    iconButton("Refresh", "redo", refresh),
  ];
  return page("Runs", null, filters, summaries, table);
}

pages.add({
  name: "runs",
  order: 30,
  label: "Runs",
  symbol: "runs",
  show: runsPage,
  showOne: runPage,
});
