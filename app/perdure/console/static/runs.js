// The list of runs.

import { all } from "./api.js";
import { h, path, withQuery } from "./dom.js";
import { pages, runSummaries } from "./extensions.js";
import { cost, count, duration, when, words } from "./format.js";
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

const STATUSES = ["queued", "running", "interrupted", "completed", "failed", "cancelled"];

export function runTable(query, none) {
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
      h("td.number.wide-only", cost(run.usage.costUsd)),
    );
  const figures = ["Duration", "Tokens", "Cost"].map((name) => h("th.number.wide-only", name));
  const head = h("tr", h("th", "Thread"), h("th", "Status"), h("th", "Started"), figures);
  const container = h("tbody");
  return paged("runs", query, {
    row,
    container,
    frame: h(".card.table", h("table", h("thead", head), container)),
    none,
  });
}

async function runsPage({ query }) {
  const agents = await all("agents");
  const summaries = runSummaries.all.map(({ show }) => region(() => show(query)));
  const table = region(() => {
    const { agent, status, threadId } = query;
    const none =
      agent || status || threadId
        ? empty("runs", "No runs match", "Try other filters.")
        : empty(
            "runs",
            "No runs yet",
            "Each time that an agent works, it is listed here.",
            h("a.button.primary", { href: "#/chat" }, "Start a chat"),
          );
    return runTable({ agent, status, threadId }, none);
  });
  const refresh = () => Promise.all([...summaries, table].map((each) => each.reload()));
  const change = (name, value) => {
    query[name] = value;
    history.replaceState(null, "", withQuery("#/runs", query));
    refresh();
  };
  const filter = (name, ariaLabel, options) =>
    select(options, {
      ariaLabel,
      value: query[name],
      onchange: ({ target }) => change(name, target.value),
    });
  const oneThread = button("One thread", () => change("threadId", oneThread.remove()), {
    symbol: "close",
  });
  const filters = [
    query.threadId && oneThread,
    filter("agent", "Agent", new Map([["", "All agents"], ...agentChoices(agents)])),
    filter(
      "status",
      "Status",
      new Map([["", "Any status"], ...STATUSES.map((name) => [name, words(name)])]),
    ),
    runSummaries.all.map(({ filter: own }) => own && filter(own.name, own.label, own.options)),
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
