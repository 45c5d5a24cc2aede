// One thread as the server has it: sending to it, and following it across lost connections.

import { Problem, events, get, newId, pause, post, request } from "./api.js";
import { path } from "./dom.js";
import { textOf } from "./format.js";
import { Transcript } from "./transcript.js";

const ENDINGS = ["RUN_FINISHED", "RUN_ERROR"];
const DELEGATING = /^(agent_|spawn_agent$)/;
const RECALLED_RUNS = 10;
const IDLE_MILLISECONDS = 4000; // Between looks for a run that someone else has started.

export class Conversation {
  transcript = new Transcript();
  running = false;
  offline = false;
  runId = null;
  interrupts = [];
  notes = new Set();
  error = null;
  lastRun = null; // As /api/runs describes it, once it has ended.
  #inbox = [];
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
  async send(agent, content, { id = newId(), model } = {}) {
    const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const body = {
      threadId: this.threadId,
      runId: newId(),
      messages: [{ id, role: "user", content }],
      forwardedProps: { timeZone, model },
      resume: this.interrupts.map((asked) => ({ interruptId: asked.id, status: "cancelled" })),
    };
    const response = await request("POST", path`agents/${agent}/ag-ui`, {
      body,
      signal: this.signal,
    });
    this.transcript.cutAt(id);
    this.transcript.messages.set(id, { id, role: "user", content, calls: [] });
    this.#begin(body.runId);
    this.watch(response);
  }

  async sendToInbox(input) {
    const earlier = new Set(this.transcript.messages.keys());
    await post(path`threads/${this.threadId}/inbox`, { input });
    this.#inbox.push({ text: textOf(input), earlier });
    this.onChange();
  }

  stop() {
    return post(path`runs/${this.runId}/cancel`);
  }

  /** From the start of its log, which has more than the thread keeps once the run is over. */
  async followRun(runId) {
    this.watch(await this.#log(runId).catch(() => null));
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
        await this.#recallDelegates(signal);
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
    const unseen = ({ id, name }) =>
      DELEGATING.test(name) && !delegates.has(id) && !this.#sought.has(id);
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
      const [run] = (await get("runs", { threadId: this.threadId, limit: 1 })).items;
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
