// A run's log as rows of steps, calls and notes.

import { askedAbout, callDetails, callStatus, decisionsInWords, editedArguments } from "./calls.js";
import { h, icon, path } from "./dom.js";
import { duration, exactCost, plural } from "./format.js";
import { Transcript } from "./transcript.js";
import { actionList, awaitedInWords } from "./waits.js";
import { badge, dotted } from "./widgets.js";

const OWN_LANE = { depth: 0 };

/** Events carry durations and not times, so each bar starts where the one before it ends. */
export class Timeline {
  #entries = new Map();
  #transcript = new Transcript();
  #lanes = new Map(); // The run's own, and one for each delegate.
  #known;
  #ended = false;

  /** @param {Api["Me"]} me */
  constructor(me) {
    this.me = me;
    this.#lanes.set(undefined, { ...OWN_LANE });
  }

  /** A run that goes on after an approval or a wait has a call that an earlier run made. */
  lacksCallOf(event) {
    const id = callOf(event);
    return id && event.type !== "TOOL_CALL_END" && !event.subagentRunId && !this.#transcript.calls.has(id);
  }

  /** @param {Api["ThreadMessage"][]} messages */
  addCalls(messages) {
    for (const call of messages.flatMap((message) => message.toolCalls ?? []))
      this.#transcript.calls.set(call.id, { id: call.id, ...call.function });
  }

  apply(event) {
    const { type, subagentRunId: tag, metadata } = event;
    if (type === "SUBAGENT_STARTED") {
      const parent = this.#lanes.get(event.parentSubagentRunId);
      const call = `call/${event.parentToolCallId}`;
      this.#lanes.set(tag, { depth: parent.depth + 1, name: event.name, call });
    }
    const lane = this.#lanes.get(tag) ?? this.#lanes.get(undefined);
    const set = (key, values) =>
      this.#entries.set(key, { ...this.#entries.get(key), lane, ...values, stale: true });
    if (/^(TOOL_CALL|TEXT|CUSTOM)/.test(type)) this.#transcript.apply(event);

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
    // Only a step whose model has answered says why that stopped.
    const fails = /^(RUN|SUBAGENT)_ERROR$/.test(type) && event.code !== "cancelled";
    if (fails && lane.step && !this.#entries.get(lane.step).stop) set(lane.step, { failed: true });
    this.#ended = type === "RUN_FINISHED" || type === "RUN_ERROR";
    const id = callOf(event);
    if (id) {
      const { calls, results, actions } = this.#transcript;
      const [call, result] = [calls.get(id), results.get(id)];
      set(`call/${id}`, { kind: "call", call, result, actions: actions.get(id), took: result?.durationMs });
    }
    for (const [index, note] of notesOf(event).entries()) set(`${event.seq}/${index}`, note);
  }

  /** @param {{run: Api["RunDetail"], approvals: Api["Approval"][]}} known */
  rows(known) {
    const entries = [...this.#entries.values()];
    const clocks = new Map();
    for (const entry of entries) {
      const { lane } = entry;
      entry.start = clocks.get(lane) ?? this.#entries.get(lane.call)?.start ?? 0;
      clocks.set(lane, entry.start + (entry.took ?? 0));
    }
    const total = Math.max(1, ...clocks.values());
    for (const entry of entries) {
      if (entry.stale || known !== this.#known) {
        const open = entry.element?.open;
        Object.assign(entry, { stale: false, element: Object.assign(row(entry, known, this.me), { open }) });
      }
      const style = {
        left: `${(100 * entry.start) / total}%`,
        width: `${(100 * (entry.took ?? 0)) / total}%`,
      };
      Object.assign(entry.element.querySelector(".span")?.style ?? {}, style);
    }
    this.#known = known;
    if (!entries.length) return noteRow({ text: "Nothing has happened yet." });
    const isWhole = known.run.endedAt && this.#ended;
    return [entries.map((entry) => entry.element), isWhole && remainder(known.run.usage, entries)];
  }
}

function callOf({ type, name, value, toolCallId }) {
  if (type === "TOOL_CALL_END" || type === "TOOL_CALL_RESULT") return toolCallId;
  return name === "perdure.action" && type === "CUSTOM" ? value.toolCallId : undefined;
}

/** What the run used outside the steps, so that the rows add up to its figures. */
function remainder(usage, entries) {
  const rest = (name) => entries.reduce((left, each) => left - (each.usage?.[name] ?? 0), usage[name]);
  const [tokens, dollars] = [rest("totalTokens"), usage.costUsd && rest("costUsd")];
  const figures = dotted(plural(tokens, "token"), dollars > 0 && exactCost(dollars));
  return tokens > 0 && h(".moment.note", h("strong", "Other model calls"), figures);
}

/** A run's calls outlive its log, though not their steps and durations. @param {{run: Api["RunDetail"]}} known */
export function withoutEvents(known, me) {
  const text = "This run's events have expired, and its steps and their durations with them.";
  const calls = known.run.toolCalls.map(({ id, name, arguments: given, result, ...ending }) => ({
    kind: "call",
    call: { id, name, arguments: JSON.stringify(given) },
    result: result === null ? undefined : { content: result, ...ending },
  }));
  return [noteRow({ text }), calls.map((entry) => row({ lane: OWN_LANE, ...entry }, known, me))];
}

function notesOf({ type, name, value, outcome, message, subagentRunId }) {
  const note = (tone, ...text) => [{ kind: "note", tone, text }];
  switch (type === "CUSTOM" ? name : type) {
    case "perdure.takeover":
      return note("warn", "Takeover: the server stopped, and the run went on from its checkpoint.");
    case "perdure.retry":
      return note("warn", `${value.message} The step was tried again.`);
    case "perdure.warning":
      return note("warn", value.message);
    case "perdure.waiting":
      return value.waitsFor.flatMap((awaited) =>
        note("warn", h("code", value.tool), " was left waiting for ", awaitedInWords(awaited), "."),
      );
    case "SUBAGENT_STARTED":
      return note("plain", "Delegated to ", h("a", { href: path`#/runs/${subagentRunId}` }, name), ".");
    case "RUN_ERROR":
    case "SUBAGENT_ERROR":
      return note("bad", message);
    case "RUN_FINISHED":
      if (outcome.type === "cancelled") return note("plain", "Cancelled.");
      return (outcome.interrupts ?? []).flatMap((asked) => note("warn", `Asked a person: ${asked.message}`));
    default:
      return [];
  }
}

const noteRow = ({ tone = "plain", text }) => h(`.moment.note.${tone}`, icon("alert"), h("span", text));

function stepParts({ lane, name, model, usage, over, stop, failed, text }) {
  const number = name.replace(/^step-(\d+)$/, (_, n) => `Step ${Number(n) + 1}`);
  const figures = dotted(
    model,
    usage && plural(usage.totalTokens, "token"),
    usage?.costUsd && exactCost(usage.costUsd),
  );
  const ending = failed ? badge("failed") : over && !stop && badge("cut_short");
  return {
    title: [h("strong", lane.name && `${lane.name}: `, number), ending, figures],
    body: h("pre", { tabIndex: 0 }, text || "The model wrote no text in this step."),
  };
}

function callParts({ call, result, actions }, { run, approvals }, me) {
  const asked = call ? askedAbout(call, approvals) : [];
  const [tone, status] = callStatus(result, asked, { running: !run.endedAt, goesOn: true });
  const label = status === "Waiting" ? "Left waiting" : status; // A later run may have ended it.
  return {
    title: [
      icon("tool"),
      h("code", call?.name ?? "Call from the previous run"),
      tone !== "good" && badge(label, tone),
      dotted(...decisionsInWords(asked, me)),
      actions && actionList(actions),
    ],
    body: callDetails(call, result, call && editedArguments(call, result, asked)),
  };
}

function row(entry, known, me) {
  if (entry.kind === "note") return noteRow(entry);
  const { title, body } = entry.kind === "step" ? stepParts(entry) : callParts(entry, known, me);
  const summary = h(
    "summary",
    h(".what", { style: { paddingLeft: `${entry.lane.depth * 2.2}rem` } }, title),
    h(".track", entry.took !== undefined && h(".span")),
    h("span.number.muted", duration(entry.took)),
  );
  return h(`details.moment.of-${entry.kind}`, summary, h(".call-body", body));
}
