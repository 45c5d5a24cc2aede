// One thread as the server has it: following it, and sending to it.

import { Problem, all, events, get, newId, poll, post, request } from "./api.js";
import { path } from "./dom.js";
import { nestingTools } from "./extensions.js";
import { followStream } from "./streams.js";
import { Transcript } from "./transcript.js";

const RECALLED_RUNS = 10;
const POLL_MILLISECONDS = 5000; // For what the stream does not tell, such as a new title.

/** What is known of a thread besides its stream. */
class Surroundings {
  /** @type {Api["ThreadDetail"] | undefined} */ thread;
  /** @type {Api["RunSummary"] | undefined} */ latestRun;
  /** @type {Api["QueuedMessage"][]} */ inbox = [];
  /** @type {Api["Approval"][]} Newest first, and those that were decided too. */ approvals = [];
  /** @type {Api["Approval"][]} The open ones that this person may answer. */ answerable = [];
  /** @type {Api["Wait"][]} */ waits = [];
  /** @type {Api["UnknownOutcome"][]} */ unknownOutcomes = [];
  /** @type {Api["Partings"] | undefined} */ branches;
}

export class Conversation {
  transcript = new Transcript();
  known = new Surroundings();
  running = false;
  gone = false; // Deleted, or no longer shared.
  /** @type {string | undefined} */ runId;
  /** @type {Api["Interrupt"][]} */ interrupts = [];
  /** @type {string[]} The ids of the calls that wait. */ waitingCalls = [];
  /** @type {string | undefined} */ error;
  /** @type {string | undefined} Why the stream is cut. */ trouble;
  /** @type {{transcript: Transcript, branches: Api["Partings"]} | undefined} */ otherBranch;
  notes = new Set();
  #route;
  #streamed = new Set(); // The ids of runs, as are the next two.
  #ended = new Set();
  #announced; // The last one for which a message was held back.
  #unanswered; // The try whose reply was lost, and which the server may have.
  #sought = new Set();
  #asked = new Map(); // The latest request for each part of `known`.
  #unread = new Set(); // The parts whose last reading failed.
  #watched = false;

  /** @param {string} threadId @param {AbortSignal} signal @param {() => void} onChange */
  constructor(threadId, signal, onChange) {
    this.threadId = threadId;
    this.signal = signal;
    this.onChange = onChange;
    this.#route = path`threads/${threadId}`;
  }

  /** The branch that is on the page. */
  get shown() {
    return this.otherBranch ?? { transcript: this.transcript, branches: this.known.branches };
  }

  get queued() {
    return this.known.inbox.filter(({ id }) => !this.transcript.messages.has(id));
  }

  get lastRun() {
    const run = this.known.latestRun;
    return !this.running && run?.endedAt && this.#ended.has(run.id) ? run : undefined;
  }

  watch() {
    if (this.#watched) return;
    this.#watched = true;
    followStream(`${this.#route}/events`, {
      query: { follow: true },
      signal: this.signal,
      take: (event) => this.#apply(event),
      onTrouble: (error) => {
        this.trouble = error?.message;
        this.onChange();
      },
    }).catch((error) => this.#fail(error));
    poll(POLL_MILLISECONDS, this.signal, () => {
      const parts = ["thread"];
      if (this.running) parts.push("inbox", "latestRun");
      if (this.known.unknownOutcomes.length) parts.push("unknownOutcomes");
      return this.refresh(parts);
    });
  }

  /** Reads these parts of `known` again, by default all. */
  async refresh(parts = Object.keys(this.known)) {
    const [route, threadId, waits] = [this.#route, this.threadId, this.waitingCalls.length];
    const readers = {
      thread: () => get(route),
      latestRun: () => this.#latestRun(),
      inbox: () => all(`${route}/inbox`),
      approvals: () => all(`${route}/approvals`, { limit: 500 }),
      answerable: async () => (waits ? all("approvals", { threadId }) : []),
      waits: async () => (waits ? all("waits", { threadId }) : []),
      unknownOutcomes: () => all("unknown-outcomes", { threadId }),
      branches: () => get(`${route}/branches`),
    };
    const read = async (part) => {
      const reading = readers[part]();
      this.#asked.set(part, reading);
      this.#unread.delete(part);
      const value = await reading.catch((error) => {
        this.#unread.add(part);
        throw error;
      });
      if (this.#asked.get(part) === reading) this.known[part] = value;
    };
    if (this.gone || this.signal.aborted) return;
    try {
      await Promise.all([...new Set([...parts, ...this.#unread])].map(read));
    } catch (error) {
      if (!error.passing) this.#fail(error);
    }
    const run = this.known.latestRun;
    // One that ends before it has had the thread is never streamed.
    if (run?.endedAt && run.id === this.runId && !this.#streamed.has(run.id)) this.#end();
    this.onChange();
  }

  #fail(error) {
    if (error.code === "thread_not_found") [this.gone, this.running] = [true, false];
    else this.error = error.message;
    this.onChange();
  }

  /** Shows the branch that ends at `head`, or else the current one. The thread stays as it is. */
  async showBranch(head) {
    const branches = head && (await get(`${this.#route}/branches`, { head }));
    const messages = [];
    for (let cursor = head !== branches?.current && head; cursor; ) {
      const page = await get(`${this.#route}/messages`, { cursor });
      messages.unshift(...page.items);
      cursor = page.nextCursor;
    }
    this.otherBranch = messages.length ? { transcript: Transcript.of(messages), branches } : undefined;
    this.onChange();
  }

  /**
   * With the `id` of an earlier message this edits it or, if it is the same, answers it anew. With
   * no `content` the agent goes on from where it stopped.
   * @param {string | undefined} agent @param {string | object[] | undefined} content
   * @param {{id?: string, model?: string}} [choices]
   */
  async send(agent, content, { id, model } = {}) {
    const attempt = await this.#attemptAt(content, id);
    const arrived = this.#streamed.has(attempt.runId);
    const joins = this.running && !arrived && !id && Boolean(content);
    // A summary that is still arriving looks like a run, and the inbox would drop the model.
    attempt.toInbox ||= joins && !(model && (await this.#hasRun(this.runId))?.endedAt);
    if (attempt.toInbox && this.otherBranch)
      throw new Error("The agent is answering on the latest version. Wait for it, or stop it.");
    try {
      await (attempt.toInbox ? this.#sendToInbox(attempt) : this.#start(agent, attempt, model));
    } catch (error) {
      if (error.status === 0 || error.status >= 500) this.#unanswered = attempt;
      if (error.code === "thread_not_found") this.#fail(error);
      throw error;
    }
    this.#unanswered = undefined;
    if (arrived) this.notes.add("That message had arrived already, and was not sent twice.");
    this.onChange();
  }

  /** A retry keeps its ids, by which the server knows a repeat. */
  async #attemptAt(content, id) {
    const [lost, fingerprint] = [this.#unanswered, JSON.stringify([content, id])];
    if (lost?.fingerprint === fingerprint) return lost;
    if (lost && !this.#streamed.has(lost.runId) && (await this.#hasRun(lost.runId))) {
      this.#unanswered = undefined;
      this.watch();
      throw new Error("Your earlier message did arrive. Read its answer before you send this one.");
    }
    return { fingerprint, content, id: id ?? newId(), isNew: !id, runId: newId() };
  }

  #hasRun(runId) {
    return get(path`runs/${runId}`).catch((error) => {
      if (error.status !== 404) throw error;
    });
  }

  async #start(agent, { content, id, isNew, runId }, model) {
    if (this.#watched) await this.#requireUpToDate(runId);
    const said = content ? [{ id, role: "user", content }] : [];
    const body = {
      threadId: this.threadId,
      runId,
      messages: [...(isNew ? this.#endOfOtherBranch() : []), ...said],
      forwardedProps: { timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone, model },
      resume: this.interrupts.map((asked) => ({ interruptId: asked.id, status: "cancelled" })),
    };
    const headers = { Prefer: "respond-async" }; // Its events come in the thread's stream.
    await request("POST", path`agents/${agent}/ag-ui`, { body, headers });
    const { transcript } = this.shown;
    this.otherBranch = undefined;
    if (!this.#streamed.has(runId)) {
      this.transcript = transcript;
      transcript.cutAt(id);
      for (const message of said) transcript.messages.set(id, { ...message, calls: [] });
      this.#begin(runId);
    }
    this.watch();
  }

  /** A new message hangs from the last one that is sent with it. */
  #endOfOtherBranch() {
    const messages = [...(this.otherBranch?.transcript.messages.values() ?? [])];
    const last = messages.findLast(({ role }) => role !== "reasoning");
    return last ? [{ id: last.id, role: last.role, content: last.content }] : [];
  }

  /** Or a message would remake a deleted thread, withdraw a question or drop turns unseen. */
  async #requireUpToDate(ownRunId) {
    const [latest] = await Promise.all([this.#latestRun(), get(this.#route)]);
    const seen = [ownRunId, this.runId, this.#announced, ...this.#streamed];
    if (!latest || seen.includes(latest.id)) return;
    this.#announced = latest.id;
    throw new Problem(409, "This thread has moved on since you saw it. Read it, then try again.");
  }

  async #latestRun() {
    return (await get("runs", { threadId: this.threadId, limit: 1 })).items[0];
  }

  async #sendToInbox({ content, runId }) {
    await post(`${this.#route}/inbox`, { input: content, runId });
    await this.refresh(["inbox"]);
  }

  stop() {
    return post(path`runs/${this.runId}/cancel`);
  }

  /** A thread keeps only a delegate's result. What it did is in the logs of the runs. */
  async #recallDelegates() {
    const { calls, delegates } = this.transcript;
    const nests = (name) => nestingTools.all.some(({ matches }) => matches(name));
    const wanted = [...calls.values()].filter(
      ({ id, name }) => nests(name) && !delegates.get(id)?.whole && !this.#sought.has(id),
    );
    if (!wanted.length) return;
    const { items } = await get("runs", { threadId: this.threadId, limit: RECALLED_RUNS });
    const past = new Transcript();
    for (const run of items.filter((run) => run.endedAt).reverse()) {
      try {
        const log = await request("GET", path`runs/${run.id}/events`, { signal: this.signal });
        for await (const event of events(log)) past.apply(event);
      } catch (error) {
        if (error.code !== "events_expired") throw error;
      }
    }
    if (this.running) return; // The next ending will look again.
    for (const { id } of wanted) {
      this.#sought.add(id);
      if (past.delegates.has(id)) delegates.set(id, past.delegates.get(id));
    }
    this.onChange();
  }

  #begin(runId) {
    if (runId !== this.runId) this.notes.clear();
    Object.assign(this, { runId, running: true, error: undefined });
  }

  #end() {
    this.running = false;
    this.#ended.add(this.runId);
  }

  /** Gives true once there is no more to follow. @param {Api["LogEvent"]} event */
  #apply(event) {
    this.transcript.apply(event);
    this.onChange();
    switch (event.type) {
      case "RUN_STARTED":
        this.#streamed.add(event.runId);
        if (this.#ended.has(event.runId)) return; // A summary of how things stand.
        this.#begin(event.runId);
        if (this.interrupts.length || this.waitingCalls.length) this.refresh();
        else if (this.#streamed.size === 1) this.refresh(["inbox"]); // It may have been reloaded.
        return;
      case "CUSTOM":
        return this.#note(event);
      case "RUN_ERROR":
        if (["thread_not_found", "run_not_found"].includes(event.code)) {
          this.#fail({ code: "thread_not_found" });
          return true;
        }
        if (event.code !== "events_expired") this.error = event.message;
        break;
      case "RUN_FINISHED":
        this.interrupts = /** @type {Api["Interrupt"][]} */ (event.outcome.interrupts ?? []);
        break;
      default:
        return;
    }
    if (this.#streamed.has(this.runId)) this.#end(); // Or ours is still to come.
    this.refresh();
    this.#recallDelegates().catch(() => {});
  }

  #note({ name, value }) {
    if (name === "perdure.waits") this.waitingCalls = value.items.map((each) => each.toolCallId);
    if (name === "perdure.warning") this.notes.add(value.message);
    if (name === "perdure.takeover")
      this.notes.add("The server stopped, and the run went on from its last checkpoint.");
  }
}
