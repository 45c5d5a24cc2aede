// A run's log as rows of steps, calls and notes.

import { h, icon } from "./dom.js";
import { cost, duration, plural } from "./format.js";
import { callDetails } from "./messages.js";
import { Transcript } from "./transcript.js";
import { badge, dotted } from "./widgets.js";

/** Events carry durations and not times, so each bar starts where the one before it ends. */
export class Timeline {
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

/** A run's calls outlive its log, though not their steps and durations. */
export function withoutEvents(toolCalls) {
  const lane = { depth: 0 };
  const text = "This run's events have expired, and its steps and their durations with them.";
  const calls = toolCalls.map(({ name, arguments: given, result, failed, outcome }) => ({
    kind: "call",
    call: { name, arguments: JSON.stringify(given) },
    result: result !== null && { content: result, failed, outcome },
  }));
  return [{ kind: "note", text }, ...calls].map((entry) => row({ lane, ...entry }));
}

function notesOf({ type, name, value, outcome, message }) {
  const note = (tone, text) => [{ kind: "note", tone, text }];
  if (type === "CUSTOM" && name === "perdure.takeover")
    return note("warn", "Takeover: the server stopped, and the run went on from its checkpoint.");
  if (type === "CUSTOM" && name === "perdure.retry")
    return note("warn", `${value.message} The step was tried again.`);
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
    : result?.outcome === "unknown"
      ? badge("outcome_unknown")
      : result?.failed && badge("failed");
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
