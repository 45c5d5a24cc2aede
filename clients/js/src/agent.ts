import {
  type AgentSubscriber,
  type BaseEvent,
  EventType,
  HttpAgent,
  type HttpAgentConfig,
  type RunAgentInput,
  type RunAgentParameters,
  type RunAgentResult,
  type RunStartedEvent,
} from "@ag-ui/client";
import { finalize, type Observable, ReplaySubject, take } from "rxjs";
import { follow } from "./follow.js";
import { observe } from "./observe.js";
import { checkUrl, isEnding, type Patience, Server } from "./server.js";

export interface PerdureAgentConfig extends HttpAgentConfig, Partial<Patience> {}

/** AG-UI merges a snapshot into what it has, and so would keep a stale order and old reasoning. */
const REPLACE_MESSAGES: AgentSubscriber = { onMessagesSnapshotEvent: () => ({ messages: [] }) };

/** An `HttpAgent` that reconnects, cancels, restores a thread and follows it. */
export class PerdureAgent extends HttpAgent {
  reconnectSeconds: number;
  silenceSeconds: number;
  /** The server's id of the run that is being read, or was read last. */
  runId?: string;

  // Not #private: AG-UI clones an agent without its constructor.
  private reading?: { leaving: AbortController; ended: Promise<unknown> };
  private stop?: () => void;

  constructor(config: PerdureAgentConfig) {
    super(config);
    checkUrl(config.url);
    this.reconnectSeconds = config.reconnectSeconds ?? 120;
    this.silenceSeconds = config.silenceSeconds ?? 60;
  }

  override runAgent(
    parameters?: RunAgentParameters & { abortController?: AbortController },
    subscriber?: AgentSubscriber,
  ): Promise<RunAgentResult> {
    const abortController = parameters?.abortController ?? new AbortController();
    const start = () => super.runAgent({ ...parameters, abortController }, subscriber);
    return this.readAlone(abortController, start);
  }

  /** Loads the thread's history and open interrupts, and reads its live run to the end. */
  override connectAgent(
    parameters?: RunAgentParameters,
    subscriber?: AgentSubscriber,
  ): Promise<RunAgentResult> {
    const leaving = new AbortController();
    return this.readAlone(leaving, () => {
      this.abortController = leaving;
      const replacing = this.subscribe(REPLACE_MESSAGES);
      return super.connectAgent(parameters, subscriber).finally(replacing.unsubscribe);
    });
  }

  /** Cancels the run on the server. Its stream then ends, with the outcome `cancelled`. */
  override abortRun(): void {
    this.stop?.();
  }

  /** Stops reading. The run goes on. */
  disconnect(): void {
    this.reading?.leaving.abort();
  }

  /** Restores the thread whenever it changes elsewhere, until the function returned is called. */
  follow(): () => void {
    const restore = () => this.connectAgent();
    return follow(this, () => this.threadEvents(), restore);
  }

  /** Where the thread stands, and then its every run. Empty if the caller has no such thread. */
  threadEvents(): Observable<BaseEvent> {
    return observe((left) => new Server(this).thread(this.threadId, left));
  }

  override run(input: RunAgentInput): Observable<BaseEvent> {
    const init = this.requestInit(input);
    return this.stoppable((server, signal, onRun) => server.run(input.runId, init, signal, onRun));
  }

  protected override connect({ threadId }: RunAgentInput): Observable<BaseEvent> {
    return this.stoppable(async function* (server, signal, onRun) {
      for await (const event of server.thread(threadId, signal)) {
        if (event.type === EventType.RUN_STARTED) onRun((event as RunStartedEvent).runId);
        yield event;
        if (isEnding(event)) return;
      }
    });
  }

  override clone(): PerdureAgent {
    const { reconnectSeconds, silenceSeconds } = this;
    return Object.assign(super.clone() as PerdureAgent, { reconnectSeconds, silenceSeconds });
  }

  /** A Stop that comes before the run exists waits for it. */
  private stoppable(
    read: (
      server: Server,
      signal: AbortSignal,
      onRun: (runId: string) => void,
    ) => AsyncIterable<BaseEvent>,
  ): Observable<BaseEvent> {
    const [server, known] = [new Server(this), new ReplaySubject<string>(1)];
    const { signal } = this.abortController;
    const cancel = (runId: string) =>
      server.cancel(runId).catch((error) => console.warn("The run was not stopped.", error));
    const stop = () => void known.pipe(take(1)).subscribe(cancel);
    const onRun = (runId: string) => {
      this.runId = runId;
      known.next(runId);
    };
    this.stop = stop;
    return observe((left) => read(server, AbortSignal.any([signal, left]), onRun)).pipe(
      finalize(() => {
        if (this.stop === stop) this.stop = undefined;
      }),
    );
  }

  /** Two streams would overwrite each other's messages, so the earlier one is left first. */
  private readAlone(
    leaving: AbortController,
    start: () => Promise<RunAgentResult>,
  ): Promise<RunAgentResult> {
    const { messages, reading: earlier } = this;
    const afterEarlier = () => {
      this.messages = messages;
      return start();
    };
    this.disconnect();
    const result = earlier ? earlier.ended.then(afterEarlier) : start();
    const forget = () => {
      if (this.reading?.leaving === leaving) this.reading = undefined;
    };
    this.reading = { leaving, ended: result.then(forget, forget) };
    return result;
  }
}
