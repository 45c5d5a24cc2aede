import { type Message, type ResumeEntry, type RunAgentParameters, randomUUID } from "@ag-ui/client";
import type { AppendMessage, ExternalStoreAdapter, ModelContext } from "@assistant-ui/react";
import { toAgUiMessages } from "@assistant-ui/react-ag-ui";
import { toToolsJSONSchema } from "assistant-stream";
import type { PerdureAgent } from "../agent.js";
import { PerdureError } from "../errors.js";
import { byPartId, type Ending, Transcript } from "./transcript.js";

type ToolResult = Parameters<NonNullable<ExternalStoreAdapter["onAddToolResult"]>>[0];

interface Page {
  modelContext(): ModelContext;
  onError(error: Error): void;
}

/**
 * assistant-ui's store, with the agent's messages as its only copy. Its own AG-UI runtime keeps a
 * second one, which holds text that the server took back and cannot show a run from elsewhere.
 */
export class Chat {
  private readonly listeners = new Set<() => void>();
  private readonly transcript = new Transcript();
  private readonly answers = new Map<string, unknown>(); // Kept until every question has one.
  private page?: Page;
  private current?: ExternalStoreAdapter;
  private loaded = false;
  private ending: Ending = {};
  private pendingCalls: string[] = [];

  constructor(private readonly agent: PerdureAgent) {}

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  readonly store = (): ExternalStoreAdapter => {
    this.current ??= this.newStore();
    return this.current;
  };

  /** Closing leaves a run going, so that it outlives its page. */
  open(page: Page): () => void {
    const { agent } = this;
    const changed = () => this.changed();
    this.page = page;
    const listening = agent.subscribe({
      onMessagesChanged: changed,
      onStateChanged: changed,
      onRunInitialized: changed,
      onRunStartedEvent: () => {
        [this.ending, this.pendingCalls] = [{}, []];
      },
      onRunFinishedEvent: ({ event: { outcome } }) => {
        this.ending = { cancelled: outcome?.type === "cancelled" };
        // AG-UI would count a call that waits on the server as pending too.
        this.pendingCalls = (outcome?.type === "success" && outcome.pendingToolCallIds) || [];
      },
      onRunErrorEvent: ({ event }) => this.failed(new PerdureError(event.message, event.code)),
      onRunFailed: ({ error }) => this.failed(error),
      onRunFinalized: () => {
        this.loaded = true;
        changed();
      },
    });
    agent.connectAgent().catch(() => {}); // The subscriber shows it.
    const unfollow = agent.follow();
    return () => {
      unfollow();
      listening.unsubscribe();
      agent.disconnect();
    };
  }

  private newStore(): ExternalStoreAdapter {
    const { agent, answers, ending } = this;
    const { isRunning, messages, state } = agent;
    const isLoading = !this.loaded && messages.length === 0;
    const open = isRunning ? [] : agent.pendingInterrupts;
    const questions = byPartId(open).filter(([, { id }]) => !answers.has(id));
    return {
      messageRepository: this.transcript.of(messages, { isRunning, questions, ...ending }),
      state,
      isLoading,
      isRunning: isRunning && !isLoading,
      unstable_enableToolInvocations: true,
      unstable_isClientToolCall: ({ toolCallId }) =>
        agent.isRunning ? undefined : this.pendingCalls.includes(toolCallId) && this.hasTurn(),
      onNew: (message) => this.say(agent.messages, message, randomUUID()),
      onEdit: (message) => {
        const edited = agent.messages.findIndex(({ id }) => id === message.sourceId);
        const before = edited < 0 ? agent.messages : agent.messages.slice(0, edited);
        return this.say(before, message, message.sourceId ?? randomUUID());
      },
      onReload: (parentId, { runConfig }) => {
        const asked = agent.messages.findIndex(({ id }) => id === parentId);
        return this.beginTurn(agent.messages.slice(0, asked + 1), runConfig?.custom);
      },
      onCancel: async () => agent.abortRun(),
      onAddToolResult: (result) => this.addResult(result),
      onRespondToToolApproval: ({ approvalId, approved, reason }) =>
        this.answer(approvalId, { approved, ...(reason && { reason }) }),
      onResumeToolCall: ({ toolCallId, payload }) => {
        const asked = new Map(questions).get(toolCallId);
        if (asked) this.answer(asked.id, payload);
      },
    };
  }

  private say(before: Message[], message: AppendMessage, id: string): Promise<void> {
    const said = toAgUiMessages([{ ...message, id }]) as Message[];
    return this.beginTurn([...before, ...said], message.runConfig?.custom);
  }

  /** What is still open is left unanswered. */
  private beginTurn(messages: Message[], forwardedProps?: object): Promise<void> {
    const resume = this.agent.pendingInterrupts.map(
      ({ id }): ResumeEntry => ({ interruptId: id, status: "cancelled" }),
    );
    this.agent.messages = messages;
    return this.run({ forwardedProps, ...(resume.length > 0 && { resume }) });
  }

  private async answer(interruptId: string, payload: unknown): Promise<void> {
    const open = this.agent.pendingInterrupts;
    this.answers.set(interruptId, payload);
    if (!open.every(({ id }) => this.answers.has(id))) return this.changed();
    const resume = open.map(
      ({ id }): ResumeEntry => ({
        interruptId: id,
        status: "resolved",
        payload: this.answers.get(id),
      }),
    );
    await this.run({ resume });
  }

  private async addResult({ toolCallId, result, isError }: ToolResult): Promise<void> {
    if (!this.pendingCalls.includes(toolCallId)) return;
    const content = typeof result === "string" ? result : (JSON.stringify(result) ?? "");
    const caller = this.agent.messages.findLast(({ role }) => role === "assistant");
    const message = { id: `${caller?.id}-${toolCallId}`, toolCallId, content };
    this.agent.addMessage({ ...message, role: "tool", ...(isError && { error: content }) });
    this.pendingCalls = this.pendingCalls.filter((id) => id !== toolCallId);
    // With this id, two tabs that answer the same calls start one run.
    if (this.pendingCalls.length === 0) await this.run({ runId: `${caller?.id}-results` });
  }

  private async run(parameters: RunAgentParameters): Promise<void> {
    const { system, tools: offered } = this.page?.modelContext() ?? {};
    const context = system ? [{ description: "system", value: system }] : [];
    const tools = Object.entries(toToolsJSONSchema(offered)).map(
      ([name, { description = "", parameters }]) => ({ name, description, parameters }),
    );
    this.answers.clear();
    [this.ending, this.pendingCalls] = [{}, []];
    sessionStorage.setItem(this.turnKey, this.turnId);
    await this.agent.runAgent({ ...parameters, context, tools }).catch((e) => this.failed(e));
  }

  /** AG-UI tells its subscribers of most errors that it throws, and not of all. */
  private failed(error: Error): void {
    if (error.name === "AbortError" || this.ending.error === error.message) return;
    this.ending = { error: error.message };
    this.changed();
    this.page?.onError(error);
  }

  /** Only a tab that took part in a turn runs its tools. The note of that outlives a reload. */
  private hasTurn(): boolean {
    return sessionStorage.getItem(this.turnKey) === this.turnId;
  }

  private get turnKey(): string {
    return `perdure.turn:${this.agent.threadId}`;
  }

  private get turnId(): string {
    return this.agent.messages.findLast(({ role }) => role === "user")?.id ?? "";
  }

  private changed(): void {
    this.current = undefined;
    for (const listener of this.listeners) listener();
  }
}
