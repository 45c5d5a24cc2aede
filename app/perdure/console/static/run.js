// One run: its figures, what it waits for, and a timeline of its steps and calls.

import { all, get, poll, post } from "./api.js";
import { arrange, fill, h, icon, keepFocus, path } from "./dom.js";
import { clock, count, duration, exactCost, plural } from "./format.js";
import { markdown } from "./markdown.js";
import { followStream } from "./streams.js";
import { Timeline, withoutEvents } from "./timeline.js";
import { waitCard } from "./waits.js";
import { agentLink, badge, button, facts, notice, page, section } from "./widgets.js";

/** @param {Api["RunSummary"]} run */
export const took = (run) => (run.endedAt ? Date.parse(run.endedAt) - Date.parse(run.createdAt) : null);

const runLink = (id, label) => id && h("a", { href: path`#/runs/${id}` }, label);

async function readRun(route) {
  /** @type {Api["RunDetail"]} */
  const run = await get(route);
  /** @type {[Api["Approval"][], Api["Wait"][]]} */
  const [approvals, waits] = await Promise.all([
    all(path`threads/${run.threadId}/approvals`, { limit: 500 }),
    run.metadata.waiting ? all("waits", { threadId: run.threadId }) : [],
  ]);
  const left = new Set(run.metadata.waiting?.map(({ id }) => id));
  const asks = approvals.some(({ runId, status }) => runId === run.id && status === "open");
  return { run, approvals, asks, waits: waits.filter(({ id }) => left.has(id)) };
}

/** @param {PageContext} context */
export async function runPage({ id, me, signal }) {
  const route = path`runs/${id}`;
  const [state, actions, summary] = [h("span"), h(".row"), h(".stack")];
  const [answer, rows, timeline] = [h("div"), h(".timeline.card"), new Timeline(me)];
  let [known, shown, frame, expired] = [await readRun(route), "", 0, false];

  function drawTimeline() {
    frame = 0;
    arrange(rows, expired ? withoutEvents(known, me) : timeline.rows(known));
  }

  function show() {
    const { run, waits } = known;
    if (shown === JSON.stringify(known)) return;
    shown = JSON.stringify(known);
    const refocus = keepFocus();
    const cancel = () => post(`${route}/cancel`).finally(refresh);
    fill(state, badge(run.status));
    fill(actions, !run.endedAt && button("Cancel run", cancel, { symbol: "stop" }));
    fill(
      summary,
      run.error && notice("bad", run.error.message),
      figures(known),
      waits.map((wait) => waitCard(wait, me, refresh)),
    );
    fill(answer, answerOf(run));
    drawTimeline();
    refocus();
  }

  async function refresh() {
    known = await readRun(route);
    show();
  }

  /** @param {Api["LogEvent"]} event */
  async function take(event) {
    if (timeline.lacksCallOf(event))
      timeline.addCalls((await get(path`threads/${known.run.threadId}/messages`)).items);
    timeline.apply(event);
    if (!("delta" in event)) frame ||= requestAnimationFrame(drawTimeline);
    return event.type === "RUN_FINISHED" || event.type === "RUN_ERROR";
  }

  show();
  followStream(`${route}/events`, { signal, take })
    .then(() => (signal.aborted || known.run.endedAt ? undefined : refresh()))
    .catch((error) => {
      expired = error.code === "events_expired";
      if (expired) drawTimeline();
      else summary.append(notice("bad", error.message));
    });
  poll(3000, signal, async () => (!known.run.endedAt || known.asks || known.waits.length) && refresh());
  const href = path`#/chat/${known.run.threadId}`;
  return page(
    ["Run ", state],
    known.run.threadTitle,
    [actions, h("a.button", { href }, icon("chat"), "Open thread")],
    summary,
    section("Timeline", null, null, rows),
    answer,
  );
}

/** What any other run said last was only a remark on the way, and is in its timeline. @param {Api["RunDetail"]} run */
function answerOf({ status, text, object, metadata }) {
  if (status !== "completed" || metadata.waiting || metadata.stopReason) return null;
  const made = object === null ? text && markdown(text) : h("pre", JSON.stringify(object, null, 2));
  return made && section("Answer", null, null, h(".card.padded", made));
}

/** @param {{run: Api["RunDetail"], approvals: Api["Approval"][]}} known */
function figures({ run: { usage, ...run }, approvals }) {
  const resumed = approvals.filter(({ runId, resumedByRunId }) => resumedByRunId !== runId);
  const earlier = resumed.find(({ resumedByRunId }) => resumedByRunId === run.id)?.runId;
  const later = resumed.find(({ runId, resumedByRunId }) => runId === run.id && resumedByRunId);
  return facts({
    Agent: agentLink(run.agent),
    Version: h("code", run.version),
    Model: run.metadata.model,
    User: run.user,
    Started: clock(run.createdAt),
    Duration: duration(took({ usage, ...run })),
    Tokens: `${count(usage.inputTokens)} in, ${count(usage.outputTokens)} out`,
    Cached: usage.cachedInputTokens > 0 && plural(usage.cachedInputTokens, "token"),
    Cost: exactCost(usage.costUsd),
    "Called by": runLink(run.parentRunId, "Parent run"),
    Continues: runLink(run.continuesRunId ?? earlier, "Earlier run"),
    "Continued by": runLink(run.continuedByRunId ?? later?.resumedByRunId, "Later run"),
    Id: h("code", run.id),
  });
}
