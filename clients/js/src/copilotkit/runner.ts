import { type BaseEvent, EventType } from "@ag-ui/client";
import {
  AgentRunner,
  type AgentRunnerConnectRequest,
  type AgentRunnerIsRunningRequest,
  type AgentRunnerRunRequest,
  type AgentRunnerStopRequest,
} from "@copilotkit/runtime/v2";
import {
  catchError,
  defer,
  filter,
  firstValueFrom,
  map,
  Observable,
  of,
  retry,
  takeWhile,
  throwError,
  timer,
} from "rxjs";
import type { PerdureAgent } from "../agent.js";
import { PerdureError } from "../errors.js";
import { isEnding, Server } from "../server.js";
import { FOLLOW_HEADER } from "./follow-header.js";

type HeaderValues = Record<string, string>;

const KEPT_MS = 10_000;

/** Passes every request on with its caller's credential, so Perdure decides who may do what. */
export class PerdureRunner extends AgentRunner {
  /** CopilotKit tells `stop` who is calling and not how, so `identify` leaves that here. */
  private readonly credentials = new Map<string, HeaderValues>();

  constructor(
    private readonly agent: PerdureAgent,
    private readonly credentialHeaders: string[],
  ) {
    super();
  }

  async identify(request: Request): Promise<{ id: string; name: string }> {
    const sent = this.credentialHeaders.map((name) => [name, request.headers.get(name)]);
    const credential = Object.fromEntries(sent.filter(([, value]) => value !== null));
    const { tenant, id: name } = await new Server(this.agentWith(credential)).me();
    // Two tenants can each have an "ann", and CopilotKit allows few characters in an id.
    const id = await sha256(JSON.stringify([tenant, name]));
    this.credentials.set(id, credential);
    AbortSignal.timeout(KEPT_MS).addEventListener("abort", () => {
      if (this.credentials.get(id) === credential) this.credentials.delete(id);
    });
    return { id, name };
  }

  override isThreadAccessible(): boolean {
    return true; // Perdure refuses the request itself, and knows with whom a thread is shared.
  }

  /** Through `runAgent`, so that the runtime's middleware applies. */
  run({ agent, input }: AgentRunnerRunRequest): Observable<BaseEvent> {
    return new Observable<BaseEvent>((subscriber) => {
      agent.runAgent(input, { onEvent: ({ event }) => subscriber.next(event) }).then(
        () => subscriber.complete(),
        (error) => subscriber.error(error),
      );
      return () => (agent as PerdureAgent).disconnect();
    }).pipe(catchError(asRunError));
  }

  connect({ threadId, headers = {} }: AgentRunnerConnectRequest): Observable<BaseEvent> {
    const { [FOLLOW_HEADER]: follows, ...credential } = headers;
    const events = Object.assign(this.agentWith(credential), { threadId }).threadEvents();
    const toFirstEnding = events.pipe(
      takeWhile((event) => !isEnding(event), true),
      // CopilotKit would take a run's failure for a failure to load, and send nothing more.
      filter(({ type }) => type !== EventType.RUN_ERROR),
    );
    return (follows ? events : toFirstEnding).pipe(catchError(asRunError));
  }

  async isRunning({ threadId, ownerId }: AgentRunnerIsRunningRequest): Promise<boolean> {
    return (await this.serverFor(ownerId).liveRunId(threadId)) !== undefined;
  }

  async stop({ threadId, runId, ownerId }: AgentRunnerStopRequest): Promise<boolean> {
    const server = this.serverFor(ownerId);
    const id = runId ?? (await server.liveRunId(threadId));
    if (id === undefined) return false;
    // A Stop can overtake the request that starts its run.
    const ifUnknown = (error: PerdureError) =>
      error.status === 404 ? timer(200) : throwError(() => error);
    const stopped = defer(() => server.cancel(id)).pipe(retry({ count: 10, delay: ifUnknown }));
    return firstValueFrom(stopped.pipe(map(() => true)));
  }

  private serverFor(ownerId = ""): Server {
    return new Server(this.agentWith(this.credentials.get(ownerId) ?? {}));
  }

  /** The agent's own headers win, as they do in a run. */
  private agentWith(credential: HeaderValues): PerdureAgent {
    const headers = new Headers(credential);
    for (const [name, value] of Object.entries(this.agent.headers)) headers.set(name, value);
    return Object.assign(this.agent.clone(), { headers: Object.fromEntries(headers) });
  }
}

/** The runtime would say only that the run failed. */
function asRunError(error: unknown): Observable<BaseEvent> {
  if (!(error instanceof PerdureError)) throw error;
  return of({ type: EventType.RUN_ERROR, message: error.message, code: error.code });
}

async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
