// One run: its figures, and a timeline of its steps and calls.

import { events, get, pause, post, request } from "./api.js";
import { arrange, fill, h, icon, path } from "./dom.js";
import { cost, count, duration, plural, when } from "./format.js";
import { markdown } from "./markdown.js";
import { callDetails } from "./messages.js";
import { took } from "./runs.js";
import { Transcript } from "./transcript.js";
import { agentLink, badge, button, dotted, facts, notice, page, section } from "./widgets.js";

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
    .catch((error) => summary.append(notice("bad", error.message)));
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
    Id: h("code", run.id),
    "Called by": run.parentRunId && h("a", { href: path`#/runs/${run.parentRunId}` }, "Parent run"),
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

/** Entries in the order of the log. One that takes time has `start` and `took`, in milliseconds of work. */
class Timeline {
  #entries = new Map();
  #transcript = new Transcript();
  #lanes = new Map([[undefined, { depth: 0 }]]); // The run's own, and one for each delegate.

  /** A run that goes on after an approval has the result of a call that an earlier run made. */
  lacksCallOf({ type, subagentRunId, toolCallId }) {
    return type === "TOOL_CALL_RESULT" && !subagentRunId && !this.#transcript.calls.has(toolCallId);
  }

  addCalls(messages) {
    for (const call of messages.flatMap((message) => message.toolCalls ?? []))
      this.#transcript.calls.set(call.id, call.function);
  }

  apply(event) {
    const { type, subagentRunId: tag, metadata } = event;
    if (type === "SUBAGENT_STARTED") {
      const parent = this.#lanes.get(event.parentSubagentRunId);
      this.#lanes.set(tag, {
        depth: parent.depth + 1,
        name: event.name,
        call: `call/${event.parentToolCallId}`,
      });
    }
    const lane = this.#lanes.get(tag) ?? this.#lanes.get(undefined);
    const set = (key, values) =>
      this.#entries.set(key, { ...this.#entries.get(key), lane, ...values, element: null });
    if (type.startsWith("TOOL_CALL") || type.startsWith("TEXT")) this.#transcript.apply(event);
    const [call, result] = [this.#transcript.calls, this.#transcript.results].map((by) =>
      by.get(event.toolCallId),
    );

    if (type === "STEP_STARTED")
      set((lane.step = `step/${event.seq}`), { kind: "step", name: event.stepName });
    if (type === "TEXT_MESSAGE_END") {
      const { role, content } = this.#transcript.messages.get(event.messageId) ?? {};
      if (role === "user")
        set(event.seq, { kind: "note", text: `A message joined the run: ${content}` });
      else if (lane.step) set(lane.step, { text: content });
    }
    if (type === "STEP_FINISHED" && lane.step)
      set(lane.step, { ...metadata, took: metadata?.modelMs, over: true });
    if (type === "TOOL_CALL_END" || type === "TOOL_CALL_RESULT") {
      set(`call/${event.toolCallId}`, { kind: "call", call, result, took: result?.durationMs });
    }
    for (const [index, note] of notesOf(event).entries()) set(`${event.seq}/${index}`, note);
  }

  rows() {
    const entries = [...this.#entries.values()];
    const clocks = new Map();
    for (const entry of entries) {
      const { lane } = entry;
      entry.start = clocks.get(lane) ?? this.#entries.get(lane.call)?.start ?? 0;
      clocks.set(lane, entry.start + (entry.took ?? 0));
    }
    const total = Math.max(1, ...clocks.values());
    for (const entry of entries) {
      entry.element ??= row(entry);
      const style = {
        left: `${(100 * entry.start) / total}%`,
        width: `${(100 * (entry.took ?? 0)) / total}%`,
      };
      Object.assign(entry.element.querySelector(".span")?.style ?? {}, style);
    }
    return entries.length
      ? entries.map((entry) => entry.element)
      : h(".moment.note", "Nothing has happened yet.");
  }
}

function notesOf({ type, name, value, outcome, message }) {
  const note = (tone, text) => [{ kind: "note", tone, text }];
  if (type === "CUSTOM" && name === "perdure.takeover")
    return note("warn", "Takeover: the server stopped, and the run went on from its checkpoint.");
  if (type === "CUSTOM" && name === "perdure.warning") return note("warn", value.message);
  if (type === "RUN_ERROR" || type === "SUBAGENT_ERROR") return note("bad", message);
  if (type !== "RUN_FINISHED") return [];
  if (outcome.type === "cancelled") return note("plain", "Cancelled.");
  return (outcome.interrupts ?? []).flatMap((asked) =>
    note("warn", `Asked a person: ${asked.message}`),
  );
}

function row({ kind, lane, ...entry }) {
  const style = { paddingLeft: `${lane.depth * 2.2}rem` };
  if (kind === "note")
    return h(`.moment.note.${entry.tone ?? "plain"}`, icon("alert"), h("span", entry.text));
  const { call, result, usage } = entry;
  const isStep = kind === "step";
  const title = isStep
    ? h(
        "strong",
        lane.name && `${lane.name}: `,
        entry.name.replace(/^step-(\d+)$/, (_, n) => `Step ${Number(n) + 1}`),
      )
    : [icon("tool"), h("code", call?.name ?? "Call from the previous run")];
  const detail = isStep
    ? dotted(
        entry.model,
        usage && plural(usage.totalTokens, "token"),
        usage?.costUsd && cost(usage.costUsd),
        entry.over && !usage && "Unfinished",
      )
    : result?.failed && badge(result.outcome === "unknown" ? "outcome_unknown" : "failed");
  const body = isStep
    ? h("pre", entry.text || "The model wrote no text in this step.")
    : callDetails(call, result);
  const summary = h(
    "summary",
    h(".what", { style }, title, detail),
    h(".track", entry.took !== undefined && h(".span")),
    h("span.number.muted", duration(entry.took)),
  );
  return h(
    `details.moment.${kind === "step" ? "of-step" : "of-call"}`,
    summary,
    h(".call-body", body),
  );
}
