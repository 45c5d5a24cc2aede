// AG-UI events, folded into the messages that they describe.

export class Transcript {
  messages = new Map(); // By id, in order. Tool results are in `results`.
  calls = new Map();
  results = new Map(); // By the id of the call, as are the next three.
  progress = new Map();
  actions = new Map();
  delegates = new Map();
  sources = new Map(); // By the id of the message.
  #streamedCalls = new Set(); // Those that were seen from their start, and not only in a snapshot.
  #subagents = new Map(); // The current run's delegates, at any depth, by its subagentRunId.

  /** @param {Api["ThreadMessage"][]} messages */
  static of(messages) {
    const transcript = new Transcript();
    transcript.#replace(messages);
    return transcript;
  }

  apply(event) {
    if (event.type === "SUBAGENT_STARTED") return this.#startDelegate(event);
    if (event.type === "RUN_STARTED") this.#subagents.clear();
    /** @type {{transcript: Transcript, sent: Set<string>, error?: string} | undefined} */
    const delegate = this.#subagents.get(event.subagentRunId);
    delegate?.sent.add(event.parentMessageId ?? event.messageId);
    if (event.type === "SUBAGENT_ERROR" && delegate) delegate.error = event.message;
    (delegate?.transcript ?? this).#fold(event);
  }

  /** Forgets a message and all that follows it. */
  cutAt(id) {
    const ids = [...this.messages.keys()];
    if (ids.includes(id))
      for (const later of ids.slice(ids.indexOf(id))) this.messages.delete(later);
  }

  #startDelegate({ subagentRunId, name, parentSubagentRunId, parentToolCallId }) {
    const parent = this.#subagents.get(parentSubagentRunId)?.transcript ?? this;
    // After an approval the same call goes on, under a new subagentRunId.
    const { transcript = new Transcript(), whole = parent.#streamedCalls.has(parentToolCallId) } =
      parent.delegates.get(parentToolCallId) ?? {};
    const delegate = { name, transcript, whole, sent: new Set() };
    parent.delegates.set(parentToolCallId, delegate);
    this.#subagents.set(subagentRunId, delegate);
  }

  // A start replaces what had its id, so a replay doubles nothing.
  #fold(event) {
    const { messageId: id, toolCallId, delta } = event;
    switch (event.type) {
      case "MESSAGES_SNAPSHOT":
        this.#withdraw(event.messages);
        return this.#replace(event.messages.filter((message) => !message.subagentRunId));
      case "TEXT_MESSAGE_START":
      case "REASONING_MESSAGE_START": {
        const calls = this.messages.get(id)?.calls ?? [];
        const [role, author] = [event.role ?? "assistant", event.metadata?.author];
        return this.messages.set(id, { id, role, content: "", calls, author });
      }
      case "TEXT_MESSAGE_CONTENT":
      case "REASONING_MESSAGE_CONTENT":
        if (this.messages.has(id)) this.messages.get(id).content += delta;
        return;
      case "TOOL_CALL_START":
        this.#streamedCalls.add(toolCallId);
        return this.#addCall(
          event.parentMessageId ?? toolCallId,
          toolCallId,
          event.toolCallName,
          "",
        );
      case "TOOL_CALL_ARGS":
        if (this.calls.has(toolCallId)) this.calls.get(toolCallId).arguments += delta;
        return;
      case "TOOL_CALL_RESULT":
        return this.results.set(toolCallId, { content: event.content, ...event.metadata });
      case "ACTIVITY_SNAPSHOT":
        return this.progress.set(event.content.toolCallId, event.content.message);
      case "CUSTOM":
        if (event.name === "perdure.sources")
          this.sources.set(event.value.messageId, event.value.sources);
        if (event.name === "perdure.action") this.#noteAction(event.value);
    }
  }

  #noteAction({ toolCallId, ...action }) {
    const named = [...(this.actions.get(toolCallId) ?? []), action].map((each) => [each.name, each]);
    this.actions.set(toolCallId, [...new Map(/** @type {any} */ (named)).values()]);
  }

  #addCall(messageId, id, name, written) {
    if (!this.messages.has(messageId)) {
      this.messages.set(messageId, { id: messageId, role: "assistant", content: "", calls: [] });
    }
    const { calls } = this.messages.get(messageId);
    if (!calls.includes(id)) calls.push(id);
    this.calls.set(id, { id, name, arguments: written });
  }

  /** Drops what a delegate had begun when its server stopped, which a snapshot omits or blanks. */
  #withdraw(messages) {
    const kept = new Set(
      messages.filter((each) => each.content || each.toolCalls).map(({ id }) => id),
    );
    for (const { transcript, sent } of this.#subagents.values()) {
      for (const id of sent) if (!kept.has(id)) transcript.messages.delete(id);
    }
  }

  #replace(messages) {
    const earlier = this.results;
    [this.messages, this.results] = [new Map(), new Map()];
    for (const { id, role, content = "", toolCalls = [], toolCallId, metadata } of messages) {
      if (role === "tool") {
        const { durationMs } = earlier.get(toolCallId) ?? {};
        this.results.set(toolCallId, { content, ...metadata, durationMs });
      } else if (role === "user" || role === "assistant" || (role === "reasoning" && content)) {
        this.messages.set(id, { id, role, content, calls: [], author: metadata?.author });
      }
      if (metadata?.sources) this.sources.set(id, metadata.sources);
      for (const call of toolCalls)
        this.#addCall(id, call.id, call.function.name, call.function.arguments);
    }
  }
}
