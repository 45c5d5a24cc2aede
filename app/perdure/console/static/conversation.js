// One thread as the server has it: sending to it, and following it across lost connections.

import { Problem, all, events, get, newId, pause, post, request } from "./api.js";
import { path } from "./dom.js";
import { nestingTools } from "./extensions.js";
import { textOf } from "./format.js";
import { Transcript } from "./transcript.js";

const ENDINGS = ["RUN_FINISHED", "RUN_ERROR"];
const RECALLED_RUNS = 10;
const IDLE_MILLISECONDS = 4000; // Between looks for a run that someone else has started.

export class Conversation {
  transcript = new Transcript();
  running = false;
  offline = false;
  runId = null;
  interrupts = [];
  unknownOutcomes = [];
  notes = new Set();
  error = null;
  lastRun = null; // As /api/runs describes it, once it has ended.
  #inbox = [];
  #unanswered; // The try whose reply was lost, and which the server may have.
  #announced; // The last run for which a message was held back.
  #sought = new Set();
  #watching = new AbortController();

  constructor(threadId, signal, onChange) {
    Object.assign(this, { threadId, signal, onChange });
    signal.addEventListener("abort", () => this.#watching.abort());
  }

  /** What was sent to the inbox and has not yet joined the thread. */
  get queued() {
    for (const { text, earlier } of this.#inbox) {
      const arrived = ({ id, role, content }) =>
        role === "user" && !earlier.has(id) && textOf(content) === text;
      if ([...this.transcript.messages.values()].some(arrived)) {
        this.#inbox = this.#inbox.filter((entry) => entry.earlier !== earlier);
      }
    }
    return this.#inbox;
  }

  /** With the `id` of an earlier message this edits it or, if the text is the same, answers it anew. */
  async send(agent, content, { id, model } = {}) {
    const attempt = await this.#attemptAt(content, id);
    const arrived = attempt.runId === this.runId;
    attempt.toInbox ||= this.running && !arrived && !id;
    try {
      await (attempt.toInbox ? this.#sendToInbox(attempt) : this.#start(agent, attempt, model));
    } catch (error) {
      if (error.status === 0 || error.status >= 500) this.#unanswered = attempt;
      throw error;
    }
    this.#unanswered = undefined;
    if (arrived) this.notes.add("That message had arrived already, and was not sent twice.");
  }

  /** A retry keeps its ids, by which the server knows a repeat. */
  async #attemptAt(content, id) {
    const [lost, fingerprint] = [this.#unanswered, JSON.stringify([content, id])];
    if (lost?.fingerprint === fingerprint) return lost;
    if (lost && lost.runId !== this.runId && (await this.#hasRun(lost.runId))) {
      this.#unanswered = undefined;
      this.watch();
      throw new Error("Your earlier message did arrive. Read its answer before you send this one.");
    }
    const earlier = new Set(this.transcript.messages.keys());
    return { fingerprint, content, id: id ?? newId(), runId: newId(), earlier };
  }

  #hasRun(runId) {
    return get(path`runs/${runId}`).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }

  async #start(agent, { content, id, runId }, model) {
    await this.#requireUpToDate(runId);
    const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const body = {
      threadId: this.threadId,
      runId,
      messages: [{ id, role: "user", content }],
      forwardedProps: { timeZone, model },
      resume: this.interrupts.map((asked) => ({ interruptId: asked.id, status: "cancelled" })),
    };
    const response = await request("POST", path`agents/${agent}/ag-ui`, {
      body,
      signal: this.signal,
    });
    await this.#requireStarted(response.clone());
    this.transcript.cutAt(id);
    this.transcript.messages.set(id, { id, role: "user", content, calls: [] });
    this.#begin(runId);
    this.watch(response);
  }

  /** Or a message would withdraw a question that was answered, or an edit drop unseen turns. */
  async #requireUpToDate(ownRunId) {
    const latest = this.runId && (await this.#latestRun());
    if (!latest || [this.runId, ownRunId, this.#announced].includes(latest.id)) return;
    this.#announced = latest.id;
    this.watch();
    throw new Problem(409, "This thread has moved on since you saw it. Read it, then try again.");
  }

  async #latestRun() {
    return (await get("runs", { threadId: this.threadId, limit: 1 })).items[0];
  }

  /** AG-UI refuses with an error for its first event, as when another tab has answered first. */
  async #requireStarted(response) {
    for await (const { type, message, code } of events(response)) {
      if (type !== "RUN_ERROR") return;
      this.watch();
      throw new Problem(409, message, code);
    }
    throw new Problem(0, "The stream was cut.");
  }

  async #sendToInbox({ content, runId, earlier }) {
    await post(path`threads/${this.threadId}/inbox`, { input: content, runId });
    this.#inbox.push({ text: textOf(content), earlier });
    this.onChange();
  }

  stop() {
    return post(path`runs/${this.runId}/cancel`);
  }

  /** From the start of its log, which has more than the thread keeps once the run is over. */
  async followRun(runId) {
    const goesOn = runId && runId !== this.runId;
    this.watch(goesOn ? await this.#log(runId).catch(() => null) : null);
  }

  async findUnknownOutcomes() {
    this.unknownOutcomes = await all("unknown-outcomes", { threadId: this.threadId });
    this.onChange();
  }

  #log(runId) {
    return request("GET", path`runs/${runId}/events`, { signal: this.signal });
  }

  /** Reads `response`, if there is one, and from then on the thread's own stream. */
  async watch(response) {
    this.#watching.abort();
    if (this.signal.aborted) return;
    const { signal } = (this.#watching = new AbortController());
    for (let failures = 0; !signal.aborted; response = null) {
      try {
        response ??= await request("GET", path`threads/${this.threadId}/events`, { signal });
        [failures, this.offline] = [0, false];
        await this.#read(response, signal);
        await Promise.all([this.#recallDelegates(signal), this.findUnknownOutcomes()]);
        await this.#untilNextRun(signal);
      } catch (error) {
        if (signal.aborted) return;
        this.offline = Boolean(error.passing);
        if (!error.passing) [this.error, this.running] = [error.message, false];
        this.onChange();
        if (!error.passing) return;
        await pause(Math.min(250 * 2 ** failures++, 3000), signal);
      }
    }
  }

  async #read(response, signal) {
    let last;
    for await (const event of events(response)) {
      if (signal.aborted) return;
      this.#apply((last = event));
      this.onChange();
    }
    if (!ENDINGS.includes(last?.type)) throw new Problem(0, "The stream was cut.");
  }

  /** A thread keeps only a delegate's result. What it did is in the logs of the runs. */
  async #recallDelegates(signal) {
    const { calls, delegates } = this.transcript;
    const nests = (name) => nestingTools.all.some(({ matches }) => matches(name));
    const unseen = ({ id, name }) => nests(name) && !delegates.has(id) && !this.#sought.has(id);
    const wanted = [...calls.values()].filter(unseen);
    if (!wanted.length) return;
    const { items } = await get("runs", { threadId: this.threadId, limit: RECALLED_RUNS });
    const past = new Transcript();
    for (const run of items.filter((run) => run.endedAt).reverse()) {
      try {
        for await (const event of events(await this.#log(run.id))) past.apply(event);
      } catch (error) {
        if (error.code !== "events_expired") throw error;
      }
    }
    if (signal.aborted) return;
    for (const { id } of wanted) {
      this.#sought.add(id);
      if (past.delegates.has(id)) delegates.set(id, past.delegates.get(id));
    }
  }

  async #untilNextRun(signal) {
    while (!signal.aborted) {
      const run = await this.#latestRun();
      if (signal.aborted || (run && (run.id !== this.runId || !run.endedAt))) return;
      this.lastRun = run;
      this.error ??= run?.error?.message;
      this.onChange();
      do await pause(IDLE_MILLISECONDS, signal);
      while (document.hidden && !signal.aborted);
    }
  }

  #begin(runId) {
    if (runId !== this.runId) this.notes.clear();
    Object.assign(this, { runId, running: true, interrupts: [], error: null, lastRun: null });
  }

  #apply(event) {
    this.transcript.apply(event);
    if (event.type === "RUN_STARTED") this.#begin(event.runId);
    if (ENDINGS.includes(event.type)) this.running = false;
    if (event.type === "RUN_ERROR") this.error = event.message;
    if (event.type === "RUN_FINISHED") this.interrupts = event.outcome?.interrupts ?? [];
    if (event.type !== "CUSTOM") return;
    if (event.name === "perdure.warning") this.notes.add(event.value.message);
    if (event.name === "perdure.takeover")
      this.notes.add("The server stopped, and the run went on from its last checkpoint.");
  }
}
