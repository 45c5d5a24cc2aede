// One run: its figures, and a timeline of its steps and calls.

import { events, get, pause, post, request } from "./api.js";
import { arrange, fill, h, icon, path } from "./dom.js";
import { cost, count, duration, plural, when } from "./format.js";
import { markdown } from "./markdown.js";
import { Timeline, withoutEvents } from "./timeline.js";
import { agentLink, badge, button, facts, notice, page, section } from "./widgets.js";

export const took = (run) => (run.endedAt ? new Date(run.endedAt) - new Date(run.createdAt) : null);

export async function runPage({ id, signal }) {
  const route = path`runs/${id}`;
  const [state, actions, summary, answer, rows] = [
    h("span"),
    h(".row"),
    h(".stack"),
    h("div"),
    h(".timeline.card"),
  ];
  const show = (run) => {
    fill(state, badge(run.status));
    fill(
      actions,
      !run.endedAt && button("Cancel run", () => post(`${route}/cancel`), { symbol: "stop" }),
    );
    fill(
      summary,
      run.error && notice("bad", run.error.message, " ", h("code", run.error.code)),
      figures(run),
    );
    const made =
      run.object === null
        ? run.text && markdown(run.text)
        : h("pre", JSON.stringify(run.object, null, 2));
    fill(answer, made && section("Answer", null, null, h(".card.padded", made)));
  };
  const run = await get(route);
  show(run);
  follow(route, run.threadId, signal, rows)
    .then(async () => signal.aborted || run.endedAt || show(await get(route)))
    .catch((error) =>
      error.code === "events_expired"
        ? fill(rows, withoutEvents(run.toolCalls))
        : summary.append(notice("bad", error.message)),
    );
  const thread = h("a.button", { href: path`#/chat/${run.threadId}` }, icon("chat"), "Open thread");
  return page(
    ["Run ", state],
    run.threadTitle,
    [actions, thread],
    summary,
    section("Timeline", null, null, rows),
    answer,
  );
}

const figures = ({ usage, ...run }) =>
  facts({
    Agent: agentLink(run.agent),
    Version: h("code", run.version),
    Model: run.metadata.model,
    User: run.user,
    Started: when(run.createdAt),
    Duration: duration(took(run)),
    Tokens: `${count(usage.inputTokens)} in, ${count(usage.outputTokens)} out`,
    Cached: usage.cachedInputTokens > 0 && plural(usage.cachedInputTokens, "token"),
    Cost: cost(usage.costUsd),
    "Called by": run.parentRunId && h("a", { href: path`#/runs/${run.parentRunId}` }, "Parent run"),
    Id: h("code", run.id),
  });

async function follow(route, threadId, signal, element) {
  const timeline = new Timeline();
  let [after, frame] = [0, 0];
  const draw = () => {
    frame = 0;
    arrange(element, timeline.rows());
  };
  while (!signal.aborted) {
    try {
      for await (const event of events(
        await request("GET", `${route}/events?after=${after}`, { signal }),
      )) {
        after = event.seq ?? after;
        if (timeline.lacksCallOf(event))
          timeline.addCalls((await get(path`threads/${threadId}/messages`)).items);
        timeline.apply(event);
        if (!("delta" in event)) frame ||= requestAnimationFrame(draw);
      }
      return;
    } catch (error) {
      if (!error.passing && !signal.aborted) throw error;
      await pause(1000, signal);
    }
  }
}
